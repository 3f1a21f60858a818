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
	out := openai.ChatCompletionNewParams{Model: p.Model, ReasoningEffort: openai.ReasoningEffort(p.Effort)}
	if p.Name != "mistral" { // It reports usage unasked, and refuses fields that it does not know.
		out.StreamOptions.IncludeUsage = openai.Bool(true)
	}
	// These two cache Claude's prompts only if asked.
	if p.Name == "openrouter" && strings.HasPrefix(p.Model, "anthropic/") {
		out.SetExtraFields(wire.Fields([]byte(`{"cache_control":{"type":"ephemeral"}}`)))
	} else if p.Name == "vercel" {
		out.SetExtraFields(wire.Fields([]byte(`{"providerOptions":{"gateway":{"caching":"auto"}}}`)))
	}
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

// mistral reports whether the model is Mistral's, whose rules for a conversation hold wherever it is served.
func (p Provider) mistral() bool {
	return p.Name == "mistral" || strings.Contains(strings.ToLower(p.Model), "stral")
}

// follow adds a message. Mistral refuses the user's straight after a tool's result, as an image, steering or a cancelled round has it.
func (p Provider) follow(messages []message, next message) []message {
	if next.OfUser != nil && messages[len(messages)-1].OfTool != nil && p.mistral() {
		messages = append(messages, openai.AssistantMessage("I have the results."))
	}
	return append(messages, next)
}

func (p Provider) callID(id string) string {
	if id != "" && (len(id) != 9 || strings.ContainsAny(id, "_-.:")) && p.mistral() { // It takes nine letters and digits.
		return wire.Digest(id)
	}
	return id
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
	if p.Name == "deepseek" && r.ReasoningContent == nil {
		r.ReasoningContent = new("") // Its thinking models want the field on every reply, another model's too.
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
