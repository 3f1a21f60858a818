package agentcli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tui"
	"github.com/axcrew/axcrew/agentd/internal/agent/undo"
	"github.com/axcrew/axcrew/proto/acp"
)

// Chat makes root, when it is given no command, the terminal UI. It adds the command that opens that on a crew's work.
func Chat(root *cobra.Command, crew Crew) {
	root.AddCommand(continueCommand(crew))
	c := chat{crew: crew}
	c.addAgentFlags(root)
	run := here(func(cmd *cobra.Command, p place, _ []string) error {
		c.place = p
		return c.run(cmd)
	})
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if !hasTerminal(cmd) {
			return cmd.Help()
		}
		return run(cmd, args)
	}
}

func hasTerminal(cmd *cobra.Command) bool {
	return isTerminal(cmd.InOrStdin()) && isTerminal(cmd.OutOrStdout())
}

// A chat is a conversation in the terminal UI. One goroutine uses it.
type chat struct {
	work
	place
	crew   Crew
	screen *tui.Screen
	// harness is nil until there is something for it to do, so that looking around leaves no session.
	harness *harness.Harness
	release func()
	// changes is nil until the agent first works.
	changes *undo.History
	// unheard is what the agent is told along with the next prompt. While done is set, it is the background's.
	unheard []string
	// interrupt and done are set while the agent, or a command of the user's, works in the background.
	interrupt context.CancelFunc
	done      chan error
	// working says that it is the agent.
	working bool
	leaving bool
}

func (c *chat) run(cmd *cobra.Command) error {
	if _, err := c.options(c.place); err != nil {
		return err
	}
	ctx := cmd.Context()
	// Each folder has its own, and the format's version is in the name.
	history := filepath.Join(c.config.Home, "history", fmt.Sprintf("v1-%.16x.jsonl", sha256.Sum256([]byte(c.dir))))
	c.screen = tui.Open(cmd.InOrStdin(), cmd.OutOrStdout(), c.dir, c.commandNames, tui.History(history))
	c.screen.Print("ax in " + c.dir)
	if c.session != "" {
		c.report(agent.Replay(c.store(), c.session, c.screen.Update))
	}
	if _, err := c.endpoint(); err != nil {
		c.screen.Print(err.Error() + "\n\n" + firstSteps)
	}
	for c.showStatus(); !c.leaving; c.showStatus() {
		select {
		case <-ctx.Done():
			c.leaving = true
		case err := <-c.done:
			c.finish(ctx, err)
		case in, open := <-c.screen.Inputs:
			if c.leaving = !open; in.Interrupt && c.interrupt != nil {
				c.interrupt()
			} else if strings.TrimSpace(in.Line) != "" {
				c.report(c.hear(ctx, in.Line))
			}
		}
	}
	if c.interrupt != nil {
		c.interrupt()
		if err := <-c.done; !errors.Is(err, context.Canceled) {
			c.report(err)
		}
	}
	c.closeAgent()
	if c.changes != nil {
		c.report(c.changes.Close())
	}
	return c.screen.Close()
}

const firstSteps = `To begin, store a key with /login PROVIDER, such as /login anthropic. /login alone lists the providers.
For a model on this machine, type /model ollama/NAME.`

func (c *chat) settings() (config.Config, error) {
	return harness.Settings(c.config, c.dir, func(string) {}) // the agent gives the notices when it opens
}

func (c *chat) endpoint() (config.Endpoint, error) {
	settings, err := c.settings()
	if err != nil {
		return config.Endpoint{}, err
	}
	return settings.Endpoint(c.model)
}

func (c *chat) showStatus() {
	status := tui.Status{Model: "no model", Busy: c.done != nil, Planning: c.plan}
	if e, err := c.endpoint(); err == nil {
		status.Model = e.Provider + "/" + e.Name
	}
	c.screen.Show(status)
}

func (c *chat) report(err error) {
	if err != nil {
		c.screen.Update(acp.Update{Kind: acp.Notice, Text: err.Error()})
	}
}

func (c *chat) hear(ctx context.Context, line string) error {
	if script, ok := strings.CutPrefix(line, "!"); ok {
		c.screen.Update(acp.Update{Kind: acp.UserMessageChunk, Text: line})
		return c.runOwn(ctx, script)
	}
	// A path such as /etc/hosts begins a prompt, and so does a skill's name.
	if name := strings.Fields(line)[0]; strings.LastIndex(name, "/") == 0 && !c.isSkill(name) {
		c.screen.Update(acp.Update{Kind: acp.UserMessageChunk, Text: line})
		return c.slash(ctx, name, strings.TrimSpace(strings.TrimPrefix(line, name)))
	}
	prompt, err := c.prompt(line)
	if err == nil {
		err = c.openAgent(ctx)
	}
	switch {
	case err != nil:
		return err
	case c.working:
		c.screen.Update(acp.Update{Kind: acp.Notice, Text: "the agent will read that at its next step"})
		return c.harness.Steer(prompt)
	case c.done != nil:
		return errBusy
	}
	prompt.Brief, c.unheard = strings.Join(c.unheard, "\n"), nil
	return c.start(ctx, func(ctx context.Context, h *harness.Harness) (string, error) { return h.Run(ctx, prompt) })
}

// start has the agent act in the background.
func (c *chat) start(ctx context.Context, act func(context.Context, *harness.Harness) (string, error)) error {
	if err := c.openAgent(ctx); err != nil {
		return err
	}
	h := c.harness
	c.changes.BeginTurn()
	c.background(ctx, func(ctx context.Context) error {
		_, err := act(ctx, h)
		return err
	})
	c.working = true
	return nil
}

func (c *chat) background(ctx context.Context, work func(context.Context) error) {
	ctx, interrupt := context.WithCancel(ctx)
	done := make(chan error, 1)
	c.interrupt, c.done = interrupt, done
	go func() { done <- work(ctx) }()
}

func (c *chat) finish(ctx context.Context, err error) {
	c.interrupt()
	wasAgent := c.working
	c.interrupt, c.done, c.working = nil, nil, false
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	c.report(err)
	if !wasAgent {
		return
	}
	switch state := c.harness.Session.State(); {
	case err != nil && state.Goal.Status.Open():
		c.screen.Print("Carry on with /goal resume, or say what to do instead.")
	case err == nil && len(state.Inbox) > 0 && state.Goal.Status != session.Cancelled:
		c.report(c.start(ctx, readLateLines))
	}
}

// readLateLines opens the goal again for what was typed after the agent last looked.
func readLateLines(ctx context.Context, h *harness.Harness) (string, error) {
	if err := h.Session.Append(session.Record{Status: &session.Change{To: session.Active}}); err != nil {
		return "", err
	}
	return h.Resume(ctx)
}

func (c *chat) openAgent(ctx context.Context) error {
	if c.harness != nil {
		return nil
	}
	o, err := c.options(c.place)
	if err != nil {
		return err
	}
	if c.changes == nil {
		if c.changes, err = undo.Open(ctx, c.dir, c.config.Home); err != nil {
			return err
		}
	}
	person := &user{read: c.screen.Read}
	o.Host = agent.Host{
		Update: c.screen.Update, Approve: person.approve, Ask: person.ask, OneAtATime: true,
		Changing: func(paths []string) func() { return c.changes.Watch(ctx, paths) },
	}
	if c.harness, c.release, err = c.open(ctx, o, c.dir); err == nil {
		c.session = c.harness.Session.ID
	}
	return err
}

func (c *chat) closeAgent() {
	if c.harness != nil {
		c.release()
		c.harness = nil
	}
}
