package yamlfile

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"
)

// mostEntries is an upper bound, taken before the parser spends memory on each entry.
func mostEntries(data []byte) int {
	n := 0
	for i, c := range data {
		if c == ',' || c == ':' || c == '[' || c == '{' || c <= ' ' && i > 0 && (data[i-1] == '-' || data[i-1] == '?') {
			n++
		}
	}
	return n
}

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)

// meter feeds the YAML parser, and stops it at the limits. The parser holds on to every token between
// a pair of brackets in case the whole is a key, which takes several times the memory of the nodes.
type meter struct {
	*Report
	data []byte
	// read counts the bytes that the parser has had.
	read int
	// bracketed counts the entries since the outermost bracket opened, if opened is set, up to the offset counted.
	bracketed, counted int
	opened             bool
}

// enter is told of each list and mapping that begins. Nothing is told of their ends.
func (m *meter) enter(depth int, in *yaml.DepthContext) error {
	if inBrackets := in.Kind == yaml.DepthKindFlow; !inBrackets || depth == 1 {
		m.opened, m.bracketed, m.counted = inBrackets, 0, m.read
	}
	if depth > MaxDepth {
		m.TooLarge = true
		return errTooDeep
	}
	return nil
}

func (m *meter) Read(p []byte) (int, error) {
	if m.opened && m.bracketed+m.read-m.counted > MaxBracketed { // an entry takes a byte at least
		m.bracketed, m.counted = m.bracketed+mostEntries(m.data[m.counted:m.read]), m.read
	}
	if m.opened && m.bracketed > MaxBracketed {
		if m.opened = endsInBrackets(m.data[:m.read]); m.opened {
			line := 1 + bytes.Count(m.data[:m.read], []byte("\n"))
			m.Refuse(Pos{int32(line), 1}, "a list or mapping in brackets has more than the limit of %d keys and items. "+
				"Write it without brackets, or make the whole file valid JSON", MaxBracketed)
			return 0, io.ErrUnexpectedEOF
		}
	}
	n := copy(p, m.data[m.read:])
	if n == 0 {
		return 0, io.EOF
	}
	m.read += n
	return n, nil
}

// endsInBrackets tells a file that was cut off in brackets, which does not parse, from one cut off in a long text after them.
func endsInBrackets(cut []byte) bool {
	const closer = ` #" #'` // It ends either kind of quoted text, and is otherwise text or a comment.
	_, err := load(strings.NewReader(strings.ToValidUTF8(string(cut), "") + closer))
	return err != nil
}
