package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/session"
	"github.com/axcrew/axcrew/proto/acp"
)

// maxCuts stops a model that runs into its output limit again and again.
const maxCuts = 8

// Resume is like [Agent.Run], for the session's newest goal.
func (a *Agent) Resume(ctx context.Context) (string, error) {
	state := a.session.State()
	if !state.Goal.Status.Open() {
		return outcome(state.Goal)
	}
	if a.depth == 0 {
		a.meter.start(state.Spent, a.Unattended)
	}
	if state.Goal.Status == session.Suspended {
		if err := a.mark(session.Active, ""); err != nil {
			return "", err
		}
	}
	if err := a.work(ctx); err != nil {
		_ = a.mark(session.Suspended, err.Error()) // A goal left active can be resumed as well.
		return "", err
	}
	if err := a.mark(session.Completed, ""); err != nil {
		return "", err
	}
	return outcome(a.session.State().Goal)
}

func outcome(g session.Goal) (string, error) {
	switch g.Status {
	case session.Completed:
		return g.Answer, nil
	case "":
		return "", errors.New("the session has no goal")
	default:
		return "", fmt.Errorf("the goal was %s", g.Status)
	}
}

func (a *Agent) mark(status session.Status, reason string) error {
	return a.session.Append(session.Record{Status: &session.Change{To: status, Reason: reason}})
}

// work returns nil once the model has answered and nothing is outstanding.
func (a *Agent) work(ctx context.Context) error {
	for {
		var err error
		switch state := a.session.State(); {
		case state.Answered && len(state.Inbox) == 0:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case state.Round.Pending > 0:
			err = a.runRound(ctx, state)
		case len(state.Inbox) > 0:
			err = a.deliver(len(state.Messages))
		default:
			err = a.step(ctx, state)
		}
		if err != nil {
			return err
		}
	}
}

func (a *Agent) deliver(from int) error {
	if err := a.session.Append(session.Record{Deliver: true}); err != nil {
		return err
	}
	for _, m := range a.session.State().Messages[from:] {
		a.say(acp.UserMessageChunk, m.Text)
	}
	return nil
}

// step gets the model's next reply, and saves it.
func (a *Agent) step(ctx context.Context, state session.State) error {
	if err := a.meter.admit(a.Budget, a.root.State().Spent); err != nil {
		return err
	}
	defer a.meter.leave()
	req, reply, err := a.completeWithinWindow(ctx, state)
	if err != nil {
		return err
	}
	saved := session.Reply{Message: reply.Message, Cut: reply.Cut}
	saved.Message.Author = a.Model.ID
	if reply.Cut {
		saved.Message.Calls = nil
	}
	a.nameCalls(saved.Message.Calls)
	if reply.Usage != nil && reply.Usage.Input > 0 {
		saved.Scale = max(float64(reply.Usage.Input)/float64(req.Tokens()), minScale)
	}
	spend := a.cost(req, reply)
	spend.Steps = 1
	if err := a.save(session.Record{Reply: &saved, Spend: spend}); err != nil {
		return err
	}
	if reply.Cut && state.Cuts+1 >= maxCuts {
		return fmt.Errorf("the model reached its output limit %d times in a row; raise maxOutputTokens", state.Cuts+1)
	}
	return nil
}

func (a *Agent) complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	retry := model.Retry{Patient: a.Unattended, Waiting: func(cause error, delay time.Duration) {
		a.say(acp.Notice, fmt.Sprintf("%v; trying again in %s", cause, delay.Round(100*time.Millisecond)))
	}}
	return retry.Complete(ctx, a.Model, req, stream)
}

func (a *Agent) stream(d model.Delta) {
	if d.Thought {
		a.say(acp.AgentThoughtChunk, d.Text)
	} else {
		a.say(acp.AgentMessageChunk, d.Text)
	}
}

// nameCalls gives a new ID to each call whose own is missing or used. Nine
// letters and digits suit the strictest service.
func (a *Agent) nameCalls(calls []model.Call) {
	seen := make(map[string]bool, len(calls))
	for i := range calls {
		c := &calls[i]
		if c.ID == "" || seen[c.ID] || a.session.HasCall(c.ID) {
			c.ID = rand.Text()[:9]
		}
		if c.Name == "" {
			c.Name = "unnamed"
		}
		seen[c.ID] = true
	}
}

// cost estimates what the provider did not report, so that budgets still bind.
func (a *Agent) cost(req model.Request, reply model.Reply) acp.Spend {
	u := reply.Usage
	if u == nil {
		u = &model.Usage{Input: req.Tokens(), Output: reply.Message.Tokens()}
	}
	return acp.Spend{
		InputTokens: u.Input, CachedTokens: u.Cached, OutputTokens: u.Output,
		USD: a.Model.Price.Of(*u), Estimated: reply.Usage == nil,
	}
}

// save appends the record of a request, and reports what has been spent.
func (a *Agent) save(r session.Record) error {
	if a.depth > 0 {
		if err := a.root.Append(session.Record{Spend: r.Spend}); err != nil {
			return err
		}
	}
	if err := a.session.Append(r); err != nil {
		return err
	}
	a.emit(acp.Update{Kind: acp.UsageUpdated, Usage: acp.Usage{Used: r.Spend.Tokens(), Size: a.Model.Window, Total: a.root.State().Spent}})
	return nil
}
