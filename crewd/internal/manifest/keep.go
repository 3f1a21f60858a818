package manifest

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// keep fills in what is saved of a document. Comments, layout and aliases are
// left behind, so that only a change of meaning counts as a change.
func (doc *Document) keep(d *yamlfile.Decoder, it *item) error {
	spec := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range d.Pairs(it.node) {
		if key.Value == "spec" && !yamlfile.IsNull(value) {
			spec = expanded(d, value, 0)
		}
	}
	if d.Stopped {
		return nil
	}
	type names struct{ Name, Atespace string }
	source, err := yaml.Dump(struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       proto.Kind
		Metadata   names
		Spec       *yaml.Node
	}{apiVersion, it.Kind, names{it.Name, it.Atespace}, spec}, yaml.WithV4Defaults(), yaml.WithLineWidth(-1))
	doc.Source, doc.Resource.Spec = string(source), appendJSON(nil, spec)
	return err
}

// expanded returns a copy of n without aliases, merges, comments or styles.
func expanded(d *yamlfile.Decoder, n *yaml.Node, depth int) *yaml.Node {
	n = yamlfile.Resolve(n)
	plain := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	if depth > yamlfile.MaxDepth || d.Charged() > 2*proto.MaxAppliedBytes {
		d.Refuse(yamlfile.PosOf(n), "aliases expand the file past the limit of %d MiB for saved resources", proto.MaxAppliedBytes>>20)
	}
	switch {
	case !d.Charge(n):
	case n.Kind == yaml.MappingNode:
		for key, value := range d.Pairs(n) {
			plain.Content = append(plain.Content, expanded(d, key, depth+1), expanded(d, value, depth+1))
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			plain.Content = append(plain.Content, expanded(d, item, depth+1))
		}
	case strings.ContainsAny(n.Value, "\r\n"): // the one style that can hold any text
		plain.Style = yaml.DoubleQuotedStyle
	}
	return plain
}

// appendJSON writes a scalar as a string unless JSON reads it back as it was typed.
func appendJSON(data []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.ScalarNode {
		if n.Tag != "!!str" && json.Valid([]byte(n.Value)) && (n.Tag != "!!float" || !strings.HasSuffix(n.Value, "0")) {
			return append(data, n.Value...)
		}
		quoted, _ := json.Marshal(n.Value)
		return append(data, quoted...)
	}
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	data = append(data, brackets[0])
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			data = appendJSON(append(data, ':'), child)
			continue
		}
		if i > 0 {
			data = append(data, ',')
		}
		if n.Kind == yaml.MappingNode {
			child = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: child.Value}
		}
		data = appendJSON(data, child)
	}
	return append(data, brackets[1])
}

// anything is a value of any shape.
type anything struct {
	pos
	node *yaml.Node
}

func (a *anything) Decode(_ *yamlfile.Decoder, n *yaml.Node, _ string) {
	*a = anything{yamlfile.PosOf(n), n}
}

// given reports whether the value is there, and is not an empty list or mapping.
func (a anything) given() bool { return a.Given() && (len(a.node.Content) > 0 || a.node.Value != "") }
