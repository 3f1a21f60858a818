// Command ax is a coding agent, and a device in a crew.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/command"
)

func main() {
	root := &cobra.Command{
		Use:     "ax",
		Short:   "A coding agent, on its own or as a device in a crew",
		Example: `  ax run "find the failing test and fix it"`,
	}
	root.AddCommand(command.Commands()...)
	os.Exit(command.Execute(root))
}
