// Package responses speaks OpenAI's Responses protocol, and has the service store nothing.
package responses

import (
	"cmp"
	"context"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

var endings = wire.Endings{Whole: "completed", Cut: "max_output_tokens", Blocked: "content_filter"}

// Provider is one model at one service.
type Provider struct {
	wire.Service
	// Unlimited is for a service that refuses a limit on the reply.
	Unlimited bool
}

type event struct {
	Type, Delta, Message string
	Index                int `json:"output_index"`
	Item                 struct {
		Type, Name, Arguments, Phase string
		CallID                       string `json:"call_id"`
		Encrypted                    string `json:"encrypted_content"`
	}
	Response struct {
		Error      struct{ Code, Message string }
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		}
	}
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := wire.Draft{Stream: stream}
	err := wire.Stream(ctx, p.Service, "/responses", p.encode(req), wire.SSE, func(_ string, e *event) error {
		switch r := e.Response; e.Type {
		case "response.output_text.delta", "response.refusal.delta":
			d.Add(e.Index, wire.Text, e.Delta)
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			d.Add(e.Index, wire.Thought, e.Delta)
		case "response.output_item.done":
			finish(&d, e)
		case "response.completed", "response.incomplete":
			d.Usage = model.Usage{Input: r.Usage.Input, Cached: r.Usage.Details.Cached, Output: r.Usage.Output}
			d.Ending = cmp.Or(r.Incomplete.Reason, e.Type[len("response."):])
			return wire.Done
		case "response.failed", "error":
			err := wire.Failed(cmp.Or(e.Message, r.Error.Code+": "+r.Error.Message))
			if code := r.Error.Code; err.Failure == model.Transient && code != "" && code != "server_error" && code != "rate_limit_exceeded" {
				err.Failure = model.Refused
			}
			return err
		}
		return nil
	})
	if err != nil {
		return model.Reply{}, err
	}
	return d.Reply(endings)
}

func finish(d *wire.Draft, e *event) {
	switch item := e.Item; item.Type {
	case "function_call":
		d.At(e.Index, wire.Call).Call = model.Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments}
	case "reasoning":
		d.At(e.Index, wire.Thought).Signature = item.Encrypted
	case "message":
		d.At(e.Index, wire.Text).Signature = item.Phase
	}
}
