package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/axcrew/axcrew/agentd/internal/model"
)

// maxStream bounds a stream that never ends. Framing makes up most of a real one.
const maxStream = 256 << 20

type chunk struct {
	Choices []struct {
		Delta        delta  `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Details    struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error *json.RawMessage `json:"error"`
}

type delta struct {
	Content   string     `json:"content"`
	Refusal   string     `json:"refusal"`
	ToolCalls []fragment `json:"tool_calls"`
	reasoning
}

type fragment struct {
	Index int `json:"index"`
	call
}

type partialCall struct {
	model.Call
	arguments []byte
}

// A draft is a reply that is still arriving.
type draft struct {
	text, thought strings.Builder
	reasoning     reasoning
	calls         []*partialCall
	byIndex       map[int]*partialCall
	byID          map[string]*partialCall
	finish        string
	usage         *model.Usage
}

func assemble(events ssestream.Decoder, stream func(model.Delta)) (model.Reply, error) {
	d := draft{byIndex: map[int]*partialCall{}, byID: map[string]*partialCall{}}
	for size := 0; events.Next(); {
		event := events.Event()
		if bytes.HasPrefix(event.Data, []byte("[DONE]")) {
			break
		}
		if size += len(event.Data); size > maxStream {
			return model.Reply{}, &model.Error{Message: "the model's reply does not end"}
		}
		if len(bytes.TrimSpace(event.Data)) == 0 {
			continue
		}
		var c chunk
		err := json.Unmarshal(event.Data, &c)
		if c.Error != nil || event.Type == "error" {
			return model.Reply{}, broken("the model failed in mid-reply: %s", errorText(event.Data))
		}
		if err != nil {
			return model.Reply{}, broken("the model's stream is malformed: %v", err)
		}
		if u := c.Usage; u.Prompt+u.Completion > 0 {
			d.usage = &model.Usage{Input: u.Prompt, Cached: u.Details.Cached, Output: u.Completion}
		}
		for _, choice := range c.Choices {
			d.add(choice.Delta, stream)
			d.finish = cmp.Or(choice.FinishReason, d.finish)
		}
	}
	if err := events.Err(); err != nil && d.finish == "" {
		return model.Reply{}, broken("the model's stream broke: %v", err)
	}
	return d.reply()
}

func (d *draft) add(next delta, stream func(model.Delta)) {
	thought := next.Reasoning
	if next.ReasoningContent != nil {
		thought, d.reasoning.ReasoningContent = cmp.Or(*next.ReasoningContent, thought), next.ReasoningContent
	}
	if thought != "" {
		d.thought.WriteString(thought)
		stream(model.Delta{Text: thought, Thought: true})
	}
	d.reasoning.ReasoningDetails = append(d.reasoning.ReasoningDetails, next.ReasoningDetails...)
	if text := next.Content + next.Refusal; text != "" {
		d.text.WriteString(text)
		stream(model.Delta{Text: text})
	}
	for _, f := range next.ToolCalls {
		c := d.callFor(f)
		c.ID, c.Name = cmp.Or(c.ID, f.ID), cmp.Or(c.Name, f.Function.Name)
		c.arguments = append(c.arguments, f.Function.Arguments...)
		if f.Extra != nil && string(f.Extra) != "null" {
			c.State = f.Extra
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
	switch strings.ToLower(d.finish) {
	case "stop", "tool_calls", "function_call", "end_turn", "eos", "eos_token", "stop_sequence":
	case "length", "max_tokens", "model_length":
		r.Cut = true
	case "":
		return model.Reply{}, broken("the model's stream ended before the reply was finished")
	case "content_filter":
		return model.Reply{}, &model.Error{Message: "the provider's content filter stopped the reply"}
	default:
		return model.Reply{}, broken("the model stopped for the reason %q", d.finish)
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
	state, err := json.Marshal(d.reasoning)
	if string(state) != "{}" {
		r.Message.State = state
	}
	return r, err
}
