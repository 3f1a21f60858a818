package manifest

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// decoder fills the types of syntax.go from YAML nodes. The library's own would
// stop keeping positions, and would turn 3.10 and 0755 into other numbers.
type decoder struct {
	*report
	// entries and bytes count what has been read, each time that an alias leads to it.
	entries, bytes int
}

// selfDecoder is a type that is not written as a mapping of its fields.
type selfDecoder interface {
	decode(d *decoder, n *yaml.Node, what string)
}

// decode fills the value that into points to. Messages call it what.
func (d *decoder) decode(n *yaml.Node, into any, what string) {
	n = resolve(n)
	if !d.charge(n) {
		return
	}
	if strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") {
		d.add(posOf(n), "YAML reads a leading ! as a tag. Put quotes around the value of %s", what)
		return
	}
	if self, ok := into.(selfDecoder); ok {
		self.decode(d, n, what)
	} else {
		d.decodeFields(n, into, what)
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// charge counts a node against the limits, and reports whether to read on.
func (d *decoder) charge(n *yaml.Node) bool {
	d.entries, d.bytes = d.entries+1, d.bytes+len(n.Value)
	if d.entries > 2*maxEntries || d.bytes > maxPlanBytes {
		d.refuse(posOf(n), "aliases expand the file past the limit of %d keys and list items, or %d MiB", maxEntries, maxPlanBytes>>20)
	}
	return !d.stopped
}

var shapes = map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a mapping"}

func (d *decoder) expect(n *yaml.Node, kind yaml.Kind, what string) bool {
	if n.Kind != kind {
		d.add(posOf(n), "%s must be %s, not %s", what, shapes[kind], shapes[n.Kind])
	}
	return n.Kind == kind
}

// snakeCase has the other spelling that Google AX v0.3 takes for each of its fields of several words.
var snakeCase = map[string]string{"api_version": "apiVersion", "creation_timestamp": "creationTimestamp", "secret_key": "secretKey"}

func (d *decoder) decodeFields(n *yaml.Node, into any, what string) {
	if !d.expect(n, yaml.MappingNode, what) {
		return
	}
	if placed, ok := into.(interface{ place(pos) }); ok {
		placed.place(posOf(n))
	}
	v := reflect.ValueOf(into).Elem()
	fields := fieldsOf(v.Type())
	for key, value := range d.pairs(n) {
		name := cmp.Or(snakeCase[key.Value], key.Value)
		index, known := fields[name]
		switch {
		case known && name != key.Value && slices.ContainsFunc(n.Content, func(other *yaml.Node) bool { return other.Value == name }):
			d.add(posOf(key), "%s and %s are the same field. Keep one", key.Value, name)
		case known:
			// A null leaves the field out, but text such as "run:" with nothing after it is empty.
			field := v.FieldByIndex(index).Addr().Interface()
			if _, isText := field.(*text); !isNull(value) || isText && value.Value == "" {
				d.decode(value, field, key.Value)
			}
		case !strings.HasPrefix(key.Value, "x-") && !d.has(posOf(key)):
			d.add(posOf(key), "%s has no field %.80q%s", what, key.Value, d.suggest(key.Value, maps.Keys(fields)))
		}
	}
}

var fieldCache sync.Map

// fieldsOf maps the names in a struct's json tags to the fields' indexes.
func fieldsOf(t reflect.Type) map[string][]int {
	if known, ok := fieldCache.Load(t); ok {
		return known.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields[name] = f.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// pairs yields each key of a mapping once, with its value: first its own, then
// those that it merges in with <<.
func (d *decoder) pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		d.merge(n, map[string]bool{}, 0, yield)
	}
}

func (d *decoder) merge(n *yaml.Node, yielded map[string]bool, depth int, yield func(key, value *yaml.Node) bool) bool {
	if depth > maxDepth {
		d.refuse(posOf(n), "<< is nested deeper than the limit of %d levels, or merges a mapping into itself", maxDepth)
	}
	lines := map[string]int{}
	var sources []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		if !d.charge(key) {
			return false
		}
		if !d.expect(key, yaml.ScalarNode, "a key") {
			continue
		}
		if line, twice := lines[key.Value]; twice {
			d.add(posOf(n.Content[i]), "duplicate key %.80q: it is already set at line %d", key.Value, line)
			continue
		}
		lines[key.Value] = key.Line
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			sources = value.Content
		case key.Tag == "!!merge":
			sources = []*yaml.Node{value}
		case !yielded[key.Value]:
			yielded[key.Value] = true
			if !yield(key, value) {
				return false
			}
		}
	}
	for _, source := range sources {
		source = resolve(source)
		if !d.charge(source) || d.expect(source, yaml.MappingNode, "what << merges") && !d.merge(source, yielded, depth+1, yield) {
			return false
		}
	}
	return true
}
