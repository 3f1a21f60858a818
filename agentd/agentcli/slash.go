package agentcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
)

// A slashCommand is one of the terminal UI's.
type slashCommand struct {
	name, usage string
	// idle says that it must wait until the agent has stopped.
	idle bool
	run  func(c *chat, ctx context.Context, argument string) error
}

func slashCommands() []slashCommand {
	return []slashCommand{
		{"/model", "[PROVIDER/NAME]  list the models, or change to one", true, (*chat).chooseModel},
		{"/login", "[PROVIDER]       list the providers, or store a key", true, (*chat).login},
		{"/resume", "[ID]             list this folder's sessions, or open one", true, (*chat).resumeSession},
		{"/new", "                 begin a new session", true, (*chat).newSession},
		{"/goal", "[resume|cancel]  show the goal, carry on, or give it up", true, (*chat).goal},
		{"/plan", "                 let the agent only read and plan, or change files again", true, (*chat).togglePlanning},
		{"/diff", "                 show what is not committed", false, (*chat).diff},
		{"/undo", "                 take back the last turn's changes to files", true, (*chat).undo},
		{"/crew", "[PROMPT]         give the work and the conversation to the crew", true, (*chat).giveToCrew},
		{"/compact", "                 replace the conversation with a summary", true, (*chat).compact},
		{"/memory", "[add TEXT | forget ID]", false, (*chat).memory},
		{"/skills", "                 list the skills", false, func(c *chat, ctx context.Context, _ string) error { return c.relay(ctx, "skills") }},
		{"/mcp", "                 list the MCP servers", false, func(c *chat, ctx context.Context, _ string) error { return c.relay(ctx, "mcp") }},
		{"/agents", "                 show the limits on subagents", false, (*chat).agents},
		{"/permissions", "                 show what is allowed without asking", false, (*chat).permissions},
		{"/status", "                 show the model, the session and what was spent", false, (*chat).status},
		{"/system", "                 measure CPU, memory and NVIDIA GPUs", false, (*chat).system},
		{"/help", "", false, (*chat).help},
		{"/quit", "", false, func(c *chat, _ context.Context, _ string) error { c.leaving = true; return nil }},
	}
}

func slashNames() (names []string) {
	for _, s := range slashCommands() {
		names = append(names, s.name)
	}
	return names
}

// commandNames adds the skills, which are found anew since the user may have just written one. It is safe for concurrent use.
func (p place) commandNames() []string {
	names := slashNames()
	skills, _ := harness.Skills(p.config, p.dir, func(string) {}) // /skills says what is wrong with any.
	for _, s := range skills {
		if !s.Disabled && !slices.Contains(names, "/"+s.Name) {
			names = append(names, "/"+s.Name)
		}
	}
	return names
}

func (p place) isSkill(name string) bool {
	return !slices.Contains(slashNames(), name) && slices.Contains(p.commandNames(), name)
}

var errBusy = errors.New("work is under way; press Esc first")

func (c *chat) slash(ctx context.Context, name, argument string) error {
	i := slices.Index(slashNames(), name)
	if i < 0 {
		return fmt.Errorf("there is no command %s; see /help", name)
	}
	s := slashCommands()[i]
	if s.idle && c.done != nil {
		return errBusy
	}
	return s.run(c, ctx, argument)
}

// relay shows what one of ax's own commands prints.
func (c *chat) relay(ctx context.Context, args ...string) error {
	var out strings.Builder
	ax := &cobra.Command{Use: "ax", SilenceErrors: true, SilenceUsage: true}
	ax.AddCommand(Commands()...)
	ax.SetArgs(args)
	ax.SetOut(&out)
	ax.SetErr(&out)
	err := ax.ExecuteContext(ctx)
	if err == nil {
		c.screen.Print(cmp.Or(out.String(), "Done."))
	}
	return err
}

