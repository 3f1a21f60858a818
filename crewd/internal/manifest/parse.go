package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/axcrew/axcrew/proto"
)

// parse returns the root of each document that is not empty.
func parse(r *report, data []byte) []*yaml.Node {
	if len(data) > proto.MaxWorkflowBytes {
		r.refuse(start, "the file is larger than the limit of %d MiB", proto.MaxWorkflowBytes>>20)
		return nil
	}
	if mostEntries(data) > maxEntries {
		r.refuse(start, "the file has more than the limit of %d keys and list items", maxEntries)
		return nil
	}
	data = jsonAsYAML(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if bytes.HasPrefix(data, []byte("{")) {
		// The parser would hold every token of a JSON file, in case the whole is a
		// key, at four times the memory. Nothing can be a key after this marker.
		const marker = "--- "
		data, r.inserted = append([]byte(marker), data...), len(marker)
	}
	depth := loaderlimits.DepthFunc(func(depth int, _ *yaml.DepthContext) error {
		if depth <= maxDepth {
			return nil
		}
		r.tooLarge = true
		return fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)
	})
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(depth)))
	var roots []*yaml.Node
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err == nil && !isNull(doc.Content[0]) {
			roots = append(roots, doc.Content[0])
		}
	}
	if !errors.Is(err, io.EOF) {
		reportSyntax(r, data, err)
	}
	return roots
}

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

var jsonEscape = regexp.MustCompile(`(?:\\u[dD][89a-fA-F]..){1,2}|\\.`)

// jsonAsYAML rewrites the escapes that JSON has and the YAML parser lacks:
// surrogate pairs, which is how many programs write an emoji, and \/.
func jsonAsYAML(data []byte) []byte {
	if !bytes.ContainsRune(data, '\\') || !json.Valid(data) {
		return data
	}
	return jsonEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		var s string
		if len(escape) == 2 && escape[1] != '/' || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &s) != nil {
			return escape
		}
		return []byte(s)
	})
}

func reportSyntax(r *report, data []byte, err error) {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.add(start, "%v", err)
		return
	}
	at, message := pos{int32(e.Mark.Line), int32(e.Mark.Column)}, e.Message
	if e.Stage == yaml.ReaderStage {
		before := data[:min(e.Mark.Index, len(data))]
		at = pos{int32(bytes.Count(before, []byte("\n")) + 1), int32(len(before) - bytes.LastIndexByte(before, '\n'))}
		r.add(at, "%s. Save the file as UTF-8 text", message)
		return
	}
	if e.ContextMsg != "" && e.ContextMark.Line != e.Mark.Line {
		message += fmt.Sprintf(", %s that starts at line %d", e.ContextMsg, e.ContextMark.Line)
	}
	if !r.tooLarge {
		message += likelyCause(data, e.Mark.Line)
	}
	r.add(at, "%s", message)
}

// likelyCause returns a sentence to append to the parser's complaint about a line, if there is a usual reason for it.
func likelyCause(data []byte, number int) string {
	var previous, line []byte
	for next := range bytes.Lines(data) {
		if number--; number < 0 {
			break
		}
		previous, line = line, next
	}
	const noBreakSpace = '\u00a0'
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		return ". Indent with spaces, not tabs"
	case bytes.HasPrefix(line, []byte("```")):
		return ". Remove Markdown's code fence"
	case bytes.ContainsRune(previous, noBreakSpace), bytes.ContainsRune(line, noBreakSpace):
		return ". This line or the one above has a no-break space. Type it again as a plain one"
	case bytes.Contains(line, []byte("${{")):
		return ". Put quotes around a value that holds ${{ }}"
	case bytes.Count(line, []byte(": ")) > 1:
		return `. Put quotes around a value that holds ": "`
	}
	return ""
}

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }
