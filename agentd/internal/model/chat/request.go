package chat

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
)

// The SDK's own types lack the fields that other services add for reasoning.

type request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Tools         []tool    `json:"tools,omitempty"`
	MaxTokens     int       `json:"max_tokens,omitempty"`
	MaxCompletion int       `json:"max_completion_tokens,omitempty"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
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

func (p Provider) encode(req model.Request) ([]byte, error) {
	out := request{Model: p.Model, Stream: true, Messages: make([]message, 0, len(req.Messages)+1)}
	out.StreamOptions.IncludeUsage = true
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
		next, err := encodeMessage(m)
		if err != nil {
			return nil, err
		}
		out.Messages = append(out.Messages, next)
		images = append(images, m.Images...)
		if len(images) > 0 && (i+1 == len(req.Messages) || req.Messages[i+1].Role != model.ToolResult) {
			out.Messages, images = append(out.Messages, encodeImages(images)), nil
		}
	}
	return json.Marshal(out)
}

func encodeMessage(m model.Message) (message, error) {
	out := message{Role: m.Role, Content: m.Text, ToolCallID: m.CallID}
	for _, c := range m.Calls {
		// Some services parse old arguments, and would refuse the session for ever.
		if !strings.HasPrefix(strings.TrimSpace(c.Arguments), "{") || !json.Valid([]byte(c.Arguments)) {
			c.Arguments = "{}"
		}
		out.ToolCalls = append(out.ToolCalls, call{c.ID, "function", function{c.Name, c.Arguments}, c.State})
	}
	if m.State != nil {
		if err := json.Unmarshal(m.State, &out.reasoning); err != nil {
			return out, fmt.Errorf("reading saved reasoning: %w", err)
		}
	}
	return out, nil
}

func encodeImages(images []model.Image) message {
	parts := []part{{Type: "text", Text: "The images mentioned above, in order:"}}
	for _, image := range images {
		p := part{Type: "image_url"}
		p.ImageURL.URL = "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, p)
	}
	return message{Role: model.User, Content: parts}
}
