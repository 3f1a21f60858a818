package tool

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/axcrew/axcrew/agentd/internal/model"
)

// New makes a tool whose parameters are the fields of P. A field is required
// unless it is "omitempty"; the tags "jsonschema" and "enum" describe it.
func New[P any](name, description string, plan func(P) (Plan, error)) Tool {
	schema, parameters := describe[P]()
	resolve := sync.OnceValues(func() (*jsonschema.Resolved, error) { return schema.Resolve(nil) })
	return Tool{
		Tool: model.Tool{Name: name, Description: description, Parameters: parameters},
		Plan: func(arguments string) (Plan, error) {
			if strings.TrimSpace(arguments) == "" {
				arguments = "{}"
			}
			fields := map[string]any{}
			if err := json.Unmarshal([]byte(arguments), &fields); err != nil {
				return Plan{}, fmt.Errorf("not run: the arguments are not a whole JSON object (%w): %.200s", err, arguments)
			}
			// Models write null for a parameter that they mean to leave out.
			maps.DeleteFunc(fields, func(_ string, v any) bool { return v == nil })
			var p P
			resolved, err := resolve()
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
func describe[P any]() (*jsonschema.Schema, json.RawMessage) {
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
		if len(property.Types) == 2 { // Not every service takes ["null", T].
			property.Type, property.Types = property.Types[1], nil
		}
	}
	parameters, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return schema, parameters
}
