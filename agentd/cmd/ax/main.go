// Command ax is a coding agent, and a device in a crew.
package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/command"
	"github.com/axcrew/axcrew/agentd/devicecmd"
	_ "github.com/axcrew/axcrew/agentd/internal/startup"
	"github.com/axcrew/axcrew/crewd/control"
	"github.com/axcrew/axcrew/proto"
)

// shared names the commands of axcrew that ax has too.
var shared = []string{"apply", "get", "describe", "watch", "delete", "suspend", "resume", "ssh"}

func main() {
	root := &cobra.Command{
		Use:     "ax",
		Short:   "A coding agent, on its own or as a device in a crew",
		Version: proto.Release(),
		Example: `  ax    # the terminal UI
  ax run "find the failing test and fix it"`,
	}
	command.Chat(root)
	root.AddCommand(command.Commands()...)
	root.AddCommand(devicecmd.Commands()...)
	for _, cmd := range control.Commands(control.Options{}) {
		if slices.Contains(shared, cmd.Name()) {
			cmd.Example = strings.ReplaceAll(cmd.Example, "axcrew ", "ax ")
			root.AddCommand(cmd)
		}
	}
	control.Group(root, "Work with the agent", "run", "goal", "sessions", "acp")
	control.Group(root, "Set it up", "auth", "models", "mcp", "skills", "memory", "trust", "doctor")
	control.Group(root, "Be a device in a crew", "crew", "secret")
	control.Group(root, "Use a gateway (axcrew has more)", shared...)
	os.Exit(control.Execute(root))
}
