package crewcli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

func diffCommand() *cobra.Command {
	var attempt int
	cmd := &cobra.Command{
		Use:     "diff RUN/TASK | APPROVAL [FILE...]",
		Short:   "Show what a task changed, or all that a gate covers",
		Example: "  axcrew diff run_k3v7q2m5xw4a/fix\n  axcrew diff req_p2xk4n7cw3ma package-lock.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: about("", func(ctx context.Context, s connection, args []string) error {
			diff, err := s.diff(ctx, args[0], args[1:], attempt)
			if err != nil {
				return err
			}
			if terminal(s.cmd.OutOrStdout()) != nil {
				return s.print(display.Text(string(diff)))
			}
			return s.print(string(diff))
		}),
	}
	cmd.Flags().IntVar(&attempt, "attempt", 0, "show attempt `N` instead of the latest")
	return cmd
}

func (s connection) diff(ctx context.Context, name string, files []string, attempt int) ([]byte, error) {
	id, task := splitTask(name)
	switch isApproval := proto.KindOfID(name) == proto.ApprovalIDs; {
	case isApproval && attempt == 0:
		return s.ApprovalDiff(ctx, proto.RequestID(name), files...)
	case task == "":
		return nil, usagef("name a task, as RUN/TASK, or an approval without --attempt. For a whole run, use axcrew pull")
	case len(files) > 0:
		return nil, usagef("files can be named only for an approval")
	}
	return s.Diff(ctx, id, task, attempt)
}
