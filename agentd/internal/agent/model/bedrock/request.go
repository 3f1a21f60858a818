package bedrock

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"math"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/anthropic"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// verbatim is a document that is JSON already. The SDK's own would round large numbers, and refuse an empty key.
type verbatim struct {
	document.Interface
	text json.RawMessage
}

func (v verbatim) MarshalSmithyDocument() ([]byte, error) { return v.text, nil }

func (p Provider) encode(req model.Request) *sdk.ConverseStreamInput {
	out := &sdk.ConverseStreamInput{ModelId: &p.Model, System: []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: req.System}}}
	for _, t := range req.Tools {
		spec := types.ToolSpecification{Name: &t.Name, InputSchema: &types.ToolInputSchemaMemberJson{Value: verbatim{text: t.Parameters}}}
		if t.Description != "" {
			spec.Description = &t.Description
		}
		out.ToolConfig = cmp.Or(out.ToolConfig, &types.ToolConfiguration{})
		out.ToolConfig.Tools = append(out.ToolConfig.Tools, &types.ToolMemberToolSpec{Value: spec})
	}
	wire.Alternating(req.Messages, encodeMessage, func(role model.Role, blocks []types.ContentBlock) {
		out.Messages = append(out.Messages, types.Message{Role: types.ConversationRole(role), Content: blocks})
	})
	limit := req.MaxOutput
	if strings.Contains(p.Model, "claude") { // Other models refuse these.
		limit = cmp.Or(limit, anthropic.DefaultMaxTokens)
		if reasoning, err := json.Marshal(anthropic.Reason(p.Model, req.Effort, limit)); err == nil && string(reasoning) != "{}" {
			out.AdditionalModelRequestFields = verbatim{text: reasoning}
		}
		point, last := types.CachePointBlock{Type: types.CachePointTypeDefault}, &out.Messages[len(out.Messages)-1]
		out.System = append(out.System, &types.SystemContentBlockMemberCachePoint{Value: point})
		last.Content = append(last.Content, &types.ContentBlockMemberCachePoint{Value: point})
	}
	if limit > 0 {
		out.InferenceConfig = &types.InferenceConfiguration{MaxTokens: new(int32(min(limit, math.MaxInt32)))}
	}
	return out
}

func encodeMessage(m model.Message) (blocks []types.ContentBlock) {
	if m.Role == model.ToolResult {
		return []types.ContentBlock{encodeResult(m)}
	}
	for _, b := range wire.Blocks(m) {
		switch {
		case b.Kind == wire.Text:
			blocks = append(blocks, &types.ContentBlockMemberText{Value: b.Text})
		case b.Kind == wire.Call:
			use := types.ToolUseBlock{ToolUseId: new(wire.CallID(b.Call.ID)), Name: &b.Call.Name, Input: verbatim{text: wire.Arguments(b.Call)}}
			blocks = append(blocks, &types.ContentBlockMemberToolUse{Value: use})
		case b.Redacted:
			data, _ := base64.StdEncoding.DecodeString(b.Signature)
			blocks = append(blocks, &types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberRedactedContent{Value: data}})
		case b.Signature != "":
			thought := types.ReasoningTextBlock{Text: &b.Text, Signature: &b.Signature}
			blocks = append(blocks, &types.ContentBlockMemberReasoningContent{Value: &types.ReasoningContentBlockMemberReasoningText{Value: thought}})
		}
	}
	for _, image := range m.Images {
		blocks = append(blocks, &types.ContentBlockMemberImage{Value: encodeImage(image)})
	}
	return blocks
}

func encodeResult(m model.Message) types.ContentBlock {
	if strings.TrimSpace(m.Text) == "" {
		m.Text = "(blank)"
	}
	content := []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: m.Text}}
	for _, image := range m.Images {
		content = append(content, &types.ToolResultContentBlockMemberImage{Value: encodeImage(image)})
	}
	return &types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{ToolUseId: new(wire.CallID(m.CallID)), Content: content}}
}

func encodeImage(image model.Image) types.ImageBlock {
	return types.ImageBlock{Format: types.ImageFormat(strings.TrimPrefix(image.MediaType, "image/")), Source: &types.ImageSourceMemberBytes{Value: image.Data}}
}
