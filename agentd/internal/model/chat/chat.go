// Package chat speaks Chat Completions, as OpenAI and its many imitators serve it.
package chat

import (
	"context"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// Provider is one model at one service.
type Provider struct {
	wire.Service
	// Name is the provider's. A few have ways of their own.
	Name string
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := draft{stream: stream, byIndex: map[int]*partialCall{}, byID: map[string]*partialCall{}}
	if err := wire.Stream(ctx, p.Service, "/chat/completions", p.encode(req), wire.SSE, d.take); err != nil {
		return model.Reply{}, err
	}
	return d.reply()
}
