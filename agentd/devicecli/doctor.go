package devicecli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/device/outside"
	"github.com/axcrew/axcrew/agentd/internal/device/proof"
)

// checkTimeout bounds each check, and agentTimeout that of an outside agent, which takes a while to start.
const checkTimeout, agentTimeout = 30 * time.Second, 90 * time.Second

// verdict is how a check went.
type verdict string

const (
	works verdict = "ok"
	// limited is what works in part, or is not set up and need not be.
	limited verdict = "note"
	broken  verdict = "FAIL"
)

// finding is a verdict, with what was seen and, unless all is well, the fix.
type finding struct {
	verdict verdict
	text    string
}

func found(v verdict, format string, args ...any) finding {
	return finding{v, fmt.Sprintf(format, args...)}
}

// doctor tries what a device needs.
type doctor struct {
	settings config.Config
	// dir is the device's folder.
	dir string
	// proof is set once the sandbox has been tried.
	proof *proof.Proof
}

func doctorCommand() *cobra.Command {
	var report bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try the sandbox, git, the model, the gateway and lent agents, and say how to fix what fails",
		Long: `Try the sandbox, git, the model, the gateway and lent agents, and say how to fix what fails.
The model and each lent agent are sent one short prompt. Exits 1 if any check fails.`,
		Example: "  ax doctor\n  ax doctor --report > report.txt",
		Args:    cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir string, _ []string) (err error) {
			d, home := &doctor{dir: dir}, filepath.Dir(dir)
			if report {
				return d.report(cmd.Context(), home, cmd.OutOrStdout())
			}
			if d.settings, err = config.Load(home); err != nil {
				return err
			}
			return d.examine(cmd)
		}),
	}
	cmd.Flags().BoolVar(&report, "report", false, "instead, describe this system and each trial of its sandbox, with no secrets, for a bug report")
	return cmd
}

type check struct {
	name    string
	timeout time.Duration
	try     func(context.Context) finding
}

func (d *doctor) examine(cmd *cobra.Command) (err error) {
	checks := []check{
		{"sandbox", checkTimeout, d.trySandbox}, {"git", checkTimeout, d.tryGit}, {"model", checkTimeout, d.tryModel}, {"gateway", checkTimeout, d.tryGateway},
	}
	if d.settings.Substrate.Endpoint != "" {
		checks = append(checks, check{"substrate", checkTimeout, d.tryCluster})
	}
	roster, err := outside.Roster(d.settings)
	if err != nil {
		return err
	}
	for _, m := range roster {
		if m.Enabled || installed(m) {
			checks = append(checks, check{m.Name, agentTimeout, func(ctx context.Context) finding { return d.tryAgent(ctx, m) }})
		}
	}
	for _, check := range checks {
		ctx, cancel := context.WithTimeout(cmd.Context(), check.timeout)
		f := check.try(ctx)
		if cancel(); cmd.Context().Err() != nil {
			return cmd.Context().Err()
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%-4s  %-9s %s\n", f.verdict, check.name, strings.ReplaceAll(f.text, "\n", "\n"+strings.Repeat(" ", 16)))
		if f.verdict == broken {
			err = errors.New("fix what is marked FAIL, then run this again")
		}
	}
	return err
}
