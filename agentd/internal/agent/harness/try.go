package harness

import (
	"context"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

// TryModel sends the default model one short request.
func TryModel(ctx context.Context, settings config.Config) error {
	m, err := Options{}.model(settings)
	if err != nil {
		return err
	}
	request := model.Request{System: "This is a test of the connection.", Messages: []model.Message{{Role: model.User, Text: "Reply with the word ok."}}, MaxOutput: m.MaxOutput}
	_, err = m.Complete(ctx, request, func(model.Delta) {})
	return err
}
