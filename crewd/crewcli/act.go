package crewcli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

func (s connection) resolve(ctx context.Context, id string, answer proto.Answer) error {
	a, err := s.Resolve(ctx, proto.RequestID(id), answer)
	if err == nil {
		s.tell("%s for %s/%s (%s): %s", a.RequestID, a.RunID, a.TaskID, a.Title, display.Resolution(a.Resolution))
	}
	return err
}

func approveCommand() *cobra.Command {
	var forTask bool
	cmd := &cobra.Command{
		Use:     "approve ID",
		Short:   "Allow what an approval asks",
		Example: "  axcrew get approvals\n  axcrew describe approval req_p2xk4n7cw3ma\n  axcrew approve req_p2xk4n7cw3ma",
		Args:    cobra.ExactArgs(1),
		RunE: about(proto.ApprovalIDs, func(ctx context.Context, s connection, args []string) error {
			if forTask {
				return s.resolve(ctx, args[0], proto.Answer{Option: proto.AllowSession})
			}
			return s.resolve(ctx, args[0], proto.Answer{Option: proto.AllowOnce})
		}),
	}
	cmd.Flags().BoolVar(&forTask, "for-task", false, "also allow the same call for the rest of the attempt")
	return cmd
}

func denyCommand() *cobra.Command {
	answer := proto.Answer{Option: proto.RejectOnce}
	cmd := &cobra.Command{
		Use:     "deny ID",
		Short:   "Refuse what an approval asks",
		Example: `  axcrew deny req_p2xk4n7cw3ma --reason "not during the freeze"`,
		Args:    cobra.ExactArgs(1),
		RunE:    about(proto.ApprovalIDs, func(ctx context.Context, s connection, args []string) error { return s.resolve(ctx, args[0], answer) }),
	}
	cmd.Flags().StringVar(&answer.Reason, "reason", "", "say why, in `TEXT` that the agent or the task's status gets")
	return cmd
}

func answerCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "answer ID TEXT",
		Short:   "Answer an agent's question",
		Example: `  axcrew answer req_p2xk4n7cw3ma "Use the staging database"`,
		Args:    cobra.MinimumNArgs(2),
		RunE: about(proto.ApprovalIDs, func(ctx context.Context, s connection, args []string) error {
			// On any other approval an answer would allow it, even one that says "no".
			a, err := s.Approval(ctx, proto.RequestID(args[0]))
			if err != nil {
				return err
			}
			if a.Kind != proto.AskQuestion {
				return usagef("%s is not a question\n%s", a.RequestID, display.HowToAnswer(a.RequestID, a.Kind))
			}
			return s.resolve(ctx, args[0], proto.Answer{Option: proto.AllowOnce, Text: strings.Join(args[1:], " ")})
		}),
	}
}

func steerCommand() *cobra.Command {
	return inAtespace(&cobra.Command{
		Use:     "steer RUN/TASK | [task] NAME  TEXT",
		Short:   "Tell a running agent something",
		Example: `  axcrew steer run_k3v7q2m5xw4a/fix "Leave the public API alone"`,
		Args:    cobra.MinimumNArgs(2),
		RunE: connected(func(ctx context.Context, s connection, args []string) error {
			run, task, words, err := s.target(ctx, args)
			if err != nil {
				return err
			}
			if err := s.Steer(ctx, run, task, strings.Join(words, " ")); err != nil {
				return err
			}
			s.tell("The agent of %s will read that before its next step.", task)
			return nil
		}),
	})
}

func cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cancel RUN",
		Short:   "Stop a run, and wait until its tasks have stopped",
		Long:    "Stop a run, and wait until its tasks have stopped. Its shell tasks with `if: always()` still run, for five minutes\nat most. Cancel it again to stop those too.",
		Example: "  axcrew cancel run_k3v7q2m5xw4a",
		Args:    cobra.ExactArgs(1),
		RunE: about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error {
			if _, err := s.Cancel(ctx, proto.RunID(args[0])); err != nil {
				return err
			}
			run, err := s.Wait(ctx, proto.RunID(args[0]))
			if err == nil {
				s.tell("%s %s: %s.", run.ID, run.Status, display.Counts(run.Counts))
			}
			return err
		}),
	}
}

func retryCommand() *cobra.Command {
	var request proto.RetryRequest
	cmd := &cobra.Command{
		Use:     "retry RUN",
		Short:   "Run again the tasks that did not complete",
		Example: "  axcrew retry run_k3v7q2m5xw4a\n  axcrew retry run_k3v7q2m5xw4a --from build && axcrew wait run_k3v7q2m5xw4a",
		Args:    cobra.ExactArgs(1),
		RunE: about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error {
			run, err := s.Retry(ctx, proto.RunID(args[0]), request)
			if err == nil {
				s.tell("Retrying %s. Follow it with `axcrew watch %[1]s`.", run.ID)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&request.From, "from", "", "also run `TASK` and all that follow it, even if they completed")
	cmd.Flags().BoolVar(&request.Only, "only", false, "with --from, run no other task")
	return cmd
}

func replayCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "replay RUN",
		Short:   "Check that a run's decisions follow from its log",
		Long:    "Derive every decision of a run again from its log, and exit 0 only if all match. No task runs.",
		Example: "  axcrew replay run_k3v7q2m5xw4a",
		Args:    cobra.ExactArgs(1),
		RunE: about(proto.RunIDs, func(ctx context.Context, s connection, args []string) error {
			replay, err := s.Replay(ctx, proto.RunID(args[0]))
			if err != nil {
				return err
			}
			if replay.Mismatch != "" {
				return fmt.Errorf("%s does not replay: %s\nSee its events with `axcrew watch --json %[1]s`", args[0], replay.Mismatch)
			}
			return s.print(fmt.Sprintf("%s replays: all %s match.\n", args[0], display.Plural(replay.Events, "event")))
		}),
	}
}
