package attempt

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/device/outputs"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/proto"
)

// runAgent reaches the workspaces' goals, and then works on the prompt, if there is one,
// until the check, if there is one, passes. Each step is keyed, so that after a
// restart or a suspension the session skips what it has done.
func (a *Attempt) runAgent(ctx context.Context, result *proto.Result) (answer string, err error) {
	updates := a.reporter.Updates()
	defer updates.Flush()
	box, err := a.agentBox()
	if err != nil {
		return "", err
	}
	skills, err := a.workspaceSkills()
	if err != nil {
		return "", err
	}
	if err := a.fetchSession(ctx); err != nil {
		return "", err
	}
	budget := a.Task.Budget
	choice, instruction := a.modelChoice()
	proxy, err := a.ownProxy(a.output)
	if err != nil {
		return "", err
	}
	dial, stopDialling := proxy.Dialer(ctx)
	defer stopDialling()
	h, err := harness.ForTask(harness.Options{
		Config: a.device.Config, SessionID: a.sessionID(),
		Model: choice, Instruction: instruction,
		Budget:       agent.Budget{Steps: budget.Steps, Tokens: int(budget.Tokens), USD: budget.USD},
		Confinement:  harness.Confinement{None: a.Task.Sandbox == proto.SandboxNone, Image: a.Task.Image, Hosts: a.Task.Egress, AskForHosts: a.device.Network},
		Permissions:  a.Task.Permissions,
		MCPServers:   a.workspaceServers(),
		Skills:       skills,
		WatchBrowser: updates.SendView,
		Depth:        a.Task.Depth, Tools: a.outputTools(), Delegation: a.delegation(),
		Subagents: config.Subagents{Depth: a.Subagents.Depth, Concurrency: config.Concurrency(a.Subagents.Concurrency)},
		Host: agent.Host{
			Update: updates.Send, Approve: a.approve, Ask: a.question, BeforeCall: a.device.Confirm, Mask: a.reporter.Secrets.Mask,
		},
	}, harness.Task{Sandbox: box, Project: a.workspace.Project(), Reach: a.withinCeiling, Dial: dial, Env: box.env})
	if err != nil {
		return "", err
	}
	defer h.Close()
	a.harness.Store(h)
	defer a.harness.Store(nil)
	if a.goesOnInSession() {
		err = a.takeOver(h.Session)
	}
	// A goal for a workspace would take the place of one that the conversation is in the middle of.
	if _, begun := h.Session.Goal(a.taskPrompt().Key); err == nil && !begun {
		err = a.reachGoals(ctx, h)
	}
	if err != nil || !a.Task.IsBuiltInAgent() {
		a.record.set(func(r *record) { r.Spent = cmp.Or(r.Spent, h.Session.State().Spent) }) // an outside agent has the rest of the budget
		return "", err
	}
	a.announcePrepared()
	defer beside(ctx, a.keepSavingTime)()
	return a.converse(ctx, result, updates, func(ctx context.Context, prompt session.Prompt) (said, error) { return a.builtInTurn(ctx, h, prompt) })
}

func (a *Attempt) outputTools() []tool.Tool {
	if len(a.Task.Outputs) == 0 || !a.Task.IsBuiltInAgent() {
		return nil
	}
	return []tool.Tool{outputs.Schemas(a.Task.Outputs).Tool(func(lines string) error { return workspace.AddOutputs(a.box, lines) })}
}

// builtInTurn has the agent work on a prompt, and passes on what people tell it meanwhile.
func (a *Attempt) builtInTurn(ctx context.Context, h *harness.Harness, prompt session.Prompt) (s said, err error) {
	passed := 0
	passOn := func(order proto.Order) (enough bool) {
		for messages := a.messages(order); passed < len(messages); passed++ {
			if err := h.Steer(messages[passed]); err != nil {
				a.stop(agentFailure(err))
			}
		}
		s.read = len(order.Steering)
		return false
	}
	order, _ := a.reporter.Order()
	passOn(order)
	stop := beside(ctx, func(ctx context.Context) { _, _ = a.reporter.AwaitOrder(ctx, passOn) })
	if _, known := h.Session.Goal(prompt.Key); known { // the session is at that prompt, or at a later one
		s.answer, err = h.Resume(ctx)
	} else {
		s.answer, err = h.Run(ctx, prompt)
	}
	stop()
	s.read = max(s.read-len(h.Session.State().Inbox), 0)
	return s, err
}

// beside starts a job, and returns what ends it and waits for it.
func beside(ctx context.Context, job func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { job(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// modelChoice never sets an address, so a saved Model's key goes only where the device's settings say.
func (a *Attempt) modelChoice() (choice config.Choice, instruction string) {
	m := a.Task.UseModel
	if m == nil {
		return config.Choice{Model: a.Task.Model}, ""
	}
	choice = config.Choice{Provider: m.Provider, Model: m.Name, MaxOutput: m.MaxTokens}
	if m.Key != nil {
		choice.Key = strings.TrimSpace(a.secrets[*m.Key])
	}
	return choice, m.SystemInstruction
}

func agentFailure(err error) error {
	if limit, ok := errors.AsType[*agent.LimitError](err); ok {
		return report.Failf(proto.CauseBudget, "its budget of %s is spent", limit.Limit)
	}
	return report.Failf(proto.CauseAgent, "%v", err)
}
