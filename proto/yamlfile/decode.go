package yamlfile

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Decoder fills Go values from nodes. The library's own would stop at the
// first mistake, keep no positions, and turn 3.10 and 0755 into other numbers.
type Decoder struct {
	*Report
	// MaxEntries and MaxBytes bound what aliases can expand to.
	MaxEntries, MaxBytes int
	// Spellings maps other spellings of keys to the fields' own.
	Spellings map[string]string
	// Advice has what to say of unknown keys that another format has, in place of a guess.
	Advice map[string]string
	// Extensions lets a struct have keys that start with "x-", and ignores them.
	Extensions bool
	// entries and bytes count what has been read, each time that an alias leads to it.
	entries, bytes int
	// items remembers [Decoder.ItemOf], which is asked the same for each of a file's tasks.
	items map[string]string
}

// SelfDecoder is a type that reads its own node. Messages call it what.
type SelfDecoder interface {
	Decode(d *Decoder, n *yaml.Node, what string)
}

// Decode fills the value that into points to. Messages call it what. A struct's
// keys are in its yaml tags, or else its json tags, and one that embeds a [Pos] gets
// its place. A value with the method "Validate() error" is checked by it.
func (d *Decoder) Decode(n *yaml.Node, into any, what string) {
	n = Resolve(n)
	if !d.Charge(n) {
		return
	}
	if strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!") {
		d.Add(PosOf(n), "YAML reads a leading ! as a tag. Put quotes around the value of %s", what)
		return
	}
	before := d.added
	if self, ok := into.(SelfDecoder); ok {
		self.Decode(d, n, what)
	} else {
		d.decodePlain(n, reflect.ValueOf(into).Elem(), what)
	}
	if d.added == before {
		d.validate(n, into)
	}
}

func (d *Decoder) validate(n *yaml.Node, value any) {
	if checked, ok := value.(interface{ Validate() error }); ok {
		if err := checked.Validate(); err != nil {
			d.Add(PosOf(n), "%v", err)
		}
	}
}

// decodeOptional is Decode for a node that may be null. That empties a list, and leaves most else as it was.
func (d *Decoder) decodeOptional(n *yaml.Node, v reflect.Value, what string) {
	into := v.Addr().Interface()
	_, takesEmpty := into.(interface{ TakesEmpty() })
	switch n = Resolve(n); {
	case !IsNull(n) || takesEmpty && n.Value == "":
		d.Decode(n, into, what)
	case v.Type() == reflect.TypeFor[string]():
		d.Add(PosOf(n), "%s has no value. Fill it in, or leave it out", what)
	case v.Kind() == reflect.Slice:
		v.SetZero()
	default:
		d.validate(n, into)
	}
}

func (d *Decoder) decodePlain(n *yaml.Node, v reflect.Value, what string) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.Decode(n, v.Interface(), what)
	case reflect.Struct, reflect.Map:
		d.DecodeFields(n, v.Addr().Interface(), what)
	case reflect.Slice:
		if d.Expect(n, yaml.SequenceNode, what) {
			v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
			for i, item := range n.Content {
				d.decodeOptional(item, v.Index(i), d.ItemOf(what))
			}
		}
	default:
		if d.Expect(n, yaml.ScalarNode, what) {
			d.decodeScalar(n, v, what)
		}
	}
}

func (d *Decoder) decodeScalar(n *yaml.Node, v reflect.Value, what string) {
	ok, want := n.Decode(v.Addr().Interface()) == nil, "text"
	switch {
	case v.CanInt():
		ok, want = ok && v.Int() >= 0 && n.ShortTag() == "!!int", "a whole number, 0 or more"
	case v.CanFloat():
		ok, want = ok && v.Float() >= 0 && v.Float() < 1e9, "a number, 0 or more"
	case v.Kind() == reflect.Bool:
		want = "true or false"
	}
	if !ok {
		d.Add(PosOf(n), "%s must be %s, not %.80q", what, want, n.Value)
	}
}

// ItemOf returns what messages call an item of a list.
func (d *Decoder) ItemOf(list string) string {
	item, known := d.items[list]
	if !known {
		if d.items == nil {
			d.items = map[string]string{}
		}
		item = "an item of " + list
		d.items[list] = item
	}
	return item
}

// Resolve returns the node that an alias stands for, or else n.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// Charge counts a node against the limits, and reports whether to read on.
func (d *Decoder) Charge(n *yaml.Node) bool {
	d.entries, d.bytes = d.entries+1, d.bytes+len(n.Value)
	if d.entries > d.MaxEntries || d.bytes > d.MaxBytes {
		d.Refuse(PosOf(n), "aliases expand the file past the limit of %d keys and list items, or %d MiB", d.MaxEntries, d.MaxBytes>>20)
	}
	return !d.Stopped
}

// Charged returns about how many bytes have been read.
func (d *Decoder) Charged() int { return d.bytes + d.entries }

var shapes = map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "a mapping"}

// Expect reports whether n is of the given kind, and adds a problem if not.
func (d *Decoder) Expect(n *yaml.Node, kind yaml.Kind, what string) bool {
	if n.Kind != kind {
		d.Add(PosOf(n), "%s must be %s, not %s", what, shapes[kind], shapes[n.Kind])
	}
	return n.Kind == kind
}
