package crewcli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
)

// format is the value of -o. It is empty for a table.
type format string

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "json|yaml" }

func (f *format) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("it is json or yaml")
	}
	*f = format(value)
	return nil
}

func (f *format) addTo(cmd *cobra.Command) {
	cmd.Flags().VarP(f, "output", "o", "print for a program to read")
}

// encode prints v. Its YAML has the same fields as its JSON, in the same order.
func (s connection) encode(f format, v any) error {
	data, err := display.JSON(v, "  ")
	if err == nil && f == "yaml" {
		data, err = toYAML(data)
	}
	if err != nil {
		return err
	}
	return s.print(string(data))
}

func toYAML(data []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	node, err := nextNode(decoder)
	if err != nil {
		return nil, err
	}
	return yaml.Dump(node, yaml.WithV4Defaults(), yaml.WithLineWidth(-1))
}

// nextNode reads a JSON value. The YAML parser cannot, since it refuses some characters that JSON's strings may hold.
func nextNode(decoder *json.Decoder) (*yaml.Node, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		err = node.Encode(token)
	case json.Delim:
		if node.Kind = yaml.SequenceNode; token == '{' {
			node.Kind = yaml.MappingNode
		}
		for err == nil && decoder.More() {
			var child *yaml.Node
			child, err = nextNode(decoder)
			node.Content = append(node.Content, child)
		}
		if err == nil {
			_, err = decoder.Token()
		}
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

// fields lines up labels and values, given in turn, and leaves out those whose value is empty.
func fields(pairs ...string) string {
	var rows [][]string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			rows = append(rows, []string{pairs[i] + ":", pairs[i+1]})
		}
	}
	return display.Table(rows)
}
