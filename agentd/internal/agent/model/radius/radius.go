// Package radius speaks the Pi Messages protocol of the Radius gateway, which has no SDK for Go.
package radius

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

var endings = wire.Endings{Whole: "stop toolUse", Cut: "length"}

// Provider is one model at a gateway.
type Provider struct {
	wire.Service
	// messages is where the gateway said to send requests, once it has been asked.
	messages atomic.Pointer[string]
}

type event struct {
	Type, Delta, Reason, ErrorMessage string
	Index                             int    `json:"contentIndex"`
	Signature                         string `json:"contentSignature"`
	Redacted                          bool
	ToolCall                          part
	Usage                             usage
}

// Complete implements [model.Provider].
func (p *Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	if p.messages.Load() == nil {
		var config struct{ BaseURL string }
		if err := p.Get(ctx, "/v1/config", &config); err != nil {
			return model.Reply{}, err
		}
		p.messages.Store(&config.BaseURL)
	}
	d := wire.Draft{Stream: stream}
	err := p.post(ctx, cmp.Or(*p.messages.Load(), p.BaseURL+"/v1"), req, func(e *event) error {
		switch u, c := e.Usage, e.ToolCall; e.Type {
		case "text_delta", "text_end":
			d.Add(e.Index, wire.Text, e.Delta).Signature = e.Signature
		case "thinking_delta", "thinking_end":
			b := d.Add(e.Index, wire.Thought, e.Delta)
			b.Signature, b.Redacted = e.Signature, e.Redacted
		case "toolcall_end":
			b := d.At(e.Index, wire.Call)
			b.Call, b.Signature = model.Call{ID: c.ID, Name: c.Name, Arguments: string(c.Arguments)}, c.CallSignature
		case "done":
			d.Ending, d.Usage = e.Reason, model.Usage{Input: u.Input + u.CacheRead + u.CacheWrite, Cached: u.CacheRead, Written: u.CacheWrite, Output: u.Output}
			return wire.Done
		case "error":
			return wire.Failed(e.ErrorMessage)
		}
		return nil
	})
	if err != nil {
		return model.Reply{}, err
	}
	return d.Reply(endings)
}

func (p *Provider) post(ctx context.Context, baseURL string, req model.Request, handle func(*event) error) error {
	body, err := json.Marshal(p.encode(req))
	if err != nil {
		return err
	}
	return p.Call(ctx, wire.Events(""), func(ctx context.Context, client *http.Client) error {
		post, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(baseURL, "/")+"/messages", bytes.NewReader(body))
		if err != nil {
			return err
		}
		post.Header.Set("Content-Type", "application/json")
		res, err := client.Do(post)
		return wire.Each(ssestream.NewStream[event](ssestream.NewDecoder(res), err).WithEventsMode(), handle)
	})
}
