package agentcli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tui"
)

func goalCommand() *cobra.Command {
	var w work
	cmd := &cobra.Command{
		Use:     "goal",
		Short:   "Show, resume, answer or cancel a session's goal",
		Example: "  ax goal\n  ax goal resume --allow shell",
		Args:    cobra.NoArgs,
		RunE: here(func(cmd *cobra.Command, p place, _ []string) error {
			id, state, err := p.find(cmd.Context(), w.session)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), tui.Printable(describeGoal(id, state)))
			}
			return err
		}),
	}
	cmd.PersistentFlags().StringVar(&w.session, "session", "", "the session's `ID` (default: this folder's latest)")
	resume := &cobra.Command{
		Use:     "resume",
		Short:   "Carry on with a goal that was suspended or interrupted",
		Example: "  ax goal resume --max-steps 100",
		Args:    cobra.NoArgs,
		RunE:    here(func(cmd *cobra.Command, p place, _ []string) error { return w.resume(cmd, p) }),
	}
	answer := &cobra.Command{
		Use:     "answer TEXT",
		Short:   "Answer the agent's question, and carry on",
		Example: `  ax goal answer "keep the old API"`,
		Args:    cobra.ExactArgs(1),
		RunE: here(func(cmd *cobra.Command, p place, args []string) error {
			id, state, err := p.find(cmd.Context(), w.session)
			if err != nil {
				return err
			}
			if !asking(state.Round) {
				return badInputf("session %s is not waiting for an answer", id)
			}
			w.reply = args[0]
			return w.resume(cmd, p)
		}),
	}
	w.addFlags(resume)
	w.addFlags(answer)
	cmd.AddCommand(resume, answer, &cobra.Command{
		Use:     "cancel",
		Short:   "Give a goal up; its work stays in the session",
		Example: "  ax goal cancel --session 4kq7tz2mwd3a",
		Args:    cobra.NoArgs,
		RunE: here(func(cmd *cobra.Command, p place, _ []string) error {
			id, _, err := p.find(cmd.Context(), w.session)
			if err != nil {
				return err
			}
			s, err := p.store().Open(id, session.Header{})
			if err != nil {
				return err
			}
			defer s.Close()
			return s.Cancel()
		}),
	})
	return cmd
}

func asking(round session.Round) bool {
	for i, c := range round.Reply.Calls {
		if c.Name == "ask_user" && round.Results[i] == nil {
			return true
		}
	}
	return false
}

func describeGoal(id string, state session.State) string {
	var b strings.Builder
	goal, spent := state.Goal, state.Spent
	fmt.Fprintf(&b, "Session: %s\nGoal:    %s\nStatus:  %s\n", id, goal.Text, cmp.Or(goal.Status, "none"))
	if goal.Reason != "" {
		fmt.Fprintf(&b, "Reason:  %s\n", goal.Reason)
	}
	fmt.Fprintf(&b, "Spent:   %d steps, %d tokens", spent.Steps, spent.Tokens())
	if spent.USD > 0 {
		fmt.Fprintf(&b, ", $%.4f", spent.USD)
	}
	if spent.Estimated {
		b.WriteString(" (estimated; the provider did not report usage)")
	}
	if goal.Status == session.Completed && goal.Answer != "" {
		b.WriteString("\nAnswer:  " + goal.Answer)
	}
	return b.String() + "\n"
}
