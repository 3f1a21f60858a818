package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// DefaultMaxTokens is for a request that sets no limit, since the protocol needs one.
const DefaultMaxTokens = 16384

type request struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	System    []block   `json:"system,omitempty"`
	Messages  []message `json:"messages"`
	Tools     []tool    `json:"tools,omitempty"`
	Stream    bool      `json:"stream"`
	Reasoning
}

// Reasoning is the part of a request that sets how hard Claude thinks.
type Reasoning struct {
	Thinking struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens,omitempty"`
	} `json:"thinking,omitzero"`
	Output struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
}

// Reason expresses an effort for a model. Those before 4.6 take a budget of tokens instead.
func Reason(name, effort string, maxTokens int) (r Reasoning) {
	older := slices.ContainsFunc([]string{"claude-3", "-4-0", "-4-1", "-4-5", "-4-2025"}, func(part string) bool { return strings.Contains(name, part) })
	switch budget := min(wire.Budget(effort), maxTokens/2); {
	case effort == "":
	case !older:
		r.Thinking.Type, r.Output.Effort = "adaptive", strings.Replace(effort, "minimal", "low", 1)
	case budget >= 1024:
		r.Thinking.Type, r.Thinking.Budget = "enabled", budget
	}
	return r
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content []block    `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	CallID    string          `json:"tool_use_id,omitempty"`
	Content   []block         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Source    source          `json:"source,omitzero"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (p Provider) encode(req model.Request) request {
	cached := []byte(`{"type":"ephemeral"}`)
	out := request{Model: p.Model, MaxTokens: cmp.Or(req.MaxOutput, DefaultMaxTokens), Stream: true}
	out.Reasoning = Reason(p.Model, p.Effort, out.MaxTokens)
	out.System = []block{{Type: "text", Text: req.System, Cache: cached}}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{t.Name, t.Description, t.Parameters})
	}
	wire.Alternating(req.Messages, encodeMessage, func(role model.Role, blocks []block) {
		out.Messages = append(out.Messages, message{role, blocks})
	})
	// The cache is written at the end, and read where the request before this one ended.
	for i := len(out.Messages) - 1; i >= max(len(out.Messages)-3, 0); i -= 2 {
		if blocks := out.Messages[i].Content; len(blocks) > 0 {
			blocks[len(blocks)-1].Cache = cached
		}
	}
	return out
}

func encodeMessage(m model.Message) (blocks []block) {
	for _, b := range wire.Blocks(m) {
		switch {
		case b.Kind == wire.Text:
			blocks = append(blocks, block{Type: "text", Text: b.Text})
		case b.Kind == wire.Call:
			blocks = append(blocks, block{Type: "tool_use", ID: wire.CallID(b.Call.ID), Name: b.Call.Name, Input: wire.Arguments(b.Call)})
		case b.Redacted:
			blocks = append(blocks, block{Type: "redacted_thinking", Data: b.Signature})
		case b.Signature != "":
			blocks = append(blocks, block{Type: "thinking", Thinking: &b.Text, Signature: b.Signature})
		}
	}
	for _, image := range m.Images {
		blocks = append(blocks, block{Type: "image", Source: source{"base64", image.MediaType, image.Data}})
	}
	if m.Role == model.ToolResult {
		return []block{{Type: "tool_result", CallID: wire.CallID(m.CallID), Content: blocks, IsError: m.Failed}}
	}
	return blocks
}
