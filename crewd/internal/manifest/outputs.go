package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto/yamlfile"
)

// schemas has a JSON Schema for each output, as JSON text.
type schemas struct{ dict[text] }

func (s *schemas) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	var written dict[anything]
	written.Decode(d, n, what)
	s.pos = written.pos
	if len(written.entries) > maxOutputs {
		d.Add(s.pos, "a task can declare at most %d outputs", maxOutputs)
		return
	}
	for _, e := range written.entries {
		checkName(d.Report, e.key)
		if !e.value.Given() || e.value.node.Kind != yaml.MappingNode {
			d.Add(e.value.Or(e.key.pos), "outputs.%.80s must be a JSON Schema, such as {type: string}. The task writes its value to $AX_OUTPUT", e.key.value)
			continue
		}
		source := appendJSON(nil, expanded(d, e.value.node, 0))
		if err := checkSchema(source); err != nil {
			d.Add(e.value.pos, "outputs.%.80s is not a JSON Schema: %.300v", e.key.value, err)
		}
		s.entries = append(s.entries, entry[text]{e.key, text{e.value.pos, string(source)}})
	}
}

// checkSchema also refuses what the standard would pass over, such as a misspelt keyword, since that would check nothing.
func checkSchema(source []byte) error {
	var schema jsonschema.Schema
	if err := json.Unmarshal(source, &schema); err != nil {
		return err
	}
	if _, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true}); err != nil {
		return err
	}
	return checkWords(&schema)
}

var jsonTypes = []string{"", "string", "number", "integer", "boolean", "array", "object", "null"}

func checkWords(s *jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	if unknown := keys(s.Extra); len(unknown) > 0 {
		return fmt.Errorf("there is no keyword %q", unknown[0])
	}
	for _, name := range append(s.Types, s.Type) {
		if !slices.Contains(jsonTypes, name) {
			return fmt.Errorf("the type %q is not one of %s", name, strings.Join(jsonTypes[1:], ", "))
		}
	}
	err := checkWords(s.Items)
	for _, name := range keys(s.Properties) {
		err = cmp.Or(err, checkWords(s.Properties[name]))
	}
	return err
}
