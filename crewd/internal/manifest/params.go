package manifest

import (
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// Arguments are what a workflow is run with.
type Arguments struct {
	Params map[string]string
	// Source, if set, is the workflow's one repository, or every task's if it defines no Workspace.
	Source *proto.Source
	// Changed, unless it is nil, has the files that a task's paths are matched against.
	Changed []string
	// Prose has the parameters whose text anyone may have chosen. See [ProseOf].
	Prose map[string]bool
	// Atespace is that of the documents that name none.
	Atespace string
	// Saved, if set, has what the file may name besides its own documents.
	Saved Saved
	// Partial allows required parameters to be missing, and offline the resources that are named.
	Partial bool
	offline bool
}

func (p param) required() bool {
	return !p.Default.Given() && (!p.Required.Given() || p.Required.value)
}

func describeParams(params dict[param]) (all []proto.Param) {
	for _, e := range params.entries {
		p := e.value
		all = append(all, proto.Param{Name: e.key.value, Default: p.Default.value, Description: p.Description.value, Required: p.required()})
	}
	return all
}

// bind returns the value of each parameter that has one, and the names of them all.
func (a Arguments) bind(r *yamlfile.Report, params dict[param], fallback pos) (bound map[string]string, declared map[string]bool) {
	bound, declared = map[string]string{}, map[string]bool{}
	for _, e := range params.entries {
		name, p := e.key.value, e.value
		checkName(r, e.key)
		declared[name] = true
		if p.Required.value && p.Default.Given() {
			r.Add(p.Required.pos, "a required parameter has no default")
		}
		value, given := a.Params[name]
		switch {
		case !given && !p.required():
			bound[name] = p.Default.value
		case !given && !a.Partial:
			r.Add(e.key.pos, "parameter %.200q is required%s. Give it with --param %.200s=VALUE", name, parenthesized(p.Description), name)
		case !utf8.ValidString(value) || strings.ContainsRune(value, 0) || len(value) > proto.MaxTaskBytes:
			r.Add(e.key.pos, "the value given for %.200q must be UTF-8 text of at most %d bytes", name, proto.MaxTaskBytes)
		case given:
			bound[name] = value
		}
	}
	for _, name := range keys(a.Params) {
		if !declared[name] && !r.Stopped {
			r.Add(params.Or(fallback), "a value was given for %.80q, which is not one of the workflow's params%s", name, r.Suggest(name, maps.Keys(declared)))
		}
	}
	return bound, declared
}

func parenthesized(t text) string {
	if t.value == "" {
		return ""
	}
	return fmt.Sprintf(" (%.200s)", strings.Join(strings.Fields(t.value), " "))
}
