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
	schema     *jsonschema.Schema
	parameters json.RawMessage
	resolve    func() (*jsonschema.Resolved, error)
}

// shapes has each by its [reflect.Type], since they are slow to make, and tools are made for every agent and MCP server.
var shapes sync.Map

// New makes a tool whose parameters are the fields of P. A field is required
// unless it is "omitempty"; the tags "jsonschema" and "enum" describe it.
func New[P any](name, description string, plan func(P) (Plan, error)) Tool {
	return Tool{
		Tool: model.Tool{Name: name, Description: description, Parameters: shapeOf[P]().parameters},
		Plan: func(arguments string) (Plan, error) {
			p, err := Parse[P](arguments)
			if err != nil {
				return Plan{}, err
			}
			return plan(p)
		},
	}
}

// Parse reads a model's arguments as a tool that [New] has made does.
func Parse[P any](arguments string) (p P, err error) {
	if strings.TrimSpace(arguments) == "" {
		arguments = "{}"
	}
	fields := map[string]any{}
	if err := json.Unmarshal([]byte(arguments), &fields); err != nil {
		return p, fmt.Errorf("not run: the arguments are not a whole JSON object (%w): %s", err, arguments)
	}
	if err := shapeOf[P]().fill(&p, fields); err != nil {
		return p, fmt.Errorf("not run: the arguments do not fit the tool: %w", err)
	}
	return p, nil
}

func shapeOf[P any]() shape {
	known, ok := shapes.Load(reflect.TypeFor[P]())
	if !ok {
		known, _ = shapes.LoadOrStore(reflect.TypeFor[P](), describe[P]())
	}
	return known.(shape)
}

// fill sets the parameters at target from a model's arguments, if they fit once mended.
func (s shape) fill(target any, fields map[string]any) error {
	resolved, err := s.resolve()
	if err != nil {
		return err
	}
	fields = mendObject(fields, s.schema)
	if err := resolved.Validate(fields); err != nil {
		return err
	}
	mended, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(mended, target)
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
	return shape{schema, parameters, sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })}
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
