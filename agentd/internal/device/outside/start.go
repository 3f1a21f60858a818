package outside

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/acpclient"
	"github.com/axcrew/axcrew/agentd/internal/device/relay"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/stash"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// A relayed agent has these variables, and its entry's env may refer to them.
const urlVariable, passVariable = "AX_MODEL_URL", "AX_MODEL_KEY"

// A Job is one run of an agent.
type Job struct {
	Box sandbox.Sandbox
	// Unconfined says that the sandbox has the owner's own home.
	Unconfined bool
	// Dir is the absolute path at which the agent works.
	Dir string
	// Log takes what the agent writes to standard error. Built-in ones chatter there, so it gets only the end of that, and only if one fails.
	Log  io.Writer
	Host agent.Host
	// Stash, if set, is the file that keeps the agent's session. GoesOn takes up the one that is there.
	Stash  string
	GoesOn bool
	// Budget, of which Spent is gone, holds for a relayed agent. Counted hears each new total.
	Budget  proto.Budget
	Spent   acp.Spend
	Counted func(acp.Spend)
	// Renewed hears of each token that the agent's files gain, which is to be masked.
	Renewed func(token string)
}

// Running is an agent that has been started, and must be closed.
type Running struct {
	// Remembers says that it has its earlier session back.
	Remembers bool

	job   Job
	agent *acpclient.Agent
	// refused ends, with the reason, once the relay has found that the agent cannot go on.
	refused context.Context
	// chatter is what has been kept from the log, and failed whether it is wanted there.
	chatter report.Tail
	failed  bool
	// undo has what Close does, to be called from the last.
	undo []func()

	// counting is held while a total is passed on, so that none overtakes a later one.
	counting sync.Mutex
	// failure is the last one that was told of since a request succeeded. counting guards it too.
	failure string
}

// Start runs the agent until ctx ends or it is closed.
func (g *Grant) Start(ctx context.Context, job Job) (_ *Running, err error) {
	r := &Running{job: job, refused: context.Background()}
	defer func() {
		if r.failed = err != nil && ctx.Err() == nil; err != nil {
			r.Close()
		}
	}()
	way := access{endpoint: g.endpoint, signIn: g.SignIn, model: g.Model}
	if g.Relayed {
		if way.url, way.pass, err = r.openRelay(ctx, g); err != nil {
			return nil, err
		}
		job.Host.Update = r.withTrueTotal
	}
	home, err := g.openHome(job)
	if err != nil {
		return nil, err
	}
	r.undo = append(r.undo, home.remove)
	kept := stash.Stash{Path: job.Stash, OwnHome: home.private, Excluded: g.Files}
	wanted := acpclient.Session{Mode: g.Mode}
	if job.GoesOn {
		wanted.Earlier = kept.Restore(ctx, home)
	}
	stopLending, err := g.furnish(ctx, home, way, job)
	if err != nil {
		return nil, err
	}
	r.undo = append(r.undo, stopLending)
	cmd := sandbox.Command{Argv: g.Command, Env: slices.Concat(home.env, g.variables(way)), Dir: job.Dir, Stderr: job.Log}
	if g.isBuiltIn() {
		cmd.Stderr = &r.chatter
	}
	if r.agent, err = acpclient.Start(ctx, job.Box, cmd, job.Host, wanted); err != nil {
		return nil, err
	}
	r.undo = append(r.undo, func() {
		if r.agent.Close(); job.Stash != "" {
			kept.Save(context.WithoutCancel(ctx), home, r.agent.Session())
		}
	})
	r.Remembers = wanted.Earlier != "" && r.agent.Session() == wanted.Earlier
	return r, nil
}

func (r *Running) openRelay(ctx context.Context, g *Grant) (url, pass string, err error) {
	var address bytes.Buffer
	_, err = r.job.Box.Run(ctx, sandbox.Command{Argv: []string{"sh", "-c", `printf %s "$AX_METADATA_URL"`}, Stdout: &address, Stderr: r.job.Log})
	if err != nil || address.Len() == 0 {
		return "", "", fmt.Errorf("its model requests cannot be passed on: %w", cmp.Or(err, errors.New("this kind of sandbox has no way to the daemon")))
	}
	var refuse context.CancelCauseFunc
	r.refused, refuse = context.WithCancelCause(r.refused)
	open, err := relay.New(relay.Options{
		Endpoint: g.endpoint, Price: g.price, Budget: r.job.Budget, Spent: r.job.Spent, Counted: r.count, Stop: refuse,
		Failed: r.tellOf,
	})
	if err != nil {
		return "", "", err
	}
	g.relay.Store(open)
	r.undo = append(r.undo, open.Close)
	return address.String() + relay.Path, open.Pass, nil
}

func (r *Running) count(total acp.Spend) {
	r.counting.Lock()
	defer r.counting.Unlock()
	r.job.Spent, r.failure = total, ""
	r.job.Counted(total)
}

func (r *Running) tellOf(failure error) {
	r.counting.Lock()
	defer r.counting.Unlock()
	if text := failure.Error(); text != r.failure {
		r.failure = text
		r.job.Host.Update(acp.Update{Kind: acp.Notice, Text: text})
	}
}

// withTrueTotal passes an update on, with the relay's count in place of the agent's own.
func (r *Running) withTrueTotal(u acp.Update) {
	if u.Kind == acp.UsageUpdated {
		r.counting.Lock()
		defer r.counting.Unlock()
		u.Usage.Total = r.job.Spent
	}
	r.job.Host.Update(u)
}

// variables returns the agent's as NAME=VALUE. Its entry's come after a built-in's, and so replace them.
func (g *Grant) variables(way access) (env []string) {
	given := map[string]string{urlVariable: way.url, passVariable: way.pass}
	if g.builtIn.env != nil {
		maps.Copy(given, g.builtIn.env(way))
	}
	for name, value := range given {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	fill := strings.NewReplacer("${"+urlVariable+"}", way.url, "${"+passVariable+"}", way.pass)
	for name, value := range g.Env {
		env = append(env, name+"="+fill.Replace(value))
	}
	return append(env, g.keys...)
}

// Prompt runs one turn, as [acpclient.Agent.Prompt] does. It ends the agent, with an [agent.LimitError], once the budget is spent.
func (r *Running) Prompt(ctx context.Context, text string) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.refused, cancel)()
	answer, err := r.agent.Prompt(ctx, text)
	if r.refused.Err() != nil { // some agents give the refusal as their answer
		return "", context.Cause(r.refused)
	}
	r.failed = err != nil && ctx.Err() == nil
	return answer, err
}

// Close ends the agent, and keeps its session and what it has renewed.
func (r *Running) Close() {
	for _, undo := range slices.Backward(r.undo) {
		undo()
	}
	if r.failed {
		_, _ = r.job.Log.Write(r.chatter.WholeLines())
	}
}
