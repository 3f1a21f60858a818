package chat

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

var endings = wire.Endings{
	Whole: "stop tool_calls function_call end_turn eos eos_token stop_sequence", Cut: "length max_tokens model_length", Blocked: "content_filter",
}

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
	Content   content    `json:"content"`
	Refusal   string     `json:"refusal"`
	ToolCalls []fragment `json:"tool_calls"`
	reasoning
}

// content is a string or, from Mistral's reasoning models, a list of parts of which some are text.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text content }
	err := json.Unmarshal(data, &parts)
	for _, p := range parts {
		*c += p.Text
	}
	return err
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
	stream        func(model.Delta)
	text, thought strings.Builder
	reasoning     reasoning
	calls         []*partialCall
	byIndex       map[int]*partialCall
	byID          map[string]*partialCall
	finish        string
	usage         *model.Usage
}

func (d *draft) take(_ string, c *chunk) error {
	if c.Error != nil {
		return wire.Failed(wire.ErrorText(*c.Error))
	}
	if u := c.Usage; u.Prompt+u.Completion > 0 {
		d.usage = &model.Usage{Input: u.Prompt, Cached: u.Details.Cached, Output: u.Completion}
	}
	for _, choice := range c.Choices {
		d.add(choice.Delta)
		d.finish = cmp.Or(choice.FinishReason, d.finish)
	}
	return nil
}

func (d *draft) add(next delta) {
	thought := next.Reasoning
	if next.ReasoningContent != nil {
		thought, d.reasoning.ReasoningContent = cmp.Or(*next.ReasoningContent, thought), next.ReasoningContent
	}
	if thought != "" {
		d.thought.WriteString(thought)
		d.stream(model.Delta{Text: thought, Thought: true})
	}
	d.reasoning.ReasoningDetails = append(d.reasoning.ReasoningDetails, next.ReasoningDetails...)
	if text := string(next.Content) + next.Refusal; text != "" {
		d.text.WriteString(text)
		d.stream(model.Delta{Text: text})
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
	state, err := json.Marshal(d.reasoning)
	if string(state) != "{}" {
		r.Message.State = state
	}
	return r, err
}
