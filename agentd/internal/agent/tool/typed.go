package tool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// A shape is the schema of a type of parameters.
type shape struct {
	parameters json.RawMessage
	resolve    func() (*jsonschema.Resolved, error)
}

// shapes has each by its [reflect.Type], since they are slow to make, and tools are made for every agent and MCP server.
var shapes sync.Map

// New makes a tool whose parameters are the fields of P. A field is required
// unless it is "omitempty"; the tags "jsonschema" and "enum" describe it.
func New[P any](name, description string, plan func(P) (Plan, error)) Tool {
	known, ok := shapes.Load(reflect.TypeFor[P]())
	if !ok {
		known, _ = shapes.LoadOrStore(reflect.TypeFor[P](), describe[P]())
	}
	shape := known.(shape)
	return Tool{
		Tool: model.Tool{Name: name, Description: description, Parameters: shape.parameters},
		Plan: func(arguments string) (Plan, error) {
			if strings.TrimSpace(arguments) == "" {
				arguments = "{}"
			}
			fields := map[string]any{}
			if err := json.Unmarshal([]byte(arguments), &fields); err != nil {
				return Plan{}, fmt.Errorf("not run: the arguments are not a whole JSON object (%w): %s", err, arguments)
			}
			dropNulls(fields)
			var p P
			resolved, err := shape.resolve()
			if err == nil {
				err = resolved.Validate(fields)
			}
			if err == nil {
				err = json.Unmarshal([]byte(arguments), &p)
			}
			if err != nil {
				return Plan{}, fmt.Errorf("not run: the arguments do not fit the tool: %w", err)
			}
			return plan(p)
		},
	}
}

// describe panics if P has no schema, which is a mistake in the program.
func describe[P any]() shape {
	schema, err := jsonschema.For[P](nil)
	if err != nil {
		panic(err)
	}
	for field := range reflect.TypeFor[P]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		for value := range strings.FieldsSeq(field.Tag.Get("enum")) {
			property.Enum = append(property.Enum, value)
		}
	}
	forbidNulls(schema)
	parameters, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return shape{parameters, sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })}
}

// forbidNulls simplifies each type ["null", T], which not every service takes.
func forbidNulls(s *jsonschema.Schema) {
	if len(s.Types) == 2 {
		s.Type, s.Types = s.Types[1], nil
	}
	if s.Items != nil {
		forbidNulls(s.Items)
	}
	for _, property := range s.Properties {
		forbidNulls(property)
	}
}

// dropNulls removes the parameters that a model wrote as null, meaning to leave them out.
func dropNulls(value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	case map[string]any:
		for name, field := range v {
			if dropNulls(field); field == nil {
				delete(v, name)
			}
		}
	}
}
