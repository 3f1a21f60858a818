package outputs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/axcrew/axcrew/proto"
)

// Schemas has a JSON Schema, as text, for each output that a task declares.
type Schemas map[string]string

func (s Schemas) keys() []string { return slices.Sorted(maps.Keys(s)) }

// Check says what is wrong with outputs, if anything. It gives those that are missing their defaults, and writes JSON compactly.
func (s Schemas) Check(outputs map[string]string) error {
	var problems []string
	for _, key := range s.keys() {
		value, given := outputs[key]
		value, err := s.conform(key, value, given)
		if err != nil {
			problems = append(problems, fmt.Sprintf("the output %s %.500v", key, err))
			continue
		}
		outputs[key] = value
	}
	if len(problems) > 0 {
		return errors.New(strings.Join(problems, "; "))
	}
	return nil
}

// conform returns a value as it is stored. Its error follows the output's name.
func (s Schemas) conform(key, text string, given bool) (string, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(s[key]), &schema); err != nil {
		return "", fmt.Errorf("has a schema that cannot be read: %w", err)
	}
	resolved, err := schema.Resolve(nil)
	switch {
	case err != nil:
		return "", fmt.Errorf("has a schema that cannot be read: %w", err)
	case !given && schema.Default != nil:
		return proto.JSONAsText(schema.Default), nil
	case !given:
		return "", errors.New("is not set")
	case !proto.OutputIsJSON(s[key]) && resolved.Validate(text) == nil:
		return text, nil
	}
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		value = text
	}
	if err := resolved.Validate(value); err != nil {
		return "", fmt.Errorf("does not fit its schema: %s", strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return proto.JSONAsText(json.RawMessage(text)), nil
}

// Brief tells an agent what it must give. hasTool is whether it has [Schemas.Tool].
func (s Schemas) Brief(hasTool bool) string {
	if len(s) == 0 {
		return ""
	}
	how := "with the tool " + toolName
	if !hasTool {
		how = "by appending a line `name=value` for each to the file that $AX_OUTPUT names. Write text as it is, and anything else as JSON on one line"
	}
	lines := []string{"\n\nBefore you answer, set these outputs, " + how + ". Each has its JSON Schema:"}
	for _, key := range s.keys() {
		lines = append(lines, "- "+key+": "+s[key])
	}
	return strings.Join(lines, "\n")
}
