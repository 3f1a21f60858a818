package crewcli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/scaffold"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write this repository's first workflows",
		Long: `Write .ax/workflows/do.yaml and ci.yaml, for the toolchains and lock files at the top of this repository, and its
dev container's image. One that is there already is left as it is.`,
		Example: "  axcrew init\n  axcrew run ci --repo .",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			top, err := commits.Own(".").Text(cmd.Context(), "rev-parse", "--show-toplevel")
			if err != nil {
				return usagef("%w\nGo to your project's repository, or make one with `git init`", err)
			}
			project, err := scaffold.Read(os.DirFS(top))
			if err != nil {
				return usagef("%w", err)
			}
			for _, w := range []struct{ name, text string }{{"do", project.Do()}, {"ci", project.CI()}} {
				if own := findWorkflow(cmd.Context(), top, w.name); own != "" {
					cmd.PrintErrf("Left %s as it is.\n", own)
					continue
				}
				file := filepath.Join(top, workflowFolder, w.name+".yaml")
				if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
					return err
				}
				if err := os.WriteFile(file, []byte(w.text), 0o644); err != nil {
					return err
				}
				cmd.PrintErrf("Wrote %s\n", file)
			}
			for _, note := range project.Notes {
				cmd.PrintErrln(note)
			}
			_, err = fmt.Fprintln(cmd.ErrOrStderr(), "Read them and commit them. Then try:\n  axcrew run ci --repo .\n  axcrew do \"explain this repository\"")
			return err
		},
	}
}
