package tool

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// otherNames has ours for the names of parameters that models have learnt from other agents' tools.
var otherNames = map[string]string{
	"file_path": "path", "filePath": "path", "file": "path", "cmd": "command", "glob": "include", "run_in_background": "background",
	"old_string": "old", "oldString": "old", "old_str": "old", "oldText": "old",
	"new_string": "new", "newString": "new", "new_str": "new", "newText": "new", "replace_all": "all", "replaceAll": "all",
}

// mend rewrites a decoded JSON value that misses its schema in a way that can mean only one thing. The rest is left for validation to refuse.
func mend(value any, s *jsonschema.Schema) any {
	if text, ok := value.(string); ok && s.Type != "string" {
		var inner any
		if json.Unmarshal([]byte(text), &inner) == nil && inner != nil {
			value = inner
		}
	}
	if _, isList := value.([]any); s.Type == "array" && !isList {
		value = []any{value}
	}
	switch v := value.(type) {
	case string:
		if word := strings.ToLower(v); slices.Contains(s.Enum, any(word)) {
			return word
		}
	case []any:
		for i := 0; i < len(v) && s.Items != nil; i++ {
			v[i] = mend(v[i], s.Items)
		}
	case map[string]any:
		return mendObject(v, s)
	}
	return value
}

func mendObject(fields map[string]any, s *jsonschema.Schema) map[string]any {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	if len(s.Properties) == 1 && len(s.Required) == 1 && len(fields) > 0 {
		if list := s.Required[0]; fields[list] == nil && s.Properties[list].Type == "array" { // One item, with no list around it.
			fields = map[string]any{list: fields}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if ours := otherNames[name]; s.Properties[name] == nil && s.Properties[ours] != nil && fields[ours] == nil {
			fields[ours] = fields[name]
			delete(fields, name)
			name = ours
		}
		if property := s.Properties[name]; property != nil {
			fields[name] = mend(fields[name], property)
		}
	}
	return fields
}
