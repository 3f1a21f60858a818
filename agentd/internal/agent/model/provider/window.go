package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// A listing is what a service says of its models, under "data" or, for Ollama, "models".
type listing struct{ Data, Models []listed }

// A listed model has its window under one of many names.
type listed struct {
	ID, Name      string
	ContextLength int `json:"context_length"`
	ContextWindow int `json:"context_window"`
	MaxModelLen   int `json:"max_model_len"`
	Loaded        int `json:"loaded_context_length"`
	Meta          struct {
		Context int `json:"n_ctx"`
	}
}

func (l listing) window(name string) int {
	for _, m := range slices.Concat(l.Data, l.Models) {
		// A server that has one model answers to any name with it.
		asked := strings.EqualFold(strings.TrimSuffix(cmp.Or(m.ID, m.Name), ":latest"), strings.TrimSuffix(name, ":latest")) || len(l.Data) == 1
		if size := cmp.Or(m.Loaded, m.Meta.Context, m.MaxModelLen, m.ContextLength, m.ContextWindow); asked && size > 0 {
			return size
		}
	}
	return 0
}

// window asks a service how many tokens it gives a model. It fails only if the service cannot be reached.
func window(ctx context.Context, s wire.Service) (int, error) {
	var models listing
	err := s.Get(ctx, "/models", &models)
	if e, ok := errors.AsType[*model.Error](err); ok && e.Failure == model.Unreachable {
		return 0, err
	}
	if size := models.window(s.Model); size > 0 || err != nil {
		return size, nil
	}
	s.BaseURL, _ = s.Root()
	if size := ollamaWindow(ctx, s); size > 0 {
		return size, nil
	}
	return studioWindow(ctx, s), nil
}

// ollamaWindow loads the model, since Ollama chooses a window only then. It cuts a longer prompt in silence.
func ollamaWindow(ctx context.Context, s wire.Service) int {
	var loaded listing
	if s.Get(ctx, "/api/ps", &loaded) != nil || loaded.Models == nil {
		return 0
	}
	load := struct {
		Model string `json:"model"`
	}{s.Model}
	if s.Post(ctx, "/api/generate", load, &struct{}{}) != nil || s.Get(ctx, "/api/ps", &loaded) != nil {
		return 0
	}
	return loaded.window(s.Model)
}

// studioWindow asks LM Studio, which knows once the model is loaded.
func studioWindow(ctx context.Context, s wire.Service) int {
	var models listing
	_ = s.Get(ctx, "/api/v0/models", &models) // Any other service lists none there.
	return models.window(s.Model)
}
