package yamlfile

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"
)

// DecodeFields fills the struct or map that into points to, even if it is a [SelfDecoder].
// A struct's other keys go to its ",inline" map. A method "NoteKey(string)" is told of each field before it is read.
func (d *Decoder) DecodeFields(n *yaml.Node, into any, what string) {
	if !d.Expect(n, yaml.MappingNode, what) {
		return
	}
	if placed, ok := into.(interface{ place(Pos) }); ok {
		placed.place(PosOf(n))
	}
	v := reflect.ValueOf(into).Elem()
	fields, rest := map[string][]int(nil), v
	if v.Kind() == reflect.Struct {
		fields = Fields(v.Type())
	}
	if index, ok := fields[""]; ok {
		rest = v.FieldByIndex(index)
	}
	for key, value := range d.Pairs(n) {
		name := cmp.Or(d.Spellings[key.Value], key.Value)
		index, known := fields[name]
		switch {
		case known && name != key.Value && slices.ContainsFunc(n.Content, func(other *yaml.Node) bool { return other.Value == name }):
			d.Add(PosOf(key), "%s and %s are the same field. Keep one", key.Value, name)
		case known && name != "":
			if noter, ok := into.(interface{ NoteKey(string) }); ok {
				noter.NoteKey(name)
			}
			d.decodeOptional(value, v.FieldByIndex(index), key.Value)
		case rest.Kind() == reflect.Map:
			d.decodeEntry(key, value, rest, what)
		case d.Extensions && strings.HasPrefix(key.Value, "x-"):
		case d.Has(PosOf(key)):
		case d.Advice[key.Value] != "":
			d.Add(PosOf(key), "%s has no field %q. %s", what, key.Value, d.Advice[key.Value])
		default:
			d.Add(PosOf(key), "%s has no field %.80q%s", what, key.Value, d.Suggest(key.Value, maps.Keys(fields)))
		}
	}
}

func (d *Decoder) decodeEntry(key, value *yaml.Node, m reflect.Value, what string) {
	k, v, before := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem(), d.added
	d.decodeOptional(key, k, "a key")
	if d.added > before {
		return
	}
	d.decodeOptional(value, v, fmt.Sprintf("%s.%.80s", what, key.Value))
	if m.IsNil() {
		m.Set(reflect.MakeMap(m.Type()))
	}
	m.SetMapIndex(k, v)
}

var fieldCache sync.Map

// Fields maps a struct's keys to the indexes of its fields. A ",inline" map has the empty key.
func Fields(t reflect.Type) map[string][]int {
	if known, ok := fieldCache.Load(t); ok {
		return known.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, f := range reflect.VisibleFields(t) {
		name, option, _ := strings.Cut(cmp.Or(f.Tag.Get("yaml"), f.Tag.Get("json")), ",")
		if name != "" && name != "-" || option == "inline" && f.Type.Kind() == reflect.Map {
			fields[name] = f.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// Pairs yields each key of a mapping once, with its value: first its own, then
// those that it merges in with <<.
func (d *Decoder) Pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		d.merge(n, nil, 0, yield)
	}
}

// merge leaves out the keys in yielded, which is nil until a mapping has something to merge, as few do.
func (d *Decoder) merge(n *yaml.Node, yielded map[string]bool, depth int, yield func(key, value *yaml.Node) bool) bool {
	if depth > MaxDepth {
		d.Refuse(PosOf(n), "<< is nested deeper than the limit of %d levels, or merges a mapping into itself", MaxDepth)
	}
	lines := map[string]int{}
	var sources []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := Resolve(n.Content[i]), Resolve(n.Content[i+1])
		if !d.Charge(key) {
			return false
		}
		if !d.Expect(key, yaml.ScalarNode, "a key") {
			continue
		}
		if line, twice := lines[key.Value]; twice {
			d.Add(PosOf(n.Content[i]), "duplicate key %.80q: it is already set at line %d", key.Value, line)
			continue
		}
		lines[key.Value] = key.Line
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			sources = value.Content
		case key.Tag == "!!merge":
			sources = []*yaml.Node{value}
		case !yielded[key.Value]:
			if !yield(key, value) {
				return false
			}
		}
	}
	if yielded == nil && len(sources) == 0 {
		return true
	} else if yielded == nil {
		yielded = map[string]bool{}
	}
	for key := range lines {
		yielded[key] = true
	}
	for _, source := range sources {
		source = Resolve(source)
		if !d.Charge(source) || d.Expect(source, yaml.MappingNode, "what << merges") && !d.merge(source, yielded, depth+1, yield) {
			return false
		}
	}
	return true
}
