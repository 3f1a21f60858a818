package chat

import (
	"encoding/json"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

type request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Tools         []tool    `json:"tools,omitempty"`
	MaxTokens     int       `json:"max_tokens,omitempty"`
	MaxCompletion int       `json:"max_completion_tokens,omitempty"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Effort string          `json:"reasoning_effort,omitempty"`
	Cache  json.RawMessage `json:"cache_control,omitempty"`
}

type tool struct {
	Type     string     `json:"type"`
	Function model.Tool `json:"function"`
}

type message struct {
	Role model.Role `json:"role"`
	// Content is a string or a list of parts.
	Content    any    `json:"content"`
	ToolCalls  []call `json:"tool_calls,omitempty"`
	ToolCallID string `json:"tool_call_id,omitempty"`
	reasoning
}

// reasoning is this provider's [model.Message.State]. It goes back under the names that it came with.
type reasoning struct {
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
}

type call struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
	// Extra carries Gemini's thought signature.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

func (p Provider) encode(req model.Request) request {
	out := request{Model: p.Model, Effort: p.Effort, Stream: true, Messages: make([]message, 0, len(req.Messages)+1)}
	out.StreamOptions.IncludeUsage = p.Name != "mistral" // It reports usage unasked, and refuses fields that it does not know.
	if p.Name == "openrouter" && strings.HasPrefix(p.Model, "anthropic/") {
		out.Cache = []byte(`{"type":"ephemeral"}`) // Other models cache unasked.
	}
	// OpenAI's reasoning models refuse the older name, and many other services know no other.
	if strings.HasPrefix(p.BaseURL, "https://api.openai.com/") {
		out.MaxCompletion = req.MaxOutput
	} else {
		out.MaxTokens = req.MaxOutput
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{"function", t})
	}
	out.Messages = append(out.Messages, message{Role: "system", Content: req.System})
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

// mistral reports whether the model is Mistral's, whose rules for a conversation hold wherever it is served.
func (p Provider) mistral() bool {
	return p.Name == "mistral" || strings.Contains(strings.ToLower(p.Model), "stral")
}

// follow adds a message. Mistral refuses the user's straight after a tool's result, as an image, steering or a cancelled round has it.
func (p Provider) follow(messages []message, next message) []message {
	if next.Role == model.User && messages[len(messages)-1].Role == model.ToolResult && p.mistral() {
		messages = append(messages, message{Role: model.Assistant, Content: "I have the results."})
	}
	return append(messages, next)
}

func (p Provider) encodeMessage(m model.Message) message {
	id := func(id string) string {
		if id != "" && (len(id) != 9 || strings.ContainsAny(id, "_-.:")) && p.mistral() { // It takes nine letters and digits.
			return wire.Digest(id)
		}
		return id
	}
	out := message{Role: m.Role, Content: m.Text, ToolCallID: id(m.CallID)}
	for _, c := range m.Calls {
		out.ToolCalls = append(out.ToolCalls, call{id(c.ID), "function", function{c.Name, string(wire.Arguments(c))}, c.State})
	}
	if m.State != nil {
		_ = json.Unmarshal(m.State, &out.reasoning) // It fails only if the provider spoke another protocol then.
	}
	if p.Name == "deepseek" && m.Role == model.Assistant && out.ReasoningContent == nil {
		out.ReasoningContent = new("") // Its thinking models want the field on every reply, another model's too.
	}
	return out
}

func encodeImages(images []model.Image) message {
	parts := []part{{Type: "text", Text: "The images mentioned above, in order:"}}
	for _, image := range images {
		p := part{Type: "image_url"}
		p.ImageURL.URL = wire.DataURL(image)
		parts = append(parts, p)
	}
	return message{Role: model.User, Content: parts}
}
