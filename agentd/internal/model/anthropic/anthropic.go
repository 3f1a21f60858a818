// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"cmp"
	"context"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// Version is the value of the header "Anthropic-Version".
const Version = "2023-06-01"

var endings = wire.Endings{Whole: "end_turn tool_use stop_sequence", Cut: "max_tokens pause_turn model_context_window_exceeded", Blocked: "refusal"}

// Provider is one model at a service whose BaseURL ends in /v1.
type Provider struct{ wire.Service }

type event struct {
	Type    string
	Index   int
	Message struct{ Usage usage }
	Usage   usage
	Block   struct{ Type, Text, Thinking, Signature, Data, ID, Name string } `json:"content_block"`
	Delta   struct {
		Type, Text, Thinking, Signature string
		Arguments                       string `json:"partial_json"`
		StopReason                      string `json:"stop_reason"`
	}
}

// usage holds totals so far. Input leaves out what was read from or written to the cache.
type usage struct {
	Input   int `json:"input_tokens"`
	Read    int `json:"cache_read_input_tokens"`
	Written int `json:"cache_creation_input_tokens"`
	Output  int `json:"output_tokens"`
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := wire.Draft{Stream: stream}
	var u usage
	err := wire.Stream(ctx, p.Service, "/messages", p.encode(req), wire.SSE, func(_ string, e *event) error {
		switch cmp.Or(e.Block.Type, e.Delta.Type, e.Type) {
		case "message_start":
			u = e.Message.Usage
		case "text", "text_delta":
			d.Add(e.Index, wire.Text, e.Block.Text+e.Delta.Text)
		case "thinking", "thinking_delta", "signature_delta":
			d.Add(e.Index, wire.Thought, e.Block.Thinking+e.Delta.Thinking).Signature += e.Block.Signature + e.Delta.Signature
		case "redacted_thinking":
			d.At(e.Index, wire.Thought).Block = wire.Block{Kind: wire.Thought, Signature: e.Block.Data, Redacted: true}
		case "tool_use":
			d.At(e.Index, wire.Call).Call = model.Call{ID: e.Block.ID, Name: e.Block.Name}
		case "input_json_delta":
			d.Add(e.Index, wire.Call, e.Delta.Arguments)
		case "message_delta":
			n := e.Usage
			u = usage{cmp.Or(n.Input, u.Input), cmp.Or(n.Read, u.Read), cmp.Or(n.Written, u.Written), cmp.Or(n.Output, u.Output)}
			d.Ending = e.Delta.StopReason
		case "message_stop":
			return wire.Done
		}
		return nil
	})
	if err != nil {
		return model.Reply{}, err
	}
	d.Usage = model.Usage{Input: u.Input + u.Read + u.Written, Cached: u.Read, Written: u.Written, Output: u.Output}
	return d.Reply(endings)
}
