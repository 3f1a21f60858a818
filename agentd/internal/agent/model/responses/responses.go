// Package responses speaks OpenAI's Responses protocol, and has the service store nothing.
package responses

import (
	"cmp"
	"context"
	"net/http"

	sdk "github.com/openai/openai-go/v3/responses"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

var endings = wire.Endings{Whole: "completed", Cut: "max_output_tokens", Blocked: "content_filter"}

// Provider is one model at one service.
type Provider struct {
	wire.Service
	// Unlimited is for a service that refuses a limit on the reply.
	Unlimited bool
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := draft{Draft: wire.Draft{Stream: stream}}
	err := p.Call(ctx, wire.Events(""), func(ctx context.Context, client *http.Client) error {
		service := sdk.NewResponseService(p.OpenAI(client)...)
		return wire.Each(service.NewStreaming(ctx, p.encode(req)).WithEventsMode(), d.take)
	})
	if err != nil {
		return model.Reply{}, err
	}
	reply, err := d.Reply(endings)
	reply.Cut = reply.Cut || (d.goesOn && len(reply.Message.Calls) == 0)
	return reply, err
}

type draft struct {
	wire.Draft
	// goesOn says that the model has only paused, so that its words are no answer yet.
	goesOn bool
}

func (d *draft) take(e *sdk.ResponseStreamEventUnion) error {
	switch index, r := int(e.OutputIndex), &e.Response; e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		d.Add(index, wire.Text, e.Delta)
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.Add(index, wire.Thought, e.Delta)
	case "response.output_item.done":
		d.finish(index, &e.Item)
	case "response.completed", "response.incomplete":
		u := r.Usage
		d.Usage = model.Usage{
			Input: int(u.InputTokens), Cached: int(u.InputTokensDetails.CachedTokens), Written: int(u.InputTokensDetails.CacheWriteTokens), Output: int(u.OutputTokens),
		}
		d.Ending = cmp.Or(r.IncompleteDetails.Reason, e.Type[len("response."):])
		d.goesOn = r.JSON.ExtraFields["end_turn"].Raw() == "false"
		return wire.Done
	case "response.failed":
		return wire.Failed(r.Error.RawJSON())
	case "error":
		return wire.Failed(e.RawJSON())
	}
	return nil
}

func (d *draft) finish(index int, item *sdk.ResponseOutputItemUnion) {
	switch item.Type {
	case "function_call":
		d.At(index, wire.Call).Call = model.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments.OfString}
	case "reasoning":
		d.At(index, wire.Thought).Signature = item.EncryptedContent
	case "message":
		d.At(index, wire.Text).Signature = string(item.Phase)
	}
}
