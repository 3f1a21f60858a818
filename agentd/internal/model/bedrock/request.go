package bedrock

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/anthropic"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

type request struct {
	System    []block   `json:"system"`
	Messages  []message `json:"messages"`
	Inference struct {
		MaxTokens int `json:"maxTokens"`
	} `json:"inferenceConfig,omitzero"`
	Tools struct {
		Tools []tool `json:"tools"`
	} `json:"toolConfig,omitzero"`
	Reasoning anthropic.Reasoning `json:"additionalModelRequestFields,omitzero"`
}

type tool struct {
	Spec struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Schema      struct {
			JSON json.RawMessage `json:"json"`
		} `json:"inputSchema"`
	} `json:"toolSpec"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content []block    `json:"content"`
}

// A block has one field set.
type block struct {
	Text  string `json:"text,omitempty"`
	Image struct {
		Format string `json:"format"`
		Source struct {
			Bytes []byte `json:"bytes"`
		} `json:"source"`
	} `json:"image,omitzero"`
	Reasoning struct {
		Signed struct {
			Text      string `json:"text"`
			Signature string `json:"signature,omitempty"`
		} `json:"reasoningText,omitzero"`
		Redacted string `json:"redactedContent,omitempty"`
	} `json:"reasoningContent,omitzero"`
	ToolUse    *toolUse        `json:"toolUse,omitempty"`
	ToolResult *toolUse        `json:"toolResult,omitempty"`
	CachePoint json.RawMessage `json:"cachePoint,omitempty"`
}

type toolUse struct {
	ID      string          `json:"toolUseId"`
	Name    string          `json:"name,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Content []block         `json:"content,omitempty"`
}

func (p Provider) encode(req model.Request) request {
	out := request{System: []block{{Text: req.System}}}
	out.Inference.MaxTokens = req.MaxOutput
	for _, t := range req.Tools {
		var next tool
		next.Spec.Name, next.Spec.Description, next.Spec.Schema.JSON = t.Name, t.Description, t.Parameters
		out.Tools.Tools = append(out.Tools.Tools, next)
	}
	wire.Alternating(req.Messages, encodeMessage, func(role model.Role, blocks []block) {
		out.Messages = append(out.Messages, message{role, blocks})
	})
	// Other models refuse these.
	if strings.Contains(p.Model, "claude") {
		out.Inference.MaxTokens = cmp.Or(req.MaxOutput, anthropic.DefaultMaxTokens)
		out.Reasoning = anthropic.Reason(p.Model, p.Effort, out.Inference.MaxTokens)
		point, last := block{CachePoint: []byte(`{"type":"default"}`)}, &out.Messages[len(out.Messages)-1]
		out.System, last.Content = append(out.System, point), append(last.Content, point)
	}
	return out
}

func encodeMessage(m model.Message) (blocks []block) {
	for _, b := range wire.Blocks(m) {
		var next block
		switch {
		case b.Kind == wire.Text:
			next.Text = b.Text
		case b.Kind == wire.Call:
			next.ToolUse = &toolUse{ID: wire.CallID(b.Call.ID), Name: b.Call.Name, Input: wire.Arguments(b.Call)}
		case b.Redacted:
			next.Reasoning.Redacted = b.Signature
		case b.Signature != "":
			next.Reasoning.Signed.Text, next.Reasoning.Signed.Signature = b.Text, b.Signature
		default:
			continue
		}
		blocks = append(blocks, next)
	}
	for _, image := range m.Images {
		var next block
		next.Image.Format, next.Image.Source.Bytes = strings.TrimPrefix(image.MediaType, "image/"), image.Data
		blocks = append(blocks, next)
	}
	if m.Role != model.ToolResult {
		return blocks
	} else if blocks == nil {
		blocks = []block{{Text: "(blank)"}}
	}
	return []block{{ToolResult: &toolUse{ID: wire.CallID(m.CallID), Content: blocks}}}
}
