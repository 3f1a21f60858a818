package devicecli

import (
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
)

// adviseOnSandbox tells the owner of a machine whose sandbox is not the best. If an AppArmor profile would mend that, it offers to install one.
func adviseOnSandbox(cmd *cobra.Command, home string) {
	var install string
	advice := inSandbox(home, func(backend *local.Backend, _ string) finding {
		install = backend.ProfileCommand()
		return finding{text: backend.Advice()}
	}).text
	if advice == "" {
		return
	}
	cmd.PrintErrf("\nThis device's sandbox is limited. %s\n", advice)
	if install == "" || !term.IsTerminal(int(os.Stdin.Fd())) || !agrees(cmd, "Run that now? sudo may ask for your password.") {
		return
	}
	sh := exec.CommandContext(cmd.Context(), "sh", "-c", install)
	sh.Stdin, sh.Stderr = os.Stdin, cmd.ErrOrStderr()
	if err := sh.Run(); err != nil {
		cmd.PrintErrf("The profile was not installed: %v\n", err)
		return
	}
	cmd.PrintErrln("Installed. It holds from the next start of ax.")
}

// agrees asks a question, to which anything but yes is no.
func agrees(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question, " [y/N] ")
	var answer string
	_, _ = fmt.Fscanln(cmd.InOrStdin(), &answer)
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
