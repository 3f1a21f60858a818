package harness

import (
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/provider"
)

// model has a fallback only if it is the default: whoever names a model wants that one.
func (o Options) model(settings config.Config) (model.Model, error) {
	m, err := o.openModel(settings, o.Model)
	spare := settings.Model.Fallback
	if err != nil || spare == (config.ModelRef{}) || o.Model != (config.Choice{Effort: o.Model.Effort}) {
		return m, err
	}
	fallback, err := o.openModel(settings, config.Choice{Provider: spare.Provider, Model: spare.Name, Effort: o.Model.Effort})
	if err != nil {
		return m, fmt.Errorf("the fallback model: %w", err)
	}
	m.Fallback = &fallback
	return m, nil
}

func (o Options) openModel(settings config.Config, choice config.Choice) (model.Model, error) {
	e, err := settings.Endpoint(choice)
	if err != nil {
		return model.Model{}, err
	}
	if o.Budget.USD > 0 && e.Price == (model.Price{}) {
		return model.Model{}, fmt.Errorf("a budget in dollars needs a price for %s, which is not in the catalog; set one in %s", e, settings.Path())
	}
	m, err := provider.Open(e, credential.In(settings.Home))
	m.Provider = provider.Quota(e).Share(m.Provider)
	return m, err
}
