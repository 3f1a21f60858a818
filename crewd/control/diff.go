package control

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/crewd/control/internal/display"
)

func diffCommand() *cobra.Command {
	var attempt int
	cmd := &cobra.Command{
		Use:     "diff RUN/TASK",
		Short:   "Show what a task changed",
		Example: "  axcrew diff run_k3v7q2m5xw4a/fix",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(ctx context.Context, s session, args []string) error {
			id, task := splitTask(args[0])
			if task == "" {
				return usagef("name a task, as RUN/TASK. For a whole run, use axcrew pull")
			}
			diff, err := s.Diff(ctx, id, task, attempt)
			if err != nil {
				return err
			}
			if out, ok := s.cmd.OutOrStdout().(*os.File); ok && term.IsTerminal(int(out.Fd())) {
				return s.print(display.Text(string(diff)))
			}
			return s.print(string(diff))
		}),
	}
	cmd.Flags().IntVar(&attempt, "attempt", 0, "show attempt `N` instead of the latest")
	return cmd
}
