package command

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/kernel"
)

func trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Trust this project's settings as they now are",
		Long: `Trust this project's .ax/config.yaml as it now is. Until then, and again once it
changes, it can only tighten your own settings. Read it first: trusted settings can
allow commands, and choose where your code and your keys are sent.`,
		Example: "  ax trust\n  ax trust --revoke",
		Args:    cobra.NoArgs,
		RunE: here(func(cmd *cobra.Command, p place, _ []string) error {
			project, err := kernel.ProjectSettings(p.config, p.dir)
			if errors.Is(err, fs.ErrNotExist) {
				return errors.New("this project has no " + config.ProjectFile)
			} else if err != nil {
				return err
			}
			done := "Trusted"
			if revoke {
				done, err = "No longer trusting", p.config.Distrust(project.Dir)
			} else {
				err = p.config.Trust(project)
			}
			if err == nil {
				cmd.PrintErrln(done, filepath.Join(project.Dir, config.ProjectFile))
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop trusting them")
	return cmd
}
