package manifest

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// env is written as a mapping from names to values, or as a list of variables.
type env struct{ dict[variable] }

var (
	variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)
	givenToTasks = []string{"AX_RUN", "AX_TASK", "AX_ATTEMPT", "AX_DEVICE", "AX_WORKSPACE", "AX_OUTPUT", "AX_ARTIFACTS", "AX_METADATA_URL"}
)

func (e *env) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	var variables list[variable]
	if n.Kind == yaml.SequenceNode {
		variables.Decode(d, n, what)
	} else {
		var short dict[text]
		short.Decode(d, n, what)
		for _, entry := range short.entries {
			variables.items = append(variables.items, variable{pos: entry.key.pos, Name: entry.key, Value: entry.value})
		}
	}
	e.pos = yamlfile.PosOf(n)
	lines := map[string]int32{}
	for _, v := range variables.items {
		if !v.Given() {
			continue
		}
		if line, twice := lines[v.Name.value]; twice {
			d.Add(v.pos, "duplicate variable %.80q: it is already set at line %d", v.Name.value, line)
		}
		lines[v.Name.value] = v.Line()
		v.check(d.Report)
		e.entries = append(e.entries, entry[variable]{v.Name, v})
	}
}

func (v *variable) check(r *yamlfile.Report) {
	switch name := v.Name; {
	case !variableName().MatchString(name.value):
		r.Add(name.Or(v.pos), "%.80q cannot name a variable. Use ASCII letters, digits and _, and no digit first", name.value)
	case slices.Contains(givenToTasks, name.value):
		r.Add(name.pos, "%s is set for every task, and cannot be changed", name.value)
	}
	if err := proto.CheckVariable(v.Name.value, v.Value.value); err != nil {
		r.Add(v.Value.Or(v.pos), "%v", err)
	}
	switch secret := v.ValueFrom.SecretKeyRef; {
	case !v.ValueFrom.Given():
	case v.Value.Given():
		r.Add(v.ValueFrom.pos, "a variable has a value or a valueFrom, not both")
	case !secret.Name.Given() || !secret.Key.Given():
		r.Add(v.ValueFrom.pos, "valueFrom needs `secretKeyRef: {name: NAME, key: KEY}`")
	default:
		checkName(r, secret.Name)
		checkName(r, secret.Key)
	}
}

func (e env) spec() []proto.EnvVar {
	var all []proto.EnvVar
	for _, entry := range e.entries {
		v := proto.EnvVar{Name: entry.key.value, Value: entry.value.Value.value}
		if from := entry.value.ValueFrom; from.Given() {
			v.Secret = &proto.SecretRef{Name: from.SecretKeyRef.Name.value, Key: from.SecretKeyRef.Key.value}
		}
		all = append(all, v)
	}
	return all
}
