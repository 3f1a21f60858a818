package devicecli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/device/outside"
)

func agentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agents",
		Short:   "List the outside agents, such as Claude Code and Codex, that this device can lend to the crew",
		Example: "  ax crew agents\n  ax crew agents enable claude",
		Args:    cobra.NoArgs,
		RunE: withRoster(func(cmd *cobra.Command, settings config.Config, roster []outside.Member, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tSTATE\tNOTE")
			for _, m := range roster {
				state, note := describe(settings, m)
				fmt.Fprintf(table, "%s\t%s\t%s\n", m.Name, state, note)
			}
			return table.Flush()
		}),
	}
	cmd.AddCommand(enableCommand(), disableCommand())
	return cmd
}

// withRoster adapts a function that works on the device's agents.
func withRoster(run func(*cobra.Command, config.Config, []outside.Member, []string) error) func(*cobra.Command, []string) error {
	return inDir(func(cmd *cobra.Command, dir string, args []string) error {
		settings, err := config.Load(filepath.Dir(dir))
		if err != nil {
			return err
		}
		roster, err := outside.Roster(settings)
		if err != nil {
			return err
		}
		return run(cmd, settings, roster, args)
	})
}

// withMember adapts a function that works on the agent that the argument names.
func withMember(run func(*cobra.Command, config.Config, outside.Member) error) func(*cobra.Command, []string) error {
	return withRoster(func(cmd *cobra.Command, settings config.Config, roster []outside.Member, args []string) error {
		var names []string
		for _, m := range roster {
			if names = append(names, m.Name); m.Name == args[0] {
				return run(cmd, settings, m)
			}
		}
		return badInput{fmt.Errorf("there is no agent %q; name one of %s, or add it to %s", args[0], strings.Join(names, ", "), settings.Path())}
	})
}

func installed(m outside.Member) bool {
	_, err := exec.LookPath(m.Command[0])
	return err == nil
}

func howToInstall(m outside.Member) string {
	if m.Install() == "" {
		return "put " + m.Command[0] + " on your PATH"
	}
	return "install it with: " + m.Install()
}

func describe(settings config.Config, m outside.Member) (state, note string) {
	switch _, err := m.Grant(settings); {
	case !installed(m) && m.Enabled:
		return "enabled", "only for an image that has it; " + howToInstall(m)
	case !installed(m):
		return "missing", howToInstall(m)
	case !m.Enabled:
		return "found", "lend it with: ax crew agents enable " + m.Name
	case err != nil:
		return "enabled", err.Error()
	}
	return "enabled", credentials(settings, m)
}

// credentials says how an agent pays for its model.
func credentials(settings config.Config, m outside.Member) string {
	given := slices.Clone(m.Files)
	for _, key := range m.Keys {
		given = append(given, string(key))
	}
	var clauses []string
	if len(given) > 0 {
		clauses = append(clauses, "its sandbox gets a copy of "+strings.Join(given, ", "))
	}
	if e, _ := m.Endpoint(settings); m.Relayed {
		clauses = append(clauses, "the key for "+e.Provider+" stays outside its sandbox")
	} else {
		clauses = append(clauses, "it cannot be held to a budget")
	}
	return strings.Join(clauses, ", and ")
}

func enableCommand() *cobra.Command {
	var signIn bool
	cmd := &cobra.Command{
		Use:   "enable NAME",
		Short: "Lend an agent to the crew",
		Long: `Lend an agent to the crew. Whoever can start a run can then use it, at your cost.
It uses your API key, which stays outside its sandbox. If you have none, it gets a copy of its own sign-in.`,
		Example: "  ax crew agents enable claude\n  ax crew agents enable codex --sign-in",
		Args:    cobra.ExactArgs(1),
		RunE: withMember(func(cmd *cobra.Command, settings config.Config, m outside.Member) error {
			if !installed(m) {
				return fmt.Errorf("%s is not on your PATH; %s", m.Command[0], howToInstall(m))
			}
			m, err := chooseAccess(settings, m, signIn)
			if err != nil {
				return err
			}
			if err := outside.Choose(cmd.Context(), settings.Home, m.Name, m.Choice); err != nil {
				return err
			}
			cmd.PrintErrf("%s is lent to the crew, for tasks with `agent: %s`: %s.\n", m.Title(), m.Name, credentials(settings, m))
			if e, _ := m.Endpoint(settings); m.SignIn {
				cmd.PrintErrf("Whoever can start a run can read that sign-in. An API key would stay outside: ax auth login %s, and enable it again.\n",
					outside.MemberFor(settings, m.Name, outside.Choice{}).Provider)
			} else if m.Relayed && e.APIKeyEnv.Value() != "" {
				cmd.PrintErrf("`ax crew connect` needs %s too, unless you store the key with: ax auth login %s\n", e.APIKeyEnv, e.Provider)
			}
			cmd.PrintErrln("To try it: ax doctor")
			return nil
		}),
	}
	cmd.Flags().BoolVar(&signIn, "sign-in", false, "lend the agent's own sign-in, even if you have an API key")
	return cmd
}

// chooseAccess returns m enabled: with a key if there is one and signIn is not set, or else with its sign-in.
func chooseAccess(settings config.Config, m outside.Member, signIn bool) (outside.Member, error) {
	keyed := outside.MemberFor(settings, m.Name, outside.Choice{Enabled: true})
	_, noKey := keyed.Grant(settings)
	switch {
	case signIn && m.SignInFile() == "":
		return m, badInput{fmt.Errorf("%s has no sign-in that ax can lend", m.Title())}
	case !signIn && (noKey == nil || m.SignInFile() == ""):
		return keyed, noKey
	}
	signed := outside.MemberFor(settings, m.Name, outside.Choice{Enabled: true, SignIn: true})
	_, err := signed.Grant(settings)
	if errors.Is(err, os.ErrNotExist) {
		missing := fmt.Errorf("%s has no sign-in in ~/%s; one in a keychain cannot be lent", m.Title(), m.SignInFile())
		err = errors.Join(noKey, missing)
	}
	return signed, err
}

func disableCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "disable NAME",
		Short:   "Stop lending an agent; tasks that are running go on",
		Example: "  ax crew agents disable claude",
		Args:    cobra.ExactArgs(1),
		RunE: withMember(func(cmd *cobra.Command, settings config.Config, m outside.Member) error {
			if err := outside.Choose(cmd.Context(), settings.Home, m.Name, outside.Choice{}); err != nil {
				return err
			}
			cmd.PrintErrf("%s is no longer lent to the crew.\n", m.Title())
			return nil
		}),
	}
}
