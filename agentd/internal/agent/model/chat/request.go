package chat

import (
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

type message = openai.ChatCompletionMessageParamUnion

// reasoning is this provider's [model.Message.State]. These fields are the
// imitators' own, and go back under the names that they came with.
type reasoning struct {
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
}

// signature is the field of a call that carries Gemini's thought signature.
const signature = "extra_content"

func (p Provider) encode(req model.Request) openai.ChatCompletionNewParams {
	out := openai.ChatCompletionNewParams{Model: p.Model, ReasoningEffort: openai.ReasoningEffort(req.Effort)}
	out.StreamOptions.IncludeUsage = openai.Bool(true)
	p.suitHost(&out, req)
	// OpenAI's reasoning models refuse the older name, and many other services know no other.
	switch limit := openai.Int(int64(req.MaxOutput)); {
	case req.MaxOutput == 0:
	case strings.HasPrefix(p.BaseURL, "https://api.openai.com/"):
		out.MaxCompletionTokens = limit
	default:
		out.MaxTokens = limit
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: t.Name, Description: openai.String(t.Description), Parameters: wire.Fields(t.Parameters),
		}))
	}
	out.Messages = append(make([]message, 0, len(req.Messages)+1), openai.SystemMessage(req.System))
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
		return openai.UserMessage(m.Text)
	case model.ToolResult:
		return openai.ToolMessage(m.Text, p.callID(m.CallID))
	case model.Assistant:
	}
	out := openai.AssistantMessage(m.Text)
	for _, c := range m.Calls {
		call := openai.ChatCompletionMessageFunctionToolCallParam{ID: p.callID(c.ID)}
		if call.Function.Name, call.Function.Arguments = c.Name, string(wire.Arguments(c)); c.State != nil {
			call.SetExtraFields(map[string]any{signature: c.State})
		}
		out.OfAssistant.ToolCalls = append(out.OfAssistant.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &call})
	}
	var r reasoning
	if m.State != nil {
		_ = json.Unmarshal(m.State, &r) // It fails only if the provider spoke another protocol then.
	}
	if r.ReasoningContent == nil && r.Reasoning == "" && p.wantsReasoning() {
		r.ReasoningContent = new("")
	}
	if state, err := json.Marshal(r); err == nil && string(state) != "{}" {
		out.OfAssistant.SetExtraFields(wire.Fields(state))
	}
	return out
}

func encodeImages(images []model.Image) message {
	parts := []openai.ChatCompletionContentPartUnionParam{openai.TextContentPart("The images mentioned above, in order:")}
	for _, image := range images {
		parts = append(parts, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: wire.DataURL(image)}))
	}
	return openai.UserMessage(parts)
}
