package relay

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/proto/lazy"
)

// hosted matches the tools that a provider runs itself: by a tool's type or, for Gemini and some gateways, by a field.
var hosted = lazy.Regexp(`(?i)^(web_?(search|fetch)|(x|browser)_search|(google|file|enterprise_?web)_?(search|maps)|url_?context|retrieval|mcp|` +
	`code_?(execution|interpreter)|image_generation|builtin_function|openrouter:|search_parameters|plugins)`)

type object = map[string]json.RawMessage

// withoutHostedTools takes those out of a request. They would reach hosts that the task may not, at a price that is not counted.
func withoutHostedTools(body []byte) []byte {
	var request object
	if json.Unmarshal(body, &request) != nil {
		return body
	}
	changed := dropHosted(request)
	changed = dropHostedTools(request) || changed
	var items []object
	_ = json.Unmarshal(request["input"], &items) // Only Responses has these, and Codex lists its tools among them.
	for _, item := range items {
		changed = dropHostedTools(item) || changed
	}
	if !changed {
		return body
	}
	if items != nil {
		request["input"], _ = json.Marshal(items)
	}
	if string(request["tools"]) == "[]" {
		delete(request, "tools")
	}
	body, _ = json.Marshal(request) // It was JSON a moment ago.
	return body
}

func dropHostedTools(holder object) (dropped bool) {
	var tools []object
	_ = json.Unmarshal(holder["tools"], &tools) // It need not have any.
	tools = slices.DeleteFunc(tools, func(tool object) bool {
		var kind string
		_ = json.Unmarshal(tool["type"], &kind) // Nor need a tool have a type.
		isHosted := hosted().MatchString(kind)
		dropped = dropHosted(tool) || isHosted || dropped
		return isHosted || len(tool) == 0
	})
	if dropped {
		holder["tools"], _ = json.Marshal(tools)
	}
	return dropped
}

func dropHosted(fields object) (dropped bool) {
	before := len(fields)
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return hosted().MatchString(name) })
	return len(fields) < before
}
