package crewcli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/proto"
)

func replyCommand() *cobra.Command {
	var (
		f      follower
		detach bool
		tasks  []string
	)
	cmd := &cobra.Command{
		Use:   "reply RUN[/TASK] | APPROVAL  TEXT",
		Short: "Tell an agent something at any time, or request changes at a gate",
		Long: `Tell an agent something, and follow its run. One that is at work reads it before its next step, and one that
asks a question takes it as the answer. One that has finished goes on from its last commit, and all that follows it runs again.
RUN alone will do if it has one agent, or has chosen the best of several.

At a gate, this requests changes: the nearest agents upstream get the text, and the gate asks again once they are done.`,
		Example: `  axcrew reply last "Also update the changelog"
  axcrew reply run_k3v7q2m5xw4a/fix "Leave the public API alone"
  axcrew reply req_p2xk4n7cw3ma "Split this into two functions"`,
		Args: cobra.MinimumNArgs(2),
		RunE: about("", func(ctx context.Context, s connection, args []string) error {
			send := s.replyToRun
			if proto.KindOfID(args[0]) == proto.ApprovalIDs {
				send = s.replyToApproval
			}
			status, err := s.Status(ctx)
			if err != nil {
				return err
			}
			run, err := send(ctx, args[0], strings.Join(args[1:], " "), tasks)
			if err != nil || detach {
				return err
			}
			f.after = status.Seq
			err = f.attach(ctx, s, string(run))
			if f.run.Status != proto.RunRunning && hasCommits(f.run) {
				s.tellHowToPull(f.run)
			}
			return err
		}),
	}
	cmd.Flags().BoolVarP(&detach, "detach", "d", false, "do not follow the run")
	cmd.Flags().StringArrayVar(&tasks, "task", nil, "at a gate, tell the agent of `TASK` in place of the nearest; can be repeated")
	return cmd
}

func (s connection) replyToRun(ctx context.Context, name, text string, tasks []string) (proto.RunID, error) {
	run, task := splitTask(name)
	if len(tasks) > 0 {
		return run, usagef("--task is for a gate. To reply to one agent, name it as RUN/TASK")
	}
	replied, err := s.replyTo(ctx, run, task, text)
	if err == nil {
		s.tell(effects[replied.Effect], string(run)+"/"+replied.Task)
	}
	return run, err
}

// replyTo takes a reply without a task, in a run that has chosen the best of several tries, to be for that try.
func (s connection) replyTo(ctx context.Context, id proto.RunID, task, text string) (proto.Replied, error) {
	replied, err := s.Reply(ctx, id, proto.Reply{Task: task, Text: text})
	if task != "" || proto.CodeOf(err) != proto.CodeInvalid {
		return replied, err
	}
	run, _ := s.Run(ctx, id) // Without it, the refusal stands.
	if winner, found := winnerOf(run); found {
		return s.Reply(ctx, id, proto.Reply{Task: winner.Name, Text: text})
	}
	return replied, err
}

var effects = map[proto.Effect]string{
	proto.Steered:  "%s will read that before its next step.",
	proto.Answered: "That answers the question of %s.",
	proto.Revised:  "%s goes on from where it stopped.",
}

func (s connection) replyToApproval(ctx context.Context, id, text string, tasks []string) (proto.RunID, error) {
	a, err := s.Approval(ctx, proto.RequestID(id))
	switch {
	case err != nil:
		return "", err
	case a.Kind == proto.AskGate:
		return a.RunID, s.resolve(ctx, id, proto.Answer{Option: proto.RequestChanges, Text: text, Tasks: tasks})
	case a.Kind == proto.AskQuestion:
		return a.RunID, s.resolve(ctx, id, proto.Answer{Option: proto.AllowOnce, Text: text})
	}
	// Words could mean yes or no, and a guess must not allow a call.
	return "", usagef("%s asks for permission\n%s", a.RequestID, display.HowToAnswer(a.RequestID, a.Kind))
}
