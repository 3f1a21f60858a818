package agentcli

import (
	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/skill"
)

func skillsCommand() *cobra.Command {
	var asJSON bool
	list := here(func(cmd *cobra.Command, p place, _ []string) error {
		skills, err := harness.Skills(p.config, p.dir, notices(cmd))
		if err != nil {
			return err
		}
		return tableOrJSON(cmd, asJSON, skills, "SKILL\tSCOPE\tSTATUS\tDESCRIPTION", func(s skill.Skill) []string {
			status := "enabled"
			if s.Disabled {
				status = "disabled"
			}
			return []string{s.Name, s.Scope, status, s.Description}
		})
	})
	cmd := &cobra.Command{Use: "skills", Example: "  ax skills list", Short: "List the skills that apply in this folder", Args: cobra.NoArgs, RunE: list}
	cmd.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(&cobra.Command{Use: "list", Example: cmd.Example, Short: cmd.Short, Args: cobra.NoArgs, RunE: list})
	return cmd
}
