package responses

import (
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

type request struct {
	Model        string   `json:"model"`
	Instructions string   `json:"instructions"`
	Input        []item   `json:"input"`
	Tools        []tool   `json:"tools,omitempty"`
	MaxOutput    int      `json:"max_output_tokens,omitempty"`
	Include      []string `json:"include,omitempty"`
	CacheKey     string   `json:"prompt_cache_key"`
	Store        bool     `json:"store"`
	Stream       bool     `json:"stream"`
	Reasoning    struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
}

type tool struct {
	Type string `json:"type"`
	model.Tool
	// Strict is on unless it is sent, and allows no optional parameter.
	Strict bool `json:"strict"`
}

type item struct {
	Type      string     `json:"type"`
	Role      model.Role `json:"role,omitempty"`
	Content   []part     `json:"content,omitempty"`
	Phase     string     `json:"phase,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	// Output is a string or a list of parts.
	Output    any    `json:"output,omitempty"`
	Summary   []part `json:"summary,omitzero"`
	Encrypted string `json:"encrypted_content,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
}

func (p Provider) encode(req model.Request) request {
	out := request{Model: p.Model, Instructions: req.System, CacheKey: wire.Digest(req.System + req.Messages[0].Text), Stream: true}
	if out.Reasoning.Effort = p.Effort; !p.Unlimited {
		out.MaxOutput = req.MaxOutput
	}
	if !strings.HasPrefix(p.Model, "gpt-4") { // They do not reason, and refuse to be asked.
		out.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{Type: "function", Tool: t})
	}
	for _, m := range req.Messages {
		out.Input = append(out.Input, encodeMessage(m)...)
	}
	return out
}

func encodeMessage(m model.Message) (items []item) {
	parts := []part{{Type: "input_text", Text: m.Text}}
	for _, image := range m.Images {
		parts = append(parts, part{Type: "input_image", ImageURL: wire.DataURL(image)})
	}
	switch {
	case m.Role == model.User:
		return []item{{Type: "message", Role: m.Role, Content: parts}}
	case m.Role == model.ToolResult && len(m.Images) > 0:
		return []item{{Type: "function_call_output", CallID: wire.CallID(m.CallID), Output: parts}}
	case m.Role == model.ToolResult:
		return []item{{Type: "function_call_output", CallID: wire.CallID(m.CallID), Output: m.Text}}
	}
	for _, b := range wire.Blocks(m) {
		switch {
		case b.Kind == wire.Text && b.Text != "":
			items = append(items, item{Type: "message", Role: m.Role, Phase: b.Signature, Content: []part{{Type: "output_text", Text: b.Text}}})
		case b.Kind == wire.Call:
			items = append(items, item{Type: "function_call", CallID: wire.CallID(b.Call.ID), Name: b.Call.Name, Arguments: string(wire.Arguments(b.Call))})
		case b.Kind == wire.Thought && b.Signature != "":
			items = append(items, item{Type: "reasoning", Summary: []part{}, Encrypted: b.Signature})
		}
	}
	return items
}