func (c *chat) help(context.Context, string) error {
	var b strings.Builder
	for _, s := range slashCommands() {
		fmt.Fprintf(&b, "%-13s%s\n", s.name, s.usage)
	}
	c.screen.Print(b.String() + `
/NAME uses a skill. !COMMAND runs in your own shell, and the agent is shown its output.
Enter sends, and Ctrl-J adds a line. Tab completes a /command or an @file. An @picture is sent along.
Up recalls what you sent. Esc interrupts, and Ctrl-D leaves.`)
	return nil
}

func (c *chat) togglePlanning(context.Context, string) error {
	c.closeAgent()
	c.plan = !c.plan
	if c.plan {
		c.screen.Print("The agent can now only read, and will answer with a plan. Type /plan again to let it go ahead.")
	} else {
		c.screen.Print("The agent may change files again.")
		c.unheard = append(c.unheard, "Planning is over: you may now change files and run commands.")
	}
	return nil
}

func (c *chat) chooseModel(ctx context.Context, name string) error {
	if name == "" {
		return c.relay(ctx, "models")
	}
	settings, err := c.settings()
	if err != nil {
		return err
	}
	choice := config.Choice{Model: name, Effort: c.model.Effort}
	// With --model, a name whose first part is no provider in use goes whole to the default one. Here it must be listed there.
	e, _ := settings.Endpoint(choice)
	provider, rest, qualified := strings.Cut(name, "/")
	if !qualified || e.Name != name || slices.Contains(settings.Models(), e.String()) {
		return c.useModel(choice)
	}
	if _, known := settings.Provider(provider); !known {
		return fmt.Errorf("there is no provider %q; /model lists the models, and /login the providers. For a name that has a slash, type /model %s/%s",
			provider, cmp.Or(e.Provider, "PROVIDER"), name)
	}
	choice.Provider, choice.Model = provider, rest
	return c.useModel(choice)
}

func (c *chat) useModel(choice config.Choice) error {
	before := c.model
	c.model = choice
	if _, err := c.endpoint(); err != nil {
		c.model = before
		return err
	}
	c.closeAgent()
	return nil
}

func (c *chat) login(ctx context.Context, provider string) error {
	if provider == "" {
		return c.relay(ctx, "auth")
	}
	self, err := os.Executable()
	if err == nil {
		err = c.screen.Exec(exec.CommandContext(ctx, self, "auth", "login", "--", provider)) //nolint:gosec // this program
	}
	if err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	if c.config, err = config.Load(c.config.Home); err != nil {
		return err
	}
	return c.useModel(config.Choice{Provider: provider})
}

func (c *chat) resumeSession(ctx context.Context, id string) error {
	if id == "" {
		return c.relay(ctx, "sessions")
	}
	if _, err := c.findHere(ctx, id); err != nil {
		return err
	}
	c.closeAgent()
	c.session = id
	c.screen.ForgetUsage()
	return agent.Replay(c.store(), id, c.screen.Update)
}

func (c *chat) newSession(context.Context, string) error {
	c.closeAgent()
	c.session = ""
	c.screen.ForgetUsage()
	c.screen.Print("This is a new session.")
	return nil
}

var errNoSession = errors.New("this session has not begun; type a prompt, or see /resume")

func (c *chat) goal(ctx context.Context, verb string) error {
	switch {
	case c.session == "":
		return errNoSession
	case verb == "":
		return c.relay(ctx, "goal", "--session", c.session)
	case verb == "resume":
		return c.start(ctx, func(ctx context.Context, h *harness.Harness) (string, error) { return h.Resume(ctx) })
	case verb == "cancel":
		return c.start(ctx, func(_ context.Context, h *harness.Harness) (string, error) { return "", h.Session.Cancel() })
	}
	return errors.New("type /goal, /goal resume or /goal cancel")
}

func (c *chat) compact(ctx context.Context, _ string) error {
	if c.session == "" {
		return errNoSession
	}
	return c.start(ctx, func(ctx context.Context, h *harness.Harness) (string, error) { return "", h.Compact(ctx) })
}

func (c *chat) memory(ctx context.Context, argument string) error {
	if verb, rest, ok := strings.Cut(argument, " "); ok {
		return c.relay(ctx, "memory", verb, "--", rest)
	}
	return c.relay(ctx, "memory", cmp.Or(argument, "list"), "--session", c.session)
}
