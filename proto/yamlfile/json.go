package yamlfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// jsonReader makes YAML nodes of valid JSON. The YAML parser lacks two of
// JSON's escapes, and needs far more memory for a file that is all in brackets.
type jsonReader struct {
	*Report
	data   []byte
	tokens *json.Decoder
	// offset is that of the last node, which is at Pos.
	offset int
	Pos
}

func parseJSON(r *Report, data []byte) *yaml.Node {
	j := jsonReader{Report: r, data: data, tokens: json.NewDecoder(bytes.NewReader(data)), Pos: Start}
	j.tokens.UseNumber()
	return j.node(1)
}

func (j *jsonReader) node(depth int) *yaml.Node {
	j.advance()
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: int(j.line), Column: int(j.column)}
	switch token, _ := j.tokens.Token(); token := token.(type) {
	case string:
		n.Tag, n.Value = "!!str", token
	case bool:
		n.Tag, n.Value = "!!bool", fmt.Sprint(token)
	case nil:
		n.Tag, n.Value = "!!null", "null"
	case json.Number:
		if n.Tag, n.Value = "!!int", string(token); strings.ContainsAny(n.Value, ".eE") {
			n.Tag = "!!float"
		}
	case json.Delim:
		if n.Kind, n.Tag = yaml.MappingNode, "!!map"; token == '[' {
			n.Kind, n.Tag = yaml.SequenceNode, "!!seq"
		}
		if depth > MaxDepth {
			j.Refuse(j.Pos, "%v", errTooDeep)
		}
		for j.tokens.More() && !j.Stopped {
			n.Content = append(n.Content, j.node(depth+1))
		}
		_, _ = j.tokens.Token() // the closing bracket
	}
	return n
}

// advance moves to where the next value starts.
func (j *jsonReader) advance() {
	next := len(j.data) - len(bytes.TrimLeft(j.data[j.tokens.InputOffset():], " \t\r\n,:"))
	passed := j.data[j.offset:next]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		j.Pos, passed = Pos{j.line + int32(bytes.Count(passed, []byte("\n"))), 1}, passed[last+1:]
	}
	j.offset, j.column = next, j.column+int32(utf8.RuneCount(passed))
}
