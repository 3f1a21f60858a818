package agentcli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"mvdan.cc/sh/v3/syntax"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/proto"
)

// work is what the commands that call a model have in common.
type work struct {
	session                 string
	model                   config.Choice
	allow                   []string
	budget                  agent.Budget
	json                    bool
	noSandbox, allowCommits bool
	plan                    bool
	// reply answers the question that the goal is waiting on.
	reply string
}

func (w *work) addFlags(cmd *cobra.Command) {
	w.addAgentFlags(cmd)
	cmd.Flags().BoolVar(&w.json, "json", false, "print each update as a line of JSON, and then the outcome")
}

func (w *work) addAgentFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&w.model.Provider, "provider", "", "use this provider; ax auth lists them")
	f.StringVar(&w.model.Model, "model", "", "use this model: a `NAME`, or PROVIDER/NAME")
	f.StringVar(&w.model.BaseURL, "base-url", "", "use the service at this `URL`; without --provider, it speaks Chat Completions and gets no key")
	f.StringVar(&w.model.Effort, "effort", "", "how hard the model thinks: minimal, low, medium, high, xhigh or max")
	f.StringSliceVar(&w.allow, "allow", nil, "allow these `capabilities` without asking: read, write, shell, network, mcp, browser, subagent")
	f.IntVar(&w.budget.Steps, "max-steps", proto.DefaultSteps, "suspend the goal after this many replies")
	f.IntVar(&w.budget.Tokens, "max-tokens", 0, "suspend the goal after this many tokens")
	f.Float64Var(&w.budget.USD, "max-usd", 0, "suspend the goal after this many dollars")
	f.DurationVar(&w.budget.Time, "max-time", 0, "suspend the goal after this long, not counting waits for you")
	f.BoolVar(&w.plan, "plan", false, "only read, and answer with a plan")
	f.BoolVar(&w.allowCommits, "allow-commits", false, "let commands write to .git, apart from its hooks and config")
	f.BoolVar(&w.noSandbox, "no-sandbox", false, "run commands with all your own rights")
}

func (w *work) options(p place) (harness.Options, error) {
	o := harness.Options{Config: p.config, SessionID: w.session, Model: w.model, Budget: w.budget, Planning: w.plan}
	o.Confinement = harness.Confinement{None: w.noSandbox, AskForHosts: true, ReadOnly: p.protected(w.allowCommits)}
	if b := w.budget; b.Steps < 1 || b.Tokens < 0 || b.USD < 0 || math.IsNaN(b.USD) || b.Time < 0 {
		return o, badInputf("a limit must be more than zero")
	}
	for _, name := range w.allow {
		c := permission.Capability(strings.TrimSpace(name))
		if err := c.Validate(); err != nil {
			return o, badInputf("--allow: %w", err)
		}
		o.Allow = append(o.Allow, c)
	}
	return o, nil
}

func (w *work) resume(cmd *cobra.Command, p place) (err error) {
	if w.session, err = p.findHere(cmd.Context(), w.session); err != nil {
		return err
	}
	return w.do(cmd, p, func(ctx context.Context, h *harness.Harness) (string, error) { return h.Resume(ctx) })
}

// start puts an agent together in dir, with a sandbox that may still be opening. The caller closes the agent, and then the sandbox.
func (w *work) start(ctx context.Context, o harness.Options, dir string) (*harness.Harness, *ownSandbox, error) {
	var h *harness.Harness // Set before any command can run.
	box, err := place{o.Config, dir}.startSandbox(ctx, w,
		func(text string) { h.Notice(text) },
		func(ctx context.Context, host string) bool { return h.AllowHost(ctx, host) })
	if err != nil {
		return nil, nil, err
	}
	if h, err = harness.InFolder(o, dir, box); err != nil {
		_ = box.Close()
		return nil, nil, err
	}
	return h, box, nil
}

// open is like start, but waits for the sandbox.
func (w *work) open(ctx context.Context, o harness.Options, dir string) (_ *harness.Harness, release func(), err error) {
	h, box, err := w.start(ctx, o, dir)
	if err != nil {
		return nil, nil, err
	}
	release = func() { _, _ = h.Close(), box.Close() }
	if err := box.Wait(); err != nil {
		release()
		return nil, nil, err
	}
	return h, release, nil
}

// do opens an agent in the current folder, has it act, and reports the outcome.
func (w *work) do(cmd *cobra.Command, p place, act func(context.Context, *harness.Harness) (string, error)) error {
	o, err := w.options(p)
	if err != nil {
		return err
	}
	out := newPrinter(cmd, w.json)
	user := newUser(cmd, out, w.reply)
	o.Host = agent.Host{Update: out.update, Approve: user.approve, Ask: user.ask, OneAtATime: true}

	h, box, err := w.start(cmd.Context(), o, p.dir)
	if errors.Is(err, session.ErrBadID) {
		return badInput{err}
	} else if err != nil {
		return err
	}
	defer box.Close()
	defer h.Close()
	user.listen(func(line string) error { return h.Steer(session.Prompt{Text: line}) })

	// The model is asked while the sandbox opens. If that fails, the goal is suspended.
	g, ctx := errgroup.WithContext(cmd.Context())
	g.Go(box.Wait)
	answer, err := act(ctx, h)
	if err := g.Wait(); err != nil {
		return err
	}
	state := h.Session.State()
	if err := out.finish(h.Session.ID, state, answer, err); err != nil {
		return err
	}
	switch {
	case err == nil:
		return user.missed()
	case errors.Is(err, agent.ErrNobody):
		return fmt.Errorf("%w\nReply with: ax goal answer %s TEXT", err, w.sameFlags(h.Session.ID))
	case state.Goal.Status.Open():
		return fmt.Errorf("%w\nThe goal is suspended. Carry on with: ax goal resume %s", err, w.sameFlags(h.Session.ID))
	}
	return err
}

// sameFlags returns the flags that carry on in a session with the same model and permissions.
func (w *work) sameFlags(id string) string {
	flags := []string{"--session", id}
	for _, f := range [][2]string{{"provider", w.model.Provider}, {"base-url", w.model.BaseURL}, {"model", w.model.Model}, {"effort", w.model.Effort}, {"allow", strings.Join(w.allow, ",")}} {
		if value, err := syntax.Quote(f[1], syntax.LangBash); f[1] != "" && err == nil {
			flags = append(flags, "--"+f[0], value)
		}
	}
	if w.plan {
		flags = append(flags, "--plan")
	}
	if w.allowCommits {
		flags = append(flags, "--allow-commits")
	}
	if w.noSandbox {
		flags = append(flags, "--no-sandbox")
	}
	return strings.Join(flags, " ")
}
