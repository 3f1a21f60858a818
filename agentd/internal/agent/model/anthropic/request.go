package anthropic

import (
	"cmp"
	"encoding/base64"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
	"github.com/axcrew/axcrew/proto/lazy"
)

// DefaultMaxTokens is for a request that sets no limit, since the protocol needs one.
const DefaultMaxTokens = 16384

type block = sdk.ContentBlockParamUnion

// Reasoning is the part of a request that sets how hard Claude thinks.
type Reasoning struct {
	Thinking sdk.ThinkingConfigParamUnion `json:"thinking,omitzero"`
	Output   sdk.OutputConfigParam        `json:"output_config,omitzero"`
}

var (
	// meantToThink matches Claude 5 and later, and the models that think, or show it, on this protocol only if asked: MiniMax's since M3, and Kimi.
	meantToThink = lazy.Regexp(`(?i)claude-[a-z]+-[5-9]|minimax-m[3-9]|kimi|^k[3-9]`)
	before46     = lazy.Regexp(`claude-(3|.*\b4[-.]([015]\b|2025))`)
)

// Reason expresses an effort for a model. Those before 4.6 take a budget of tokens instead.
// Newer ones hide their thinking, and with it their notes between calls, unless a summary is asked for.
func Reason(name, effort string, maxTokens int) (r Reasoning) {
	switch budget := min(wire.Budget(effort), maxTokens/2); {
	case effort == "" && !meantToThink().MatchString(name):
	case !before46().MatchString(name):
		r.Thinking.OfAdaptive = &sdk.ThinkingConfigAdaptiveParam{Display: sdk.ThinkingConfigAdaptiveDisplaySummarized}
		r.Output.Effort = sdk.OutputConfigEffort(strings.Replace(effort, "minimal", "low", 1))
	case budget >= 1024:
		r.Thinking = sdk.ThinkingConfigParamOfEnabled(int64(budget))
	}
	return r
}

func (p Provider) encode(req model.Request) sdk.MessageNewParams {
	limit, cached := cmp.Or(req.MaxOutput, DefaultMaxTokens), sdk.NewCacheControlEphemeralParam()
	reasoning := Reason(p.Model, req.Effort, limit)
	out := sdk.MessageNewParams{
		Model: p.Model, MaxTokens: int64(limit), Thinking: reasoning.Thinking, OutputConfig: reasoning.Output,
		System: []sdk.TextBlockParam{{Text: req.System, CacheControl: cached}},
	}
	for _, t := range req.Tools {
		tool := sdk.ToolParam{Name: t.Name, InputSchema: param.Override[sdk.ToolInputSchemaParam](t.Parameters)}
		if t.Description != "" {
			tool.Description = sdk.String(t.Description)
		}
		out.Tools = append(out.Tools, sdk.ToolUnionParam{OfTool: &tool})
	}
	var turns [][]block
	wire.Alternating(req.Messages, encodeMessage, func(role model.Role, blocks []block) {
		turn := sdk.NewUserMessage
		if role == model.Assistant {
			turn = sdk.NewAssistantMessage
		}
		out.Messages, turns = append(out.Messages, turn(blocks...)), append(turns, blocks)
	})
	// The cache is written at the end, and read where the request before this one ended.
	for i := len(turns) - 1; i >= max(len(turns)-3, 0); i -= 2 {
		if blocks := turns[i]; len(blocks) > 0 {
			if control := blocks[len(blocks)-1].GetCacheControl(); control != nil {
				*control = cached
			}
		}
	}
	return out
}

func encodeMessage(m model.Message) (blocks []block) {
	for _, b := range wire.Blocks(m) {
		switch {
		case b.Kind == wire.Text:
			blocks = append(blocks, sdk.NewTextBlock(b.Text))
		case b.Kind == wire.Call:
			blocks = append(blocks, sdk.NewToolUseBlock(wire.CallID(b.Call.ID), wire.Arguments(b.Call), b.Call.Name))
		case b.Redacted:
			blocks = append(blocks, sdk.NewRedactedThinkingBlock(b.Signature))
		case b.Signature != "":
			blocks = append(blocks, sdk.NewThinkingBlock(b.Signature, b.Text))
		}
	}
	for _, image := range m.Images {
		blocks = append(blocks, sdk.NewImageBlockBase64(image.MediaType, base64.StdEncoding.EncodeToString(image.Data)))
	}
	if m.Role != model.ToolResult {
		return blocks
	}
	result := sdk.ToolResultBlockParam{ToolUseID: wire.CallID(m.CallID)}
	if m.Failed {
		result.IsError = sdk.Bool(true)
	}
	for _, b := range blocks {
		result.Content = append(result.Content, sdk.ToolResultBlockParamContentUnion{OfText: b.OfText, OfImage: b.OfImage})
	}
	return []block{{OfToolResult: &result}}
}
