package outputs

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto"
)

const toolName = "set_outputs"

// Tool lets an agent set outputs. It checks them, and has save add their lines to the AX_OUTPUT file.
func (s Schemas) Tool(save func(lines string) error) tool.Tool {
	properties := map[string]json.RawMessage{}
	for key, schema := range s {
		properties[key] = json.RawMessage(schema)
	}
	parameters, _ := json.Marshal(struct { // the gateway has read each schema as JSON
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
	}{"object", properties})
	return tool.Tool{
		Tool: model.Tool{Name: toolName, Description: "Set this task's outputs, which later tasks read. A later call replaces those that it names.", Parameters: parameters},
		Plan: func(arguments string) (tool.Plan, error) {
			lines, err := s.linesFor(arguments)
			return tool.Plan{Title: "Set outputs", Repeatable: true, Run: func(context.Context, tool.Env) (tool.Result, error) {
				return tool.Result{Text: "Set."}, save(lines)
			}}, err
		},
	}
}

func (s Schemas) linesFor(arguments string) (lines string, err error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(arguments), &given); err != nil || len(given) == 0 {
		return "", fmt.Errorf("not set: the arguments must be a JSON object with %s", strings.Join(s.keys(), ", "))
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if s[key] == "" {
			return "", fmt.Errorf("not set: there is no output %q, only %s", key, strings.Join(s.keys(), ", "))
		}
		value, err := s.conform(key, proto.JSONAsText(given[key]), true)
		if err != nil {
			return "", fmt.Errorf("not set: the output %s %w", key, err)
		}
		lines += Line(key, value)
	}
	return lines, nil
}
