package manifest

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// text is a scalar exactly as it was typed.
type text struct {
	pos
	value string
}

// TakesEmpty has the decoder take "run:", with nothing after it, for empty text.
func (*text) TakesEmpty() {}

func (t *text) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if !d.Expect(n, yaml.ScalarNode, what) {
		return
	}
	if strings.ContainsRune(n.Value, 0) {
		d.Add(yamlfile.PosOf(n), "%s has a NUL character, which no program can be given", what)
	}
	*t = text{yamlfile.PosOf(n), n.Value}
}

// decodeShorthand reads a struct that is written as a mapping, or as its main field alone. It returns its place.
func decodeShorthand(d *yamlfile.Decoder, n *yaml.Node, what string, whole any, main *text) pos {
	if n.Kind == yaml.MappingNode {
		d.DecodeFields(n, whole, what)
	} else {
		main.Decode(d, n, what)
	}
	return yamlfile.PosOf(n)
}

// scalar is a value that is parsed from text. It stays unset if that fails.
type scalar[T any] struct {
	pos
	value T
}

func (s *scalar[T]) parsed() any { return s.value }

func (s *scalar[T]) parse(d *yamlfile.Decoder, n *yaml.Node, what, want string, parse func(string) (T, bool)) {
	if !d.Expect(n, yaml.ScalarNode, what) {
		return
	}
	if value, ok := parse(n.Value); ok {
		*s = scalar[T]{yamlfile.PosOf(n), value}
	} else {
		d.Add(yamlfile.PosOf(n), "%s must be %s, not %.80q", what, want, n.Value)
	}
}

type (
	boolean  struct{ scalar[bool] }
	integer  struct{ scalar[int] }
	count    struct{ scalar[int64] }
	money    struct{ scalar[float64] }
	duration struct{ scalar[proto.Duration] }
	milliCPU struct{ scalar[int64] }
	byteSize struct{ scalar[int64] }
)

func (v *boolean) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	v.parse(d, n, what, "true or false", func(s string) (bool, bool) {
		b, err := strconv.ParseBool(s)
		return b, err == nil
	})
}

func (v *integer) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	v.parse(d, n, what, "a whole number", func(s string) (int, bool) {
		i, err := strconv.ParseInt(s, 10, 32)
		return int(i), err == nil
	})
}

func (v *count) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	v.parse(d, n, what, "a whole number above zero", func(s string) (int64, bool) {
		i, err := strconv.ParseInt(strings.ReplaceAll(s, "_", ""), 10, 64)
		return i, err == nil && i > 0
	})
}

func (v *money) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	v.parse(d, n, what, "an amount above zero, such as 2.50", func(s string) (float64, bool) {
		f, err := strconv.ParseFloat(s, 64)
		return f, err == nil && f > 0 && !math.IsInf(f, 0)
	})
}

func (v *duration) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	v.parse(d, n, what, "a length of time above zero, such as 90s, 30m or 2h", func(s string) (length proto.Duration, ok bool) {
		err := length.UnmarshalText([]byte(s))
		return length, err == nil && length > 0
	})
}

func (v *milliCPU) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	v.parse(d, n, what, "a number of cores, such as 2, 0.5 or 500m", func(s string) (int64, bool) {
		return parseQuantity(s, map[string]float64{"": 1000, "m": 1})
	})
}

func (v *byteSize) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	// Kubernetes would take 512m for half a byte, which nobody means.
	v.parse(d, n, what, "a size, such as 512Mi or 2G", func(s string) (int64, bool) {
		return parseQuantity(s, map[string]float64{
			"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
			"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
		})
	})
}

// parseQuantity reads a Kubernetes quantity that has one of the given suffixes.
func parseQuantity(s string, units map[string]float64) (int64, bool) {
	number := strings.TrimRight(s, "mkKMGTPi")
	f, err := strconv.ParseFloat(number, 64)
	amount := math.Round(f * units[s[len(number):]])
	return int64(amount), err == nil && amount >= 1 && amount < 1<<60
}

func startsName(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' }

func unsafeInName(r rune) bool { return !startsName(r) && r != '.' && r != '-' && !unicode.IsMark(r) }

// isName reports whether text is safe in a URL's path, in RUN/TASK and as a file's name.
func isName(text string) bool {
	return strings.IndexFunc(text, startsName) == 0 && !strings.ContainsFunc(text, unsafeInName) && !strings.HasSuffix(text, ".")
}

func checkName(r *yamlfile.Report, name text) {
	switch {
	case len(name.value) > maxNameBytes:
		r.Add(name.pos, "a name can have at most %d bytes", maxNameBytes)
	case !isName(name.value):
		r.Add(name.pos, "%q cannot be a name. Use letters, digits and _, with - or . between them", name.value)
	}
}
