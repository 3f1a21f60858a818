package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// Parse returns the root of each document that is not empty.
func Parse(r *Report, data []byte, maxBytes int) []*yaml.Node {
	if len(data) > maxBytes {
		r.Refuse(Start, "the file is larger than the limit of %d MiB", maxBytes>>20)
		return nil
	}
	if len(data) > MaxEntries && mostEntries(data) > MaxEntries {
		r.Refuse(Start, "the file has more than the limit of %d keys and list items", MaxEntries)
		return nil
	}
	if data = bytes.TrimPrefix(data, []byte("\uFEFF")); !json.Valid(data) || !utf8.Valid(data) {
		return parseYAML(r, data)
	}
	if root := parseJSON(r, data); !r.Stopped && !IsNull(root) {
		return []*yaml.Node{root}
	}
	return nil
}

func parseYAML(r *Report, data []byte) []*yaml.Node {
	in := &meter{Report: r, data: data}
	roots, err := load(in, yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(in.enter))))
	if err != nil {
		reportSyntax(r, data, err)
	}
	return roots
}

func load(in io.Reader, options ...yaml.Option) (roots []*yaml.Node, err error) {
	loader, err := yaml.NewLoader(in, options...)
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err == nil && !IsNull(doc.Content[0]) {
			roots = append(roots, doc.Content[0])
		}
	}
	if errors.Is(err, io.EOF) {
		return roots, nil
	}
	return roots, err
}

func reportSyntax(r *Report, data []byte, err error) {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.Add(Start, "%v", err)
		return
	}
	at, message := Pos{int32(e.Mark.Line), int32(e.Mark.Column)}, e.Message
	if e.Stage == yaml.ReaderStage {
		before := data[:min(e.Mark.Index, len(data))]
		at = Pos{int32(bytes.Count(before, []byte("\n")) + 1), int32(len(before) - bytes.LastIndexByte(before, '\n'))}
		r.Add(at, "%s. Save the file as UTF-8 text", message)
		return
	}
	if e.ContextMsg != "" && e.ContextMark.Line != e.Mark.Line {
		message += fmt.Sprintf(", %s that starts at line %d", e.ContextMsg, e.ContextMark.Line)
	}
	if !r.TooLarge {
		message += likelyCause(data, e.Mark.Line)
	}
	r.Add(at, "%s", message)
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

// IsNull reports whether the node is null, or has nothing.
func IsNull(n *yaml.Node) bool { return n.Tag == "!!null" }
