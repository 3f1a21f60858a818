// Package agentcli holds the commands of ax that work with the agent on this machine.
package agentcli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/delaygc"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

// Commands returns the commands, for the root of ax.
func Commands() []*cobra.Command {
	return []*cobra.Command{runCommand(), acpCommand(), sessionsCommand(), goalCommand(), trustCommand(), modelsCommand(), authCommand(), mcpCommand(), memoryCommand(), skillsCommand()}
}

type badInput struct{ error }

func (badInput) ExitCode() int { return 2 }

func badInputf(format string, args ...any) error { return badInput{fmt.Errorf(format, args...)} }

// A place is where a command is run: by which user, in which folder.
type place struct {
	config config.Config
	// dir is the current folder, free of links.
	dir string
}

// here adapts a command that needs the user's settings.
func here(run func(cmd *cobra.Command, p place, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		delaygc.SaveMemory()
		var p place
		home, err := config.Home()
		if err != nil {
			return err
		}
		if p.config, err = config.Load(home); err != nil {
			return err
		}
		if p.dir, err = os.Getwd(); err != nil {
			return err
		}
		if p.dir, err = filepath.EvalSymlinks(p.dir); err != nil {
			return err
		}
		return run(cmd, p, args)
	}
}
