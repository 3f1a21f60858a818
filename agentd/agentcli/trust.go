package agentcli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
)

func trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Trust this project's settings as they now are",
		Long: `Trust this project's .ax/config.yaml and .mcp.json as they now are. Until then, and
again once they change, they can only tighten your own settings. Read them first: trusted
settings can start programs, allow commands, and choose where your code and keys are sent.`,
		Example: "  ax trust\n  ax trust --revoke",
		Args:    cobra.NoArgs,
		RunE: here(func(cmd *cobra.Command, p place, _ []string) error {
			projects, err := harness.ProjectSettings(p.config, p.dir)
			if err != nil {
				return err
			} else if len(projects) == 0 {
				return errors.New("this project has no " + config.ProjectFile + " and no " + config.MCPFile)
			}
			done, do := "Trusted", p.config.Trust
			if revoke {
				done, do = "No longer trusting", p.config.Distrust
			}
			for _, project := range projects {
				if err := do(project); err != nil {
					return err
				}
				cmd.PrintErrln(done, project.Path())
				for _, remark := range project.Remarks {
					notices(cmd)(remark)
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting them")
	return cmd
}
