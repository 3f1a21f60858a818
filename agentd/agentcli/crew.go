package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/proto/acp"
)

// A Crew is the user's gateway, which work and its conversation go to and come back from. Its methods return notes for the user.
type Crew interface {
	// Give starts a run whose agent is told of an earlier conversation, on the repository that holds dir. It asks about any untracked files.
	Give(ctx context.Context, dir, prompt, earlier string, sendToo func(untracked []string) (bool, error)) (notes string, err error)
	// Take checks out the work of RUN or RUN/TASK there as a branch, and returns its agent's conversation.
	Take(ctx context.Context, dir, name, branch string) (conversation []acp.Update, notes string, err error)
}

func continueCommand(crew Crew) *cobra.Command {
	c := chat{crew: crew}
	var branch string
	cmd := &cobra.Command{
		Use:   "continue RUN[/TASK]",
		Short: "Bring a crew agent's work and conversation here, and go on in the terminal UI",
		Long: `Check out the work of a crew's agent as a new branch of this repository, and go on with its conversation in the
terminal UI, with your own model and permissions. Without a terminal, print the new session's ID. /crew goes the other way.`,
		Example: "  ax continue last\n  ax continue run_k3v7q2m5xw4a/fix --branch fix-login",
		Args:    cobra.ExactArgs(1),
		RunE: here(func(cmd *cobra.Command, p place, args []string) error {
			if _, err := c.options(p); err != nil {
				return err
			}
			conversation, notes, err := crew.Take(cmd.Context(), p.dir, args[0], branch)
			cmd.PrintErr(notes)
			if err != nil {
				return err
			}
			c.place, c.session = p, session.NewID()
			if err := p.store().Rebuild(c.session, session.Header{Dir: p.dir}, conversation); err != nil {
				return err
			}
			if hasTerminal(cmd) {
				return c.run(cmd)
			}
			cmd.PrintErrf("Go on with: ax run --session %s PROMPT\n", c.session)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), c.session)
			return err
		}),
	}
	c.addAgentFlags(cmd)
	cmd.Flags().StringVar(&branch, "branch", "", "the `NAME` of the new branch (default axcrew/RUN)")
	return cmd
}

// maxRetold bounds the conversation that a crew's agent is told of, in bytes. It is part of a prompt, which is never compacted.
const maxRetold = 64 << 10

const handedOver = `This conversation took place in %s, on the user's own machine. Your workspace is a copy of that repository, with the work so far.

<conversation>
%s
</conversation>

The user now says:`

// giveToCrew hands over the folder's repository, and the conversation so far.
func (c *chat) giveToCrew(ctx context.Context, prompt string) error {
	var earlier string
	if c.session != "" {
		var conversation acp.Conversation
		if err := agent.Replay(c.store(), c.session, conversation.Add); err != nil {
			return err
		}
		earlier = fmt.Sprintf(handedOver, c.dir, session.Transcript(conversation.Entries(), maxRetold))
	} else if prompt == "" {
		return errors.New("say what the crew is to do, as in: /crew fix the failing test")
	}
	// The placeholders that guard an open sandbox's protected paths must not travel.
	c.closeAgent()
	notes, err := c.crew.Give(ctx, c.dir, cmp.Or(prompt, "Go on with this task until it is done."), earlier, func(untracked []string) (bool, error) {
		return c.confirm(ctx, "Git does not track "+commits.Some(untracked)+".\nSend these too?")
	})
	if err == nil && earlier != "" {
		notes += "This conversation went with it, and all who may read the crew's runs can see it."
	}
	if notes != "" {
		c.screen.Print(notes)
	}
	return err
}
