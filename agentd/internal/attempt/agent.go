package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/kernel"
	"github.com/axcrew/axcrew/agentd/internal/session"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

const (
	// maxRepairs is how often a failing check goes back to the agent.
	maxRepairs = 3
	// checkTailBytes is how much of a failing check's output the agent is shown.
	checkTailBytes = 8 << 10
)

// runAgent reaches the workspaces' goals, and then works on the prompt, if there is one,
// until the check, if there is one, passes. Each step is keyed, so that after a
// restart or a suspension the session skips what it has done.
func (a *Attempt) runAgent(ctx context.Context, result *proto.Result) (answer string, err error) {
	updates := &updates{attempt: a, streams: map[string]textStream{}}
	defer updates.flush()
	box, err := a.openAgentBox()
	if err != nil {
		return "", err
	}
	defer box.release()
	skills, err := box.workspaceSkills(a)
	if err != nil {
		return "", err
	}
	budget := a.Task.Budget
	proxy, err := a.proxy(a.output)
	if err != nil {
		return "", err
	}
	dial, stopDialling := proxy.Dialer(ctx)
	defer stopDialling()
	k, err := kernel.Open(kernel.Options{
		Config: a.device.Config, Sandbox: box, SessionID: Slug(a.Attempt), Crew: true,
		Project: a.project(),
		Model:   a.modelChoice(), Named: a.namedModel(),
		Budget:       agent.Budget{Steps: budget.Steps, Tokens: int(budget.Tokens), USD: budget.USD},
		Permissions:  a.Task.Permissions,
		Reach:        a.withinCeiling,
		MCPServers:   a.workspaceServers(),
		Skills:       skills,
		WatchBrowser: updates.sendView,
		Dial:         dial,
		Env:          box.env,
		Subagents:    config.Subagents{Depth: a.Subagents.Depth, Concurrency: config.Concurrency(a.Subagents.Concurrency)},
		Host: agent.Host{
			Update: updates.send, Approve: a.approve, Ask: a.question, BeforeCall: a.device.Confirm, Mask: a.mask.String,
		},
	})
	if err != nil {
		return "", err
	}
	defer k.Close()
	a.kernel.Store(k)
	defer a.kernel.Store(nil)
	ctx, cancel := context.WithCancel(ctx)
	var steering sync.WaitGroup
	steering.Go(func() { a.steer(ctx, k) })
	defer steering.Wait()
	defer cancel()

	if err := a.reachGoals(ctx, k); err != nil || !a.Task.IsBuiltInAgent() {
		return "", err
	}
	a.announcePrepared()
	return a.converse(ctx, result, updates, k.Run)
}

// converse gives an agent the prompt, and then each complaint of the check.
func (a *Attempt) converse(ctx context.Context, result *proto.Result, updates *updates, turn func(context.Context, session.Prompt) (string, error)) (answer string, err error) {
	prompt := session.Prompt{Key: "prompt", Text: a.Task.Prompt + a.conflictBrief()}
	for repairs := 0; ; repairs++ {
		if answer, err = turn(ctx, prompt); err != nil {
			return "", agentFailure(err)
		}
		updates.flush()
		answer = fmt.Sprintf("%.*s", maxOutputsBytes/4, a.mask.String(answer))
		complaint, err := a.check(ctx, result)
		switch {
		case err != nil || complaint == "":
			return answer, err
		case repairs == maxRepairs && len(a.unresolved()) > 0:
			return answer, failf(proto.CauseConflict, "the agent left conflicts in %s", commits.Some(a.unresolved()))
		case repairs == maxRepairs:
			return answer, failf(proto.CauseCheck, "its check still fails, with exit code %d, after %d repairs", *result.ExitCode, repairs)
		}
		prompt = session.Prompt{Key: "repair " + strconv.Itoa(repairs), Text: complaint}
	}
}

// project is the same for the tasks that share a build cache, and so already trust what the others leave.
func (a *Attempt) project() string {
	if a.builds == nil {
		return ""
	}
	return a.builds.Project()
}

func (a *Attempt) modelChoice() config.Choice {
	if m := a.Task.UseModel; m != nil {
		return config.Choice{Provider: m.Provider, Model: m.Name}
	}
	return config.Choice{Model: a.Task.Model}
}

func (a *Attempt) namedModel() (named kernel.Named) {
	if m := a.Task.UseModel; m != nil {
		if named = (kernel.Named{MaxOutput: m.MaxTokens, Instruction: m.SystemInstruction}); m.Key != nil {
			named.Key = strings.TrimSpace(a.secrets[*m.Key])
		}
	}
	return named
}

func agentFailure(err error) error {
	if limit, ok := errors.AsType[*agent.LimitError](err); ok {
		return failf(proto.CauseBudget, "its budget of %s is spent", limit.Limit)
	}
	return failf(proto.CauseAgent, "%v", err)
}

// check looks for conflicts and runs the task's check, and returns what to tell the agent if it is not done.
func (a *Attempt) check(ctx context.Context, result *proto.Result) (complaint string, err error) {
	if unresolved := a.unresolved(); len(unresolved) > 0 {
		return "The work is not done yet. These files still have conflict markers: " + commits.Some(unresolved), nil
	}
	if a.Task.Check == "" {
		return "", nil
	}
	var tail lastBytes
	masked := a.mask.Writer(&tail)
	err = a.runScript(ctx, a.Task.Check, io.MultiWriter(a.output, masked), result)
	_ = masked.Close()
	if f, ok := errors.AsType[failure](err); !ok || f.cause != proto.CauseExit {
		return "", err
	}
	return fmt.Sprintf("The work is not done yet. This check fails with %v:\n\n%s\n\nIts output ends:\n\n%s\n\nFix the cause.", err, a.Task.Check, tail), nil
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	*b = (*b)[max(len(*b)-checkTailBytes, 0):]
	return len(p), nil
}

func (*lastBytes) Close() error { return nil }

// steer passes on what people tell the agent, until ctx ends.
func (a *Attempt) steer(ctx context.Context, k *kernel.Kernel) {
	for next := 0; ; {
		order, reordered := a.orders()
		for ; next < len(order.Steering); next++ {
			if err := k.Steer(session.Prompt{Key: "steer " + strconv.Itoa(next), Text: order.Steering[next]}); err != nil {
				a.stop(agentFailure(err))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-reordered:
		}
	}
}
