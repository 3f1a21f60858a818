package chat

import (
	"encoding/json"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// request stands in for the SDK's, which lacks the imitators' fields, and takes over twice as long to encode a conversation.
type request struct {
	Model               string         `json:"model"`
	Messages            []message      `json:"messages"`
	Tools               []tool         `json:"tools,omitempty"`
	MaxTokens           int            `json:"max_tokens,omitempty"`
	MaxCompletionTokens int            `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string         `json:"reasoning_effort,omitempty"`
	StreamOptions       *streamOptions `json:"stream_options,omitempty"`
	hostFields
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type tool struct {
	Type     string     `json:"type"`
	Function model.Tool `json:"function"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string, or a []part.
	Content    any        `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID *string    `json:"tool_call_id,omitempty"`
	reasoning
}

// reasoning is this provider's [model.Message.State]. These fields are the
// imitators' own, and go back under the names that they came with.
type reasoning struct {
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

type toolCall struct {
	Type     string `json:"type"`
	ID       string `json:"id"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	// Signature is that of Gemini's thoughts.
	Signature json.RawMessage `json:"extra_content,omitempty"`
}

func (p Provider) encode(req model.Request) request {
	out := request{Model: p.Model, ReasoningEffort: req.Effort, MaxTokens: req.MaxOutput, StreamOptions: &streamOptions{IncludeUsage: true}}
	// OpenAI's reasoning models refuse the older name, and many other services know no other.
	if strings.HasPrefix(p.BaseURL, "https://api.openai.com/") {
		out.MaxTokens, out.MaxCompletionTokens = 0, req.MaxOutput
	}
	p.suitHost(&out, req)
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{"function", t})
	}
	out.Messages = append(make([]message, 0, len(req.Messages)+1), message{Role: "system", Content: req.System})
	// Only a user message can hold images, and it must not come between a round's results.
	var images []model.Image
	for i, m := range req.Messages {
		out.Messages = p.follow(out.Messages, p.encodeMessage(m))
		images = append(images, m.Images...)
		if len(images) > 0 && (i+1 == len(req.Messages) || req.Messages[i+1].Role != model.ToolResult) {
			out.Messages, images = p.follow(out.Messages, encodeImages(images)), nil
		}
	}
	return out
}

func (p Provider) encodeMessage(m model.Message) message {
	switch m.Role {
	case model.User:
		return message{Role: "user", Content: m.Text}
	case model.ToolResult:
		return message{Role: "tool", Content: m.Text, ToolCallID: new(p.callID(m.CallID))}
	case model.Assistant:
	}
	out := message{Role: "assistant", Content: m.Text}
	for _, c := range m.Calls {
		call := toolCall{Type: "function", ID: p.callID(c.ID), Signature: c.State}
		call.Function.Name, call.Function.Arguments = c.Name, string(wire.Arguments(c))
		out.ToolCalls = append(out.ToolCalls, call)
	}
	if m.State != nil {
		_ = json.Unmarshal(m.State, &out.reasoning) // It fails only if the provider spoke another protocol then.
	}
	if out.ReasoningContent == nil && out.Reasoning == "" && p.wantsReasoning() {
		out.ReasoningContent = new("")
	}
	return out
}

func encodeImages(images []model.Image) message {
	parts := []part{{Type: "text", Text: "The images mentioned above, in order:"}}
	for _, image := range images {
		shown := part{Type: "image_url"}
		shown.ImageURL.URL = wire.DataURL(image)
		parts = append(parts, shown)
	}
	return message{Role: "user", Content: parts}
}
