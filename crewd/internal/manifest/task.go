package manifest

import (
	"math"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

func (w *work) needsDevice() bool {
	return w.Run.Given() || w.Command.Given() || w.Prompt.Given() || w.Push.Given() || w.idle
}

func (w *work) needsModel() bool {
	return w.Prompt.Given() && !w.Agent.Given() || !w.Push.Given() && slices.ContainsFunc(w.Workspaces.items, func(b binding) bool { return b.Goal.value != "" })
}

// takes reports whether the task gets the defaults that have the given "for" tag.
func (w *work) takes(kind string, ownHosts bool) bool {
	switch kind {
	case "all":
		return true
	case "device":
		return w.needsDevice()
	case "sandbox":
		return w.needsDevice() && !w.Push.Given()
	case "hosts": // A task's own egress or gateway replaces both defaults, so that it can narrow them.
		return w.needsDevice() && !ownHosts
	case "model":
		return w.needsDevice() && w.needsModel()
	case "agent":
		return w.Prompt.Given()
	}
	return false
}

// workField is what the declarations of [work] and [proto.TaskSpec] say of a field.
type workField struct {
	key   string
	index []int
	// bit stands for it in [work.noted].
	bit       uint64
	isSetting bool
	// defaultFor is its "for" tag.
	defaultFor string
	// inSpec is its index in the spec, or nil if it is not copied there.
	inSpec   []int
	template bool
}

var workFields = sync.OnceValue(func() (all []*workField) {
	var spec proto.TaskSpec
	for _, f := range reflect.VisibleFields(reflect.TypeFor[work]()) {
		if !f.IsExported() {
			continue
		}
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		field := &workField{key: key, index: f.Index, bit: 1 << len(all), isSetting: len(f.Index) > 1, defaultFor: f.Tag.Get("for")}
		if same, ok := reflect.TypeFor[proto.TaskSpec]().FieldByName(f.Name); ok && f.Tag.Get("plan") != "-" {
			field.inSpec = same.Index
			field.template = slices.Contains(spec.Templates(), reflect.ValueOf(&spec).Elem().FieldByIndex(same.Index).Addr().Interface())
		}
		all = append(all, field)
	}
	return all
})

// written is the type of any field of a task.
type written interface{ Given() bool }

func (w *work) field(f *workField) written {
	return reflect.ValueOf(w).Elem().FieldByIndex(f.index).Addr().Interface().(written)
}

// NoteKey must be called before a field is given a value.
func (w *work) NoteKey(key string) {
	f := workFieldsByKey()[key]
	if f == nil {
		return
	}
	w.noted |= f.bit
	if f.isSetting && (w.settings == nil || w.settings == noSettings) {
		w.settings = new(settings)
	}
}

var workFieldsByKey = sync.OnceValue(func() map[string]*workField {
	byKey := map[string]*workField{}
	for _, f := range workFields() {
		byKey[f.key] = f
	}
	return byKey
})

// asWork returns them in the form that tasks inherit them from.
func (d *defaults) asWork() *work {
	w := &work{settings: &d.settings}
	for _, f := range workFields() {
		if d.Given() && w.field(f).Given() {
			w.noted |= f.bit
		}
	}
	return w
}

// given yields the fields that have a value.
func (w *work) given(yield func(*workField, written) bool) {
	for rest := w.noted; rest != 0; rest &= rest - 1 {
		f := workFields()[bits.TrailingZeros64(rest)]
		if value := w.field(f); value.Given() && !yield(f, value) {
			return
		}
	}
}

// applyDefaults gives the task those defaults that apply to its kind of work.
func (t *task) applyDefaults(defaults *work) {
	ownHosts := t.Egress.Given() || t.Gateway.Given()
	for f, value := range defaults.given {
		if t.takes(f.defaultFor, ownHosts) {
			t.NoteKey(f.key)
			inherit(t.field(f), value)
		}
	}
}

// inherit fills in what own lacks from base, which points to the same type. Mappings merge key by key.
func inherit(own, base any) {
	to, from := reflect.ValueOf(own).Elem(), reflect.ValueOf(base).Elem()
	if to.IsZero() {
		to.Set(from)
		return
	}
	switch own := own.(type) {
	case *dict[text]:
		*own = own.over(*base.(*dict[text]))
	case *env:
		own.dict = own.over(base.(*env).dict)
	case yamlfile.SelfDecoder: // a single value or a list, which stays whole
	default:
		for _, index := range yamlfile.Fields(to.Type()) {
			inherit(to.FieldByIndex(index).Addr().Interface(), from.FieldByIndex(index).Addr().Interface())
		}
	}
}

// copyTo sets spec to the task as a plan has it, apart from its needs, its matrix and the resources that it names.
func (t *task) copyTo(spec *proto.TaskSpec) {
	*spec = proto.TaskSpec{Name: t.Name.value, If: expr.Unwrap(t.If.value), Idle: t.idle, NoCommit: t.Commit.Given() && !t.Commit.value}
	for f, value := range t.given {
		if f.inSpec != nil {
			reflect.ValueOf(spec).Elem().FieldByIndex(f.inSpec).Set(reflect.ValueOf(planned(value)))
		}
	}
	t.copyFlowTo(spec)
	spec.Proposes = t.PullRequest.Given()
	// A plan leaves out the default sandbox and shell, and tells an empty protect from none.
	spec.LocalImage = spec.Sandbox == proto.SandboxLocal && spec.Image != ""
	if spec.Sandbox != proto.SandboxNone {
		spec.Sandbox = ""
	}
	if spec.Shell == "bash" {
		spec.Shell = ""
	}
	if t.Protect.Given() && spec.Protect == nil {
		spec.Protect = []string{}
	}
}

// planned returns a field's value as a plan has it.
func planned(field written) any {
	switch v := field.(type) {
	case *text:
		return v.value
	case *reference:
		return v.Name.value
	case interface{ parsed() any }:
		return v.parsed()
	case *env:
		return v.spec()
	case *dict[text]:
		return mapOf(*v)
	case *schemas:
		return mapOf(v.dict)
	case *list[service]:
		return plannedServices(v.items)
	case *delegate:
		return &proto.Delegate{Max: int(v.Max.value)}
	case *budget:
		return v.spec()
	case *resources:
		return proto.Resources{
			Requests: proto.Capacity{MilliCPU: v.Requests.CPU.value, Memory: v.Requests.Memory.value},
			Limits:   proto.Capacity{MilliCPU: v.Limits.CPU.value, Memory: v.Limits.Memory.value, Processes: v.Limits.Processes.value},
		}
	}
	return values(textsOf(field))
}

// textsOf returns the values that a field holds as text.
func textsOf(field written) (all []text) {
	switch v := field.(type) {
	case *text:
		return []text{*v}
	case *reference:
		return []text{v.Name}
	case *list[text]:
		return v.items
	case *pullRequest:
		return []text{v.Title, v.Body, v.Base}
	case *words:
		return v.items
	case *env:
		for _, e := range v.entries {
			all = append(all, e.value.Value)
		}
	case *dict[text]:
		for _, e := range v.entries {
			all = append(all, e.value)
		}
	}
	return all
}

// templates returns the text that holds expressions. It refuses them in a field that would not be filled in.
func (t *task) templates(r *yamlfile.Report) (all []text) {
	for f, value := range t.given {
		for _, v := range textsOf(value) {
			switch {
			case !hasExpression(v) || f.inSpec == nil:
			case f.template:
				all = append(all, v)
			case !r.Has(v.pos):
				r.Add(v.pos, "${{ }} is not allowed in %s", f.key)
			}
		}
	}
	return all
}

func (b budget) spec() proto.Budget {
	return proto.Budget{Steps: int(min(b.Steps.value, math.MaxInt32)), Tokens: b.Tokens.value, USD: b.USD.value}
}

func mapOf(m dict[text]) map[string]string {
	if len(m.entries) == 0 {
		return nil
	}
	all := make(map[string]string, len(m.entries))
	for _, e := range m.entries {
		all[e.key.value] = e.value.value
	}
	return all
}
