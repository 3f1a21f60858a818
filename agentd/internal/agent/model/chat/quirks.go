package chat

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// hostFields are those of a request that only some providers have.
type hostFields struct {
	PromptCacheKey  string          `json:"prompt_cache_key,omitempty"`
	CacheControl    json.RawMessage `json:"cache_control,omitempty"`
	ProviderOptions json.RawMessage `json:"providerOptions,omitempty"`
	Thinking        json.RawMessage `json:"thinking,omitempty"`
	Reasoning       struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
}

// suitHost changes the fields of a request that one provider has in a way of its own.
func (p Provider) suitHost(out *request, req model.Request) {
	switch p.Name {
	case "mistral": // It reports usage unasked, refuses fields that it does not know, and caches by a key.
		out.StreamOptions, out.PromptCacheKey = nil, wire.CacheKey(req)
	case "openrouter":
		if strings.Contains(p.Model, "anthropic/") { // It caches Claude's prompts only if asked.
			out.CacheControl = []byte(`{"type":"ephemeral"}`)
		}
		out.ReasoningEffort, out.Reasoning.Effort = "", req.Effort // This is the form that it translates for each model's host.
	case "vercel":
		out.ProviderOptions = []byte(`{"gateway":{"caching":"auto"}}`)
	case "zai": // It would drop the reasoning that is sent back.
		out.Thinking = []byte(`{"type":"enabled","clear_thinking":false}`)
	}
}

// wantsReasoning reports whether every earlier reply, another model's too, must have the field reasoning_content. Some other hosts refuse it.
func (p Provider) wantsReasoning() bool {
	return slices.Contains([]string{"deepseek", "kimi", "kimi-cn", "xiaomi"}, p.Name) ||
		p.isNamed("deepseek") || (p.Name == "fireworks" && p.isNamed("kimi"))
}

func (p Provider) isNamed(part string) bool { return strings.Contains(strings.ToLower(p.Model), part) }

// mistral reports whether the model is Mistral's, whose rules for a conversation hold wherever it is served.
func (p Provider) mistral() bool {
	return p.Name == "mistral" || p.isNamed("stral") || p.isNamed("xtral")
}

// follow adds a message. Mistral refuses the user's straight after a tool's result, as an image, steering or a cancelled round has it.
func (p Provider) follow(messages []message, next message) []message {
	if next.Role == "user" && messages[len(messages)-1].Role == "tool" && p.mistral() {
		messages = append(messages, message{Role: "assistant", Content: "I have the results."})
	}
	return append(messages, next)
}

func (p Provider) callID(id string) string {
	if id != "" && (len(id) != 9 || strings.ContainsAny(id, "_-.:")) && p.mistral() { // It takes nine letters and digits.
		return wire.Digest(id)
	}
	return id
}
