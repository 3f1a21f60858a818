// Command axcrew runs a crew's gateway, and controls it.
package main

import (
	"os"

	"github.com/spf13/cobra"

	_ "github.com/axcrew/axcrew/agentd/delaygc"
	"github.com/axcrew/axcrew/crewd/crewcli"
	"github.com/axcrew/axcrew/proto"
)

func main() {
	root := &cobra.Command{
		Use:     "axcrew",
		Short:   "Run workflows of shell and agent tasks on your team's own machines",
		Version: proto.Release(),
		Example: `  axcrew do --local "fix the failing test"
  axcrew up --local
  axcrew run workflow.yaml`,
	}
	root.AddCommand(upCommand(), restoreCommand(), recoverCommand())
	root.AddCommand(crewcli.Commands(crewcli.Options{Local: startThrowaway})...)
	crewcli.Group(root, "Set up a crew", "up", "invite", "login", "dashboard", "token", "notify", "drain", "revoke", "backup", "restore", "recover")
	crewcli.Group(root, "Run workflows", "init", "do", "run", "validate", "apply", "delete", "schedule", "trigger", "wait", "cancel", "retry", "suspend", "resume", "mcp")
	crewcli.Group(root, "Answer and steer", "reply", "approve", "deny", "answer", "steer", "ssh", "forward")
	crewcli.Group(root, "Look, and get the work", "status", "get", "describe", "watch", "logs", "diff", "pull", "pr", "artifacts", "replay")
	os.Exit(crewcli.Execute(root))
}
