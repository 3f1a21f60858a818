package manifest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// axes is a task's matrix.
type axes struct {
	pos
	*proto.Matrix
	// lists has the expressions that give lists.
	lists []text
}

func (a *axes) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	a.Matrix = new(proto.Matrix)
	var written dict[anything]
	written.Decode(d, n, what)
	if len(written.entries) > 0 {
		a.pos = written.pos
	}
	for _, e := range written.entries {
		checkName(d.Report, e.key)
		values, objects, list := a.decodeValues(d, e)
		// With plain values, include and exclude are keys like any other.
		switch special := list != "" || len(objects) == len(values); {
		case special && e.key.value == "include":
			a.Include, a.IncludeList = objects, list
		case special && e.key.value == "exclude":
			a.Exclude, a.ExcludeList = objects, list
		case list == "" && len(values) == 0:
			d.Add(e.value.Or(e.key.pos), "matrix.%.80s has no values", e.key.value)
			values = []string{""}
			fallthrough
		default:
			a.Axes = append(a.Axes, proto.Axis{Key: e.key.value, Values: values, List: list})
		}
	}
	for _, entry := range a.Exclude {
		for _, key := range keys(entry) {
			if !slices.ContainsFunc(a.Axes, func(axis proto.Axis) bool { return axis.Key == key }) {
				d.Add(a.pos, "matrix.exclude has %.80q, which is not one of the matrix's keys", key)
			}
		}
	}
}

// decodeValues reads what one key has: values, some of which may be objects, or else an expression that gives them.
func (a *axes) decodeValues(d *yamlfile.Decoder, e entry[anything]) (values []string, objects []map[string]string, expression string) {
	var items list[anything]
	switch n := e.value.node; {
	case n == nil:
	case n.Kind == yaml.ScalarNode && strings.Contains(n.Value, expr.Open):
		a.lists = append(a.lists, text{e.value.pos, n.Value})
		return nil, nil, n.Value
	default:
		items.Decode(d, n, "matrix."+e.key.value)
	}
	seen, values := make(map[string]bool, len(items.items)), make([]string, 0, len(items.items))
	for _, item := range items.items {
		value := valueText(d, item.node)
		switch {
		case strings.Contains(value, expr.Open):
			d.Add(item.pos, "a matrix's values cannot hold ${{ }}. One expression can give the whole list, as in \"${{ fromJSON(params.list) }}\"")
		case seen[value]:
			d.Add(item.Or(items.pos), "matrix.%.80s has %.80q twice", e.key.value, value)
		}
		seen[value], values = true, append(values, value)
		if item.node != nil && item.node.Kind == yaml.MappingNode && len(item.node.Content) > 0 {
			object := map[string]string{}
			for key, field := range d.Pairs(item.node) {
				object[key.Value] = valueText(d, field)
			}
			objects = append(objects, object)
		}
	}
	return values, objects, ""
}

// valueText returns a scalar as it was typed, and anything else as JSON.
func valueText(d *yamlfile.Decoder, n *yaml.Node) string {
	if n == nil {
		return ""
	}
	if n.Kind != yaml.ScalarNode {
		return string(appendJSON(nil, expanded(d, n, 0)))
	}
	var scalar text
	scalar.Decode(d, n, "a value of the matrix")
	return scalar.value
}

// isLate reports whether the matrix is known only once the task's needs have ended.
func (a *axes) isLate() bool { return len(a.lists) > 0 }

// mayHave reports whether some task of a late matrix could have a key.
func (a *axes) mayHave(key string) bool {
	return a.IncludeList != "" ||
		slices.ContainsFunc(a.Axes, func(axis proto.Axis) bool { return axis.Key == key }) ||
		slices.ContainsFunc(a.Include, func(entry map[string]string) bool { _, ok := entry[key]; return ok })
}

// nameOf returns the name of the task that has some values: its matrix's, then those of the keys, or all if it has none of those.
func (t *task) nameOf(values map[string]string, i int) string {
	naming := make([]string, 0, 8)
	for _, axis := range t.Matrix.Axes {
		if _, ok := values[axis.Key]; ok {
			naming = append(naming, axis.Key)
		}
	}
	if len(naming) == 0 {
		naming = keys(values)
	}
	name := append(make([]byte, 0, 64), t.Name.value...)
	for _, key := range naming {
		value := values[key]
		if strings.HasPrefix(value, `{"`) && json.Valid([]byte(value)) {
			return numbered(t.Name.value, i)
		}
		if value = clip(value, maxNameBytes); strings.ContainsFunc(value, unsafeInName) {
			value = strings.Join(strings.FieldsFunc(value, unsafeInName), "-")
		}
		name = append(append(name, '-'), strings.Trim(value, "-.")...)
	}
	return string(name)
}

// numbered tells the ith task of a matrix from others whose values give the same name, or shortens a long one.
func numbered(name string, i int) string {
	suffix := fmt.Sprintf("-%d", i+1)
	return clip(name, maxNameBytes-len(suffix)) + suffix
}

func clip(s string, bytes int) string { return strings.ToValidUTF8(s[:min(len(s), bytes)], "") }
