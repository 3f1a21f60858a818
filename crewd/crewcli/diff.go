package crewcli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

func diffCommand() *cobra.Command {
	var attempt int
	cmd := &cobra.Command{
		Use:     "diff RUN[/TASK] | APPROVAL [FILE...]",
		Short:   "Show what a run or a task changed, or all that a gate covers",
		Long:    "Show what a run or a task changed, or all that a gate covers.\nFor a whole run, use it where you would use \"pull\": in a clone, once the run has ended.",
		Example: "  axcrew diff last\n  axcrew diff run_k3v7q2m5xw4a/fix\n  axcrew diff req_p2xk4n7cw3ma package-lock.json",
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
	case task == "" && attempt != 0:
		return nil, usagef("--attempt needs a task. Give it as RUN/TASK")
	case len(files) > 0:
		return nil, usagef("files can be named only for an approval")
	case task == "":
		return s.diffOfRun(ctx, id)
	}
	return s.Diff(ctx, id, task, attempt)
}

// diffOfRun returns what pulling a run would change. The gateway has no such diff, since a run's last tasks are merged in the clone.
func (s connection) diffOfRun(ctx context.Context, id proto.RunID) ([]byte, error) {
	run, err := s.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	if run.Status == proto.RunRunning {
		return nil, fmt.Errorf("%s is still running\nName a task that has ended, as RUN/TASK, or a gate that `axcrew get approvals` lists", id)
	}
	diff, err := pull{}.compare(ctx, s, ".", workOf(run), "--patch")
	if err != nil || diff == "" {
		return nil, err
	}
	return []byte(diff + "\n"), nil
}
