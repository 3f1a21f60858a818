package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxSchemaNodes = 5000

// An object is part of a JSON Schema, of any draft and with any extensions.
type object = map[string]any

// adapt rewrites a tool's schema in the subset that every provider takes: an
// object at the top, no references, and items for each array. One that a
// provider refused would fail every request. The result may accept more than
// the original; the server has the last word.
func adapt(schema any) (json.RawMessage, error) {
	root, _ := schema.(object)
	a := adapter{root: root}
	top := a.simplify(root, nil)
	if a.nodes > maxSchemaNodes {
		return nil, errors.New("its schema is too large")
	}
	if kind, ok := top["type"].(string); ok && kind != "object" {
		return nil, errors.New("its parameters are not an object")
	}
	properties := object{}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := top[keyword].([]any)
		for _, branch := range branches {
			more, _ := branch.(object)["properties"].(object)
			for name, p := range more {
				if other, clash := properties[name]; clash {
					p = object{"anyOf": []any{other, p}}
				}
				properties[name] = p
			}
		}
		delete(top, keyword)
	}
	own, _ := top["properties"].(object)
	maps.Copy(properties, own)
	top["type"], top["properties"] = "object", properties
	delete(top, "enum")
	return json.Marshal(top)
}

type adapter struct {
	root  object
	nodes int
}

// simplify returns a copy of schema. A reference that leads back into one of within becomes "anything".
func (a *adapter) simplify(schema any, within []string) object {
	in, _ := schema.(object)
	out := object{}
	if a.nodes++; a.nodes > maxSchemaNodes {
		return out
	}
	if ref, ok := in["$ref"].(string); ok && !slices.Contains(within, ref) {
		out = a.simplify(a.resolve(ref), append(slices.Clip(within), ref))
	}
	for keyword, value := range in {
		switch keyword {
		case "properties":
			given, _ := value.(object)
			properties := object{}
			for name, p := range given {
				properties[name] = a.simplify(p, within)
			}
			out[keyword] = properties
		case "allOf", "anyOf", "oneOf":
			given, _ := value.([]any)
			for i, branch := range given {
				if i == 0 {
					out[keyword] = make([]any, len(given))
				}
				out[keyword].([]any)[i] = a.simplify(branch, within)
			}
		case "items", "additionalProperties":
			if out[keyword] = value; keyword == "items" || value != false {
				out[keyword] = a.simplify(value, within)
			}
		case "required", "enum":
			if list, _ := value.([]any); len(list) > 0 {
				out[keyword] = list
			}
		case "type", "description", "const", "default", "format", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
			out[keyword] = value
		}
	}
	if properties, ok := out["properties"].(object); ok && out["allOf"] == nil { // Gemini refuses a required name that is not described.
		required, _ := out["required"].([]any)
		required = slices.DeleteFunc(slices.Clone(required), func(name any) bool { return properties[fmt.Sprint(name)] == nil })
		if delete(out, "required"); len(required) > 0 {
			out["required"] = required
		}
	}
	if kinds, _ := out["type"].([]any); out["items"] == nil && (out["type"] == "array" || slices.Contains(kinds, any("array"))) {
		out["items"] = object{}
	}
	return out
}

// resolve follows a pointer into the schema itself. Nothing is fetched.
func (a *adapter) resolve(ref string) any {
	var at any = a.root
	for i, step := range strings.Split(ref, "/") {
		if parent, _ := at.(object); i > 0 || step != "#" {
			at = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return at
}
