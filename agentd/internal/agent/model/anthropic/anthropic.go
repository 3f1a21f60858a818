// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"cmp"
	"context"
	"net/http"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// Version is the value of the header "Anthropic-Version".
const Version = "2023-06-01"

var endings = wire.Endings{Whole: "end_turn tool_use stop_sequence", Cut: "max_tokens pause_turn model_context_window_exceeded", Blocked: "refusal"}

// Provider is one model at one service.
type Provider struct{ wire.Service }

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := draft{Draft: wire.Draft{Stream: stream}}
	err := p.Call(ctx, wire.Events("message"), func(ctx context.Context, client *http.Client) error {
		root, _ := p.Root()
		// Unlike the whole client, one service takes nothing from the environment.
		service := sdk.NewMessageService(option.WithBaseURL(root), option.WithHTTPClient(client), option.WithMaxRetries(0))
		return wire.Each(service.NewStreaming(ctx, p.encode(req)), d.take)
	})
	if err != nil {
		return model.Reply{}, err
	}
	d.Usage = model.Usage{Input: int(d.input + d.read + d.written), Cached: int(d.read), Written: int(d.written), Output: int(d.output)}
	return d.Reply(endings)
}

type draft struct {
	wire.Draft
	// These are totals so far. input leaves out what was read from or written to the cache.
	input, read, written, output int64
}

func (d *draft) count(input, read, written, output int64) {
	d.input, d.read, d.written, d.output = cmp.Or(input, d.input), cmp.Or(read, d.read), cmp.Or(written, d.written), cmp.Or(output, d.output)
}

func (d *draft) take(e *sdk.MessageStreamEventUnion) error {
	switch index, block, delta := int(e.Index), &e.ContentBlock, &e.Delta; cmp.Or(block.Type, delta.Type, e.Type) {
	case "message_start":
		u := &e.Message.Usage
		d.count(u.InputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens, u.OutputTokens)
	case "text", "text_delta":
		d.Add(index, wire.Text, block.Text+delta.Text)
	case "thinking", "thinking_delta", "signature_delta":
		d.Add(index, wire.Thought, block.Thinking+delta.Thinking).Signature += block.Signature + delta.Signature
	case "redacted_thinking":
		d.At(index, wire.Thought).Block = wire.Block{Kind: wire.Thought, Signature: block.Data, Redacted: true}
	case "tool_use":
		d.At(index, wire.Call).Call = model.Call{ID: block.ID, Name: block.Name}
	case "input_json_delta":
		d.Add(index, wire.Call, delta.PartialJSON)
	case "message_delta":
		u := &e.Usage
		d.count(u.InputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens, u.OutputTokens)
		d.Ending = string(delta.StopReason)
	case "message_stop":
		return wire.Done
	}
	return nil
}
