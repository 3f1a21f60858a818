package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxSize = 1 << 20
	// maxNodes bounds what aliases can expand to.
	maxNodes = 200_000
)

var (
	syntaxError = regexp.MustCompile(`^yaml: line (\d+):`)
	badSpace    = regexp.MustCompile(`(?m)^ *\t|\x{A0}`)
)

// decode fills in the struct at target, and reports every mistake with its
// place. A value with a method "Validate() error" is checked by it.
func decode(file string, data []byte, target any) error {
	if len(data) > maxSize {
		return mistake("%s: settings are limited to 1 MiB", file)
	}
	d := decoder{file: file}
	for documents, seen := yaml.NewDecoder(bytes.NewReader(data)), false; ; {
		var doc yaml.Node
		if err := documents.Decode(&doc); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return mistake("%s:%s%s", file, strings.TrimPrefix(syntaxError.ReplaceAllString(err.Error(), "$1:"), "yaml:"), invisibleCause(data))
		}
		if root := doc.Content[0]; root.ShortTag() != "!!null" && seen {
			d.fail(root, "settings must be a single YAML document")
		} else if root.ShortTag() != "!!null" {
			d.value(root, reflect.ValueOf(target).Elem())
			seen = true
		}
	}
	if d.nodes > maxNodes {
		return mistake("%s: aliases expand to more than %d values", file, maxNodes)
	}
	if len(d.errs) > 0 {
		return Error{errors.Join(d.errs...)}
	}
	return nil
}

// invisibleCause points to white space that looks right in an editor, but is not YAML.
func invisibleCause(data []byte) string {
	at := badSpace.FindIndex(data)
	if at == nil {
		return ""
	}
	return fmt.Sprintf(" (line %d has a tab or a no-break space; use plain spaces)", 1+bytes.Count(data[:at[0]], []byte("\n")))
}

type decoder struct {
	file  string
	nodes int
	errs  []error
}

func (d *decoder) fail(n *yaml.Node, format string, args ...any) {
	d.errs = append(d.errs, fmt.Errorf("%s:%d:%d: %s", d.file, n.Line, n.Column, fmt.Sprintf(format, args...)))
}

func (d *decoder) value(n *yaml.Node, v reflect.Value) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if d.nodes++; d.nodes > maxNodes {
		return
	}
	before := len(d.errs)
	switch kind := v.Kind(); {
	case n.ShortTag() == "!!null" && v.Type() == reflect.TypeFor[string]():
		d.fail(n, "expected text")
	case n.ShortTag() == "!!null": // An empty section keeps its defaults, and an empty list has nothing.
		if kind == reflect.Slice {
			v.SetZero()
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(n, v.Elem())
	case kind == reflect.Struct, kind == reflect.Map:
		d.mapping(n, v)
	case kind == reflect.Slice && n.Kind != yaml.SequenceNode:
		d.fail(n, "expected a list, as in [a, b]")
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			d.value(item, v.Index(i))
		}
	default:
		d.scalar(n, v)
	}
	if checked, ok := reflect.TypeAssert[interface{ Validate() error }](v); ok && len(d.errs) == before {
		if err := checked.Validate(); err != nil {
			d.fail(n, "%v", err)
		}
	}
}

func (d *decoder) scalar(n *yaml.Node, v reflect.Value) {
	ok := n.Kind == yaml.ScalarNode && n.Decode(v.Addr().Interface()) == nil
	switch {
	case v.CanInt() && (!ok || v.Int() < 0 || n.ShortTag() != "!!int"):
		d.fail(n, "expected a whole number, 0 or more")
	case v.CanFloat() && (!ok || !(v.Float() >= 0 && v.Float() < 1e9)):
		d.fail(n, "expected a number, 0 or more")
	case !ok && v.Kind() == reflect.Bool:
		d.fail(n, "expected true or false")
	case !ok:
		d.fail(n, "expected text")
	}
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value) {
	if n.Kind != yaml.MappingNode {
		d.fail(n, "expected keys with values, as in {key: value}")
		return
	}
	fields := map[string]reflect.Value{}
	rest := collect(v, fields)
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		field, named := fields[key.Value]
		switch line, repeated := seen[key.Value]; {
		case repeated:
			d.fail(key, "%q is already set on line %d", key.Value, line)
		case named:
			d.value(value, field)
		case rest.IsValid():
			d.entry(key, value, rest)
		default:
			d.fail(key, "unknown setting %q; the settings here are %s", key.Value, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		seen[key.Value] = key.Line
	}
}

func (d *decoder) entry(key, value *yaml.Node, m reflect.Value) {
	k, v := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	before := len(d.errs)
	if d.value(key, k); len(d.errs) > before {
		return
	}
	d.value(value, v)
	if m.IsNil() {
		m.Set(reflect.MakeMap(m.Type()))
	}
	m.SetMapIndex(k, v)
}

// collect adds v's fields by their keys, and returns the map that takes other keys, if any.
func collect(v reflect.Value, fields map[string]reflect.Value) (rest reflect.Value) {
	if v.Kind() == reflect.Map {
		return v
	}
	for field, value := range v.Fields() {
		switch tag := field.Tag.Get("yaml"); tag {
		case "-":
		case ",inline":
			rest = collect(value, fields)
		default:
			fields[tag] = value
		}
	}
	return rest
}
