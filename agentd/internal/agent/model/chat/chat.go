// Package chat speaks Chat Completions, as OpenAI and its many imitators serve it.
package chat

import (
	"context"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// Provider is one model at one service.
type Provider struct {
	wire.Service
	// Name is the provider's. A few have ways of their own.
	Name string
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := draft{stream: stream, byIndex: map[int64]*partialCall{}, byID: map[string]*partialCall{}}
	err := p.Call(ctx, wire.Events(""), func(ctx context.Context, client *http.Client) error {
		service := openai.NewChatCompletionService(p.OpenAI(client)...)
		params := param.Override[openai.ChatCompletionNewParams](p.encode(req))
		// In any other mode, it takes "error": null for a failure.
		return wire.Each(service.NewStreaming(ctx, params).WithEventsMode(), d.take)
	})
	if err != nil {
		return model.Reply{}, err
	}
	return d.reply()
}
