package radius

import (
	"encoding/json"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

type request struct {
	Model   string `json:"model"`
	Context struct {
		Messages []message `json:"messages"`
	} `json:"context"`
	Options struct {
		MaxTokens int    `json:"maxTokens,omitempty"`
		Reasoning string `json:"reasoning,omitempty"`
	} `json:"options"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string or a list of parts.
	Content   any          `json:"content"`
	Timestamp int          `json:"timestamp"`
	Tools     []model.Tool `json:"toolsAdded,omitempty"`
	*author
	*result
}

type author struct {
	API        string `json:"api"`
	Provider   string `json:"provider"`
	Model      string `json:"model"`
	StopReason string `json:"stopReason"`
	Usage      usage  `json:"usage"`
}

type result struct {
	CallID  string `json:"toolCallId"`
	Tool    string `json:"toolName"`
	IsError bool   `json:"isError"`
}

type usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
}

type part struct {
	Type              string          `json:"type"`
	Text              *string         `json:"text,omitempty"`
	TextSignature     string          `json:"textSignature,omitempty"`
	Thinking          *string         `json:"thinking,omitempty"`
	ThinkingSignature string          `json:"thinkingSignature,omitempty"`
	Redacted          bool            `json:"redacted,omitempty"`
	ID                string          `json:"id,omitempty"`
	Name              string          `json:"name,omitempty"`
	Arguments         json.RawMessage `json:"arguments,omitempty"`
	CallSignature     string          `json:"thoughtSignature,omitempty"`
	MIMEType          string          `json:"mimeType,omitempty"`
	Data              []byte          `json:"data,omitempty"`
}

func (p *Provider) encode(req model.Request) request {
	out := request{Model: p.Model}
	out.Options.MaxTokens, out.Options.Reasoning = req.MaxOutput, req.Effort
	out.Context.Messages = []message{{Role: "system", Content: req.System, Tools: req.Tools}}
	tools := map[string]string{}
	for _, m := range req.Messages {
		next := message{Role: string(m.Role), Content: encodeParts(m)}
		switch m.Role {
		case model.Assistant:
			next.author = &author{API: "pi-messages", Provider: "radius", Model: p.Model, StopReason: "stop"}
			for _, c := range m.Calls {
				tools[c.ID], next.StopReason = c.Name, "toolUse"
			}
		case model.ToolResult:
			next.Role, next.result = "toolResult", &result{m.CallID, tools[m.CallID], m.Failed}
		case model.User:
		}
		out.Context.Messages = append(out.Context.Messages, next)
	}
	return out
}

func encodeParts(m model.Message) []part {
	parts := []part{}
	for _, b := range wire.Blocks(m) {
		switch b.Kind {
		case wire.Text:
			parts = append(parts, part{Type: "text", Text: &b.Text, TextSignature: b.Signature})
		case wire.Thought:
			parts = append(parts, part{Type: "thinking", Thinking: &b.Text, ThinkingSignature: b.Signature, Redacted: b.Redacted})
		case wire.Call:
			parts = append(parts, part{Type: "toolCall", ID: b.Call.ID, Name: b.Call.Name, Arguments: wire.Arguments(b.Call), CallSignature: b.Signature})
		}
	}
	for _, image := range m.Images {
		parts = append(parts, part{Type: "image", MIMEType: image.MediaType, Data: image.Data})
	}
	return parts
}
