package agentcli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/provider"
)

func modelsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "models [PROVIDER]",
		Short: "List the models that are set up, or ask a provider for its own",
		Long: `List the models that are set up, the default first, without a network call.
With a PROVIDER, ask it which models it has. "ax auth" lists the providers.`,
		Example: "  ax models\n  ax models ollama",
		Args:    cobra.MaximumNArgs(1),
		RunE: here(func(cmd *cobra.Command, p place, args []string) error {
			settings, err := harness.Settings(p.config, p.dir, notices(cmd))
			if err != nil {
				return err
			}
			ids := settings.Models()
			if len(args) > 0 {
				ids, err = served(cmd, settings, args[0])
			} else if len(ids) == 0 {
				_, err = settings.Endpoint(config.Choice{})
			}
			if err != nil {
				return err
			}
			return table(cmd, ids, "MODEL\tAPI\tWINDOW\tUSD PER MILLION IN, OUT", func(id string) []string {
				provider, name, _ := strings.Cut(id, "/")
				e, _ := settings.Endpoint(config.Choice{Provider: provider, Model: name})
				window, price := strconv.Itoa(e.ContextWindow), "not known"
				if e.WindowGuessed {
					window += "?"
				}
				if e.Price.Input+e.Price.Output > 0 {
					price = fmt.Sprintf("%g, %g", e.Price.Input, e.Price.Output)
				}
				return []string{id, string(e.API), window, price}
			})
		}),
	}
}

func served(cmd *cobra.Command, settings config.Config, name string) ([]string, error) {
	e, err := settings.Endpoint(config.Choice{Provider: name, Model: "any"})
	if err != nil {
		return nil, err
	}
	ids, err := provider.List(cmd.Context(), e, credential.In(settings.Home))
	for i, id := range ids {
		ids[i] = name + "/" + id
	}
	return ids, err
}
