package relay

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/lazy"
)

// hosted matches the tools that a provider runs itself: by a tool's type or, for Gemini, by its field.
var hosted = lazy.Regexp(`(?i)^(web_?(search|fetch)|x_search|(google|file|enterprise_?web)_?(search|maps)|url_?context|mcp|code_?(execution|interpreter)|image_generation)`)

// withoutHostedTools takes those out of a request. They would reach hosts that the task may not, at a price that is not counted.
func withoutHostedTools(body []byte) []byte {
	var request map[string]json.RawMessage
	if json.Unmarshal(body, &request) != nil {
		return body
	}
	changed := dropHosted(request)
	var tools []map[string]json.RawMessage
	_ = json.Unmarshal(request["tools"], &tools) // A request need not have any.
	tools = slices.DeleteFunc(tools, func(tool map[string]json.RawMessage) bool {
		var kind string
		_ = json.Unmarshal(tool["type"], &kind) // Nor need a tool have a type.
		isHosted := hosted().MatchString(kind)
		changed = dropHosted(tool) || isHosted || changed
		return isHosted || len(tool) == 0
	})
	if !changed {
		return body
	}
	if delete(request, "tools"); len(tools) > 0 {
		request["tools"], _ = json.Marshal(tools)
	}
	body, _ = json.Marshal(request) // It was JSON a moment ago.
	return body
}

func dropHosted(fields map[string]json.RawMessage) (dropped bool) {
	before := len(fields)
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return hosted().MatchString(name) })
	return len(fields) < before
}
