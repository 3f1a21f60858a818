// Command ax is a coding agent, and a device in a crew.
package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/agentcli"
	_ "github.com/axcrew/axcrew/agentd/delaygc"
	"github.com/axcrew/axcrew/agentd/devicecli"
	"github.com/axcrew/axcrew/crewd/crewcli"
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
	agentcli.Chat(root, crewcli.Crew{})
	root.AddCommand(agentcli.Commands()...)
	root.AddCommand(devicecli.Commands()...)
	for _, cmd := range crewcli.Commands(crewcli.Options{}) {
		if slices.Contains(shared, cmd.Name()) {
			cmd.Example = strings.ReplaceAll(cmd.Example, "axcrew ", "ax ")
			root.AddCommand(cmd)
		}
	}
	crewcli.Group(root, "Work with the agent", "run", "continue", "goal", "sessions", "acp")
	crewcli.Group(root, "Set it up", "auth", "models", "mcp", "skills", "memory", "trust", "doctor")
	crewcli.Group(root, "Be a device in a crew", "crew", "secret")
	crewcli.Group(root, "Use a gateway (axcrew has more)", shared...)
	os.Exit(crewcli.Execute(root))
}
