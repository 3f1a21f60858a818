// Package bedrock speaks Amazon Bedrock's ConverseStream protocol.
package bedrock

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

var endings = wire.Endings{
	Whole: "end_turn tool_use stop_sequence", Cut: "max_tokens model_context_window_exceeded", Blocked: "guardrail_intervened content_filtered",
}

// Provider is one model in one region.
type Provider struct{ wire.Service }

type event struct {
	Index int `json:"contentBlockIndex"`
	Start struct{ ToolUse *toolUse }
	Delta struct {
		Text             string
		ToolUse          *struct{ Input string }
		ReasoningContent *struct{ Text, Signature, RedactedContent string }
	}
	StopReason string
	Usage      struct{ InputTokens, CacheReadInputTokens, CacheWriteInputTokens, OutputTokens int }
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := wire.Draft{Stream: stream}
	// A model's ID or ARN has colons and slashes, and the service expects both escaped.
	err := wire.Stream(ctx, p.Service, "/model/"+url.QueryEscape(p.Model)+"/converse-stream", p.encode(req), frames, func(name string, e *event) error {
		switch u, thought := e.Usage, e.Delta.ReasoningContent; {
		case e.Start.ToolUse != nil:
			d.At(e.Index, wire.Call).Call = model.Call{ID: e.Start.ToolUse.ID, Name: e.Start.ToolUse.Name}
		case e.Delta.ToolUse != nil:
			d.Add(e.Index, wire.Call, e.Delta.ToolUse.Input)
		case thought != nil:
			b := d.Add(e.Index, wire.Thought, thought.Text)
			b.Signature, b.Redacted = b.Signature+thought.Signature+thought.RedactedContent, b.Redacted || thought.RedactedContent != ""
		case name == "contentBlockDelta":
			d.Add(e.Index, wire.Text, e.Delta.Text)
		case name == "messageStop":
			d.Ending = e.StopReason
		case name == "metadata":
			read, written := u.CacheReadInputTokens, u.CacheWriteInputTokens
			d.Usage = model.Usage{Input: u.InputTokens + read + written, Cached: read, Written: written, Output: u.OutputTokens}
		}
		return nil
	})
	if err != nil {
		return model.Reply{}, err
	}
	return d.Reply(endings)
}

func frames(res *http.Response) func() (wire.Frame, error) {
	decoder := eventstream.NewDecoder()
	return func() (wire.Frame, error) {
		m, err := decoder.Decode(res.Body, nil)
		if err != nil {
			return wire.Frame{}, err
		}
		if name := m.Headers.Get(":event-type"); name != nil {
			return wire.Frame{Name: name.String(), Data: m.Payload}, nil
		} else if text := m.Headers.Get(":error-message"); text != nil {
			m.Payload = fmt.Append(nil, text)
		}
		return wire.Frame{Name: "error", Data: m.Payload}, nil
	}
}
