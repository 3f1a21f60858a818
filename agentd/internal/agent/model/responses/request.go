package responses

import (
	"strings"

	"github.com/openai/openai-go/v3/packages/param"
	sdk "github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

type item = sdk.ResponseInputItemUnionParam

func (p Provider) encode(req model.Request) sdk.ResponseNewParams {
	out := sdk.ResponseNewParams{
		Model: p.Model, Instructions: param.NewOpt(req.System), Store: param.NewOpt(false),
		PromptCacheKey: param.NewOpt(wire.CacheKey(req)),
		// No summary of it is asked for: OpenAI refuses that to an organisation that it has not verified.
		Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffort(req.Effort)},
	}
	if req.MaxOutput > 0 && !p.Unlimited {
		out.MaxOutputTokens = param.NewOpt(int64(req.MaxOutput))
	}
	if !strings.HasPrefix(p.Model, "gpt-4") { // They do not reason, and refuse to be asked.
		out.Include = []sdk.ResponseIncludable{sdk.ResponseIncludableReasoningEncryptedContent}
	}
	for _, t := range req.Tools {
		// Strict is on unless it is sent, and allows no optional parameter.
		out.Tools = append(out.Tools, sdk.ToolUnionParam{OfFunction: &sdk.FunctionToolParam{
			Name: t.Name, Description: param.NewOpt(t.Description), Parameters: wire.Fields(t.Parameters), Strict: param.NewOpt(false),
		}})
	}
	items := &out.Input.OfInputItemList
	for _, m := range req.Messages {
		switch m.Role {
		case model.User:
			*items = append(*items, encodePrompt(m))
		case model.ToolResult:
			*items = append(*items, encodeResult(m))
		case model.Assistant:
			*items = append(*items, encodeReply(m)...)
		}
	}
	return out
}

func encodePrompt(m model.Message) item {
	parts := sdk.ResponseInputMessageContentListParam{sdk.ResponseInputContentParamOfInputText(m.Text)}
	for _, image := range m.Images {
		parts = append(parts, sdk.ResponseInputContentUnionParam{OfInputImage: &sdk.ResponseInputImageParam{
			ImageURL: param.NewOpt(wire.DataURL(image)), Detail: sdk.ResponseInputImageDetailAuto,
		}})
	}
	return item{OfInputMessage: &sdk.ResponseInputItemMessageParam{Type: "message", Role: string(m.Role), Content: parts}}
}

func encodeResult(m model.Message) item {
	result := sdk.ResponseInputItemFunctionCallOutputParam{CallID: param.NewOpt(wire.CallID(m.CallID))}
	if len(m.Images) == 0 {
		result.Output.OfString = param.NewOpt(m.Text)
		return item{OfFunctionCallOutput: &result}
	}
	parts := sdk.ResponseFunctionCallOutputItemListParam{{OfInputText: &sdk.ResponseInputTextContentParam{Text: m.Text}}}
	for _, image := range m.Images {
		parts = append(parts, sdk.ResponseFunctionCallOutputItemUnionParam{OfInputImage: &sdk.ResponseInputImageContentParam{ImageURL: param.NewOpt(wire.DataURL(image))}})
	}
	result.Output.OfResponseFunctionCallOutputItemArray = parts
	return item{OfFunctionCallOutput: &result}
}

func encodeReply(m model.Message) (items []item) {
	for _, b := range wire.Blocks(m) {
		switch {
		case b.Kind == wire.Text && b.Text != "":
			items = append(items, item{OfOutputMessage: &sdk.ResponseOutputMessageParam{
				Phase:   sdk.ResponseOutputMessagePhase(b.Signature),
				Content: []sdk.ResponseOutputMessageContentUnionParam{{OfOutputText: &sdk.ResponseOutputTextParam{Text: b.Text}}},
			}})
		case b.Kind == wire.Call:
			items = append(items, sdk.ResponseInputItemParamOfFunctionCall(string(wire.Arguments(b.Call)), wire.CallID(b.Call.ID), b.Call.Name))
		case b.Kind == wire.Thought && b.Signature != "":
			thought := sdk.ResponseReasoningItemParam{Summary: []sdk.ResponseReasoningItemSummaryParam{}, EncryptedContent: param.NewOpt(b.Signature)}
			thought.SetExtraFields(map[string]any{"id": param.Omit}) // The service stored nothing that an ID could name.
			items = append(items, item{OfReasoning: &thought})
		}
	}
	return items
}
