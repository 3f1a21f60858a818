package agent

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// earlierAnswersWait is how long an approved command waits for the answers on earlier
// ones, so that answers given together keep the model's order.
const earlierAnswersWait = time.Second

// A refusal ends a call without running it. The model is told why.
type refusal string

func (r refusal) Error() string { return string(r) }

// perform takes a call through the gate to its result. It waits under waiting,
// and runs under ctx. An error leaves the call without a result.
func (a *Agent) perform(ctx, waiting context.Context, c *call) error {
	err := a.authorize(waiting, c)
	close(c.decided)
	if err == nil {
		err = c.awaitTurn(waiting)
	}
	if err == nil {
		err = a.execute(ctx, waiting, c)
	}
	if r, ok := errors.AsType[refusal](err); ok {
		return a.finish(c, failure(r))
	}
	return err
}

func (c *call) awaitTurn(ctx context.Context) error {
	if len(c.peers) > 0 {
		patient, cancel := context.WithTimeout(ctx, earlierAnswersWait)
		defer cancel()
		for _, peer := range c.peers {
			_ = await(patient, peer.decided) // Past the deadline, the peer is passed.
		}
	}
	if err := await(ctx, c.after...); err != nil {
		return err
	}
	for _, peer := range c.peers {
		select {
		case <-peer.decided:
			if err := await(ctx, peer.done); err != nil {
				return err
			}
		default:
		}
	}
	return nil
}

func await(ctx context.Context, events ...chan struct{}) error {
	for _, event := range events {
		select {
		case <-event:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (a *Agent) execute(ctx, waiting context.Context, c *call) error {
	var units int64
	switch c.plan.Effects.Scope {
	case tool.Anything:
		units = int64(a.Concurrency)
	case tool.Listed:
		units = 1
	case tool.Delegated, tool.Waiting:
	}
	if units > 0 {
		if err := a.lease.Acquire(waiting, units); err != nil {
			return context.Cause(waiting)
		}
		defer a.lease.Release(units)
	}
	if a.BeforeCall != nil {
		if err := a.BeforeCall(waiting); err != nil {
			return err
		}
	}
	plan, err := a.replan(c)
	if err != nil {
		return refusal(err.Error())
	}
	if waiting.Err() != nil {
		return context.Cause(waiting)
	}
	if !plan.Repeatable {
		if err := a.session.Append(session.Record{Started: &c.index}); err != nil {
			return err
		}
	}
	a.emit(acp.Update{Kind: acp.ToolCallUpdated, Call: acp.ToolCall{ID: c.key, Status: acp.InProgress}})
	result, err := a.run(ctx, c, plan)
	if halt, ok := errors.AsType[tool.Halt](err); ok {
		return halt.Err
	}
	switch {
	case err != nil && ctx.Err() != nil && plan.Repeatable:
		return context.Cause(ctx)
	case err != nil && ctx.Err() != nil:
		result = tool.Result{Text: session.OutcomeUnknown + "\n" + result.Text, Failed: true}
	case err != nil:
		result = failure(err)
	}
	return a.finish(c, result)
}

func (a *Agent) run(ctx context.Context, c *call, plan tool.Plan) (tool.Result, error) {
	if a.Changing != nil && (plan.Effects.Scope == tool.Anything || len(plan.Effects.Writes) > 0) {
		defer a.Changing(plan.Effects.Writes)()
	}
	return plan.Run(ctx, a.env(c))
}

// replan looks at a call's paths again, since an earlier call may have made a link of one.
func (a *Agent) replan(c *call) (tool.Plan, error) {
	if len(c.plan.Effects.Reads)+len(c.plan.Effects.Writes) == 0 {
		return c.plan, nil
	}
	plan, err := a.tools[c.Name].Plan(c.Arguments)
	if err == nil && !reflect.DeepEqual(plan.Needs, c.plan.Needs) && a.check(c, plan.Needs).Decision != permission.Allow {
		err = errors.New("not run: the path now leads somewhere else; make the call again")
	}
	return plan, err
}

func (a *Agent) env(c *call) tool.Env {
	return tool.Env{
		Key:  c.key,
		Room: c.room,
		Mask: a.Mask,
		Allowed: func(n permission.Need) bool {
			return a.check(c, []permission.Need{n}).Decision == permission.Allow
		},
		Hidden: func(path string) bool {
			n := permission.Need{Capability: permission.Read, Subject: path}
			if path == c.plan.Subject || !a.gate.Restricts(c.Name, n) {
				return false
			}
			return a.check(c, []permission.Need{n}).Decision != permission.Allow
		},
	}
}
