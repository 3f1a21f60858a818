package chat

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

var endings = wire.Endings{
	Whole: "stop tool_calls function_call end_turn eos eos_token stop_sequence", Cut: "length max_tokens model_length", Blocked: "content_filter",
}

type fragment = openai.ChatCompletionChunkChoiceDeltaToolCall

// extra returns a field that is not OpenAI's own, unless it is missing or null.
func extra(fields map[string]respjson.Field, name string) json.RawMessage {
	if raw := fields[name].Raw(); raw != respjson.Omitted && raw != respjson.Null {
		return json.RawMessage(raw)
	}
	return nil
}

// words returns the content, which from Mistral's reasoning models is a list of parts of which some are text.
func words(delta *openai.ChatCompletionChunkChoiceDelta) (text string) {
	raw := delta.JSON.Content.Raw()
	if !strings.HasPrefix(raw, "[") {
		return delta.Content
	}
	var parts []openai.ChatCompletionContentPartText
	_ = json.Unmarshal([]byte(raw), &parts) // A part of another shape has no text.
	for _, p := range parts {
		text += p.Text
	}
	return text
}

type partialCall struct {
	model.Call
	arguments []byte
}

// A draft is a reply that is still arriving.
type draft struct {
	stream        func(model.Delta)
	text, thought strings.Builder
	reasoning     reasoning
	calls         []*partialCall
	byIndex       map[int64]*partialCall
	byID          map[string]*partialCall
	finish        string
	usage         *model.Usage
}

func (d *draft) take(c *openai.ChatCompletionChunk) error {
	if failure := extra(c.JSON.ExtraFields, "error"); failure != nil {
		return wire.Failed(string(failure))
	}
	d.count(&c.Usage)
	for _, choice := range c.Choices {
		if raw := extra(choice.JSON.ExtraFields, "usage"); raw != nil { // Kimi has it here.
			var u openai.CompletionUsage
			if err := u.UnmarshalJSON(raw); err != nil {
				return err
			}
			d.count(&u)
		}
		if delta := &choice.Delta; len(delta.JSON.ExtraFields) > 0 {
			var r reasoning
			if err := json.Unmarshal([]byte(delta.RawJSON()), &r); err != nil {
				return err
			}
			d.think(r)
		}
		d.add(&choice.Delta)
		d.finish = cmp.Or(choice.FinishReason, d.finish)
	}
	return nil
}

func (d *draft) count(u *openai.CompletionUsage) {
	if u.PromptTokens+u.CompletionTokens == 0 {
		return
	}
	cached, _ := strconv.Atoi(u.JSON.ExtraFields["cached_tokens"].Raw()) // Kimi's name for it
	d.usage = &model.Usage{
		Input: int(u.PromptTokens), Cached: max(int(u.PromptTokensDetails.CachedTokens), cached), Written: int(u.PromptTokensDetails.CacheWriteTokens),
		Output: int(max(u.CompletionTokens, u.TotalTokens-u.PromptTokens)), // xAI counts reasoning only in the total.
	}
}

func (d *draft) think(next reasoning) {
	thought := next.Reasoning
	if next.ReasoningContent != nil {
		thought, d.reasoning.ReasoningContent = cmp.Or(*next.ReasoningContent, thought), next.ReasoningContent
	}
	if thought != "" {
		d.thought.WriteString(thought)
		d.stream(model.Delta{Text: thought, Thought: true})
	}
	d.reasoning.ReasoningDetails = append(d.reasoning.ReasoningDetails, next.ReasoningDetails...)
}

func (d *draft) add(next *openai.ChatCompletionChunkChoiceDelta) {
	if text := words(next) + next.Refusal; text != "" {
		d.text.WriteString(text)
		d.stream(model.Delta{Text: text})
	}
	for _, f := range next.ToolCalls {
		c := d.callFor(f)
		c.ID, c.Name = cmp.Or(c.ID, f.ID), cmp.Or(c.Name, f.Function.Name)
		c.arguments = append(c.arguments, f.Function.Arguments...)
		if state := extra(f.JSON.ExtraFields, "extra_content"); state != nil {
			c.State = state
		}
		d.byIndex[f.Index] = c
	}
}

// callFor finds the call that f continues, or begins one. The index alone
// cannot tell: some services leave it out, or give every call the same.
func (d *draft) callFor(f fragment) *partialCall {
	c := d.byIndex[f.Index]
	if c != nil && f.ID != "" && c.ID != "" && f.ID != c.ID {
		if other := d.byID[f.ID]; other != nil || f.Function.Name != "" {
			c = other
		}
	}
	startsAgain := c != nil && f.Function.Name != "" && strings.HasPrefix(f.Function.Arguments, "{") && json.Valid(c.arguments)
	if c == nil || startsAgain || (f.Function.Name != "" && c.Name != "" && f.Function.Name != c.Name) {
		c = &partialCall{}
		d.calls, d.byID[f.ID] = append(d.calls, c), c
	}
	return c
}

func (d *draft) reply() (model.Reply, error) {
	r := model.Reply{Message: model.Message{Role: model.Assistant, Text: d.text.String()}, Usage: d.usage}
	var err error
	if r.Cut, err = endings.Judge(strings.ToLower(d.finish)); err != nil {
		return model.Reply{}, err
	}
	for _, c := range d.calls {
		c.Arguments = string(c.arguments)
		r.Message.Calls = append(r.Message.Calls, c.Call)
	}
	if d.reasoning.ReasoningContent != nil {
		d.reasoning.ReasoningContent = new(d.thought.String())
	} else {
		d.reasoning.Reasoning = d.thought.String()
	}
	d.reasoning.ReasoningDetails = joinDetails(d.reasoning.ReasoningDetails)
	state, err := json.Marshal(d.reasoning)
	if string(state) != "{}" {
		r.Message.State = state
	}
	return r, err
}
