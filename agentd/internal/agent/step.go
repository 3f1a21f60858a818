package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/proto/acp"
)

const (
	// maxCuts stops a model that runs into its output limit again and again.
	maxCuts = 8
	// busyWait is how long a person's agent tries a busy service, if it has no other model to turn to.
	busyWait = 5 * time.Minute
)

// stuck marks an error that resuming the same conversation would meet again.
type stuck struct{ error }

// step gets the model's next reply, and saves it.
func (a *Agent) step(ctx context.Context, state session.State) error {
	if err := a.meter.admit(a.Budget, a.root.State().Spent); err != nil {
		return err
	}
	defer a.meter.leave()
	a.learnWindow(ctx)
	req, reply, err := a.completeWithinWindow(ctx, state)
	if err != nil {
		return a.getPast(err, req)
	}
	saved := session.Reply{Message: reply.Message, Cut: reply.Cut}
	saved.Message.Author = a.Model.ID
	if reply.Cut {
		saved.Message.Calls = nil
	}
	var fault lapse
	if !reply.Cut && len(reply.Message.Calls) == 0 {
		fault = a.lapseIn(state, reply.Message.Text)
		saved.Correction = fault.correction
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
		return stuck{fmt.Errorf("the model reached its output limit %d times in a row; raise maxOutputTokens", state.Cuts+1)}
	}
	if fault != (lapse{}) {
		// A goal that is resumed gets as many tries again.
		if (state.Corrections+1)%maxLapses == 0 {
			return stuck{fmt.Errorf("the model %s, and gave no answer in %d tries", fault.what, maxLapses)}
		}
		a.say(acp.Notice, "the model "+fault.what+"; asking again")
	}
	return nil
}

// getPast returns nil if it has changed what made a request fail, so that the step is worth taking again.
func (a *Agent) getPast(err error, req model.Request) error {
	switch e, ok := errors.AsType[*model.Error](err); {
	case !ok:
	case e.Failure == model.StaleReasoning && slices.ContainsFunc(req.Messages, model.Message.HasReasoning):
		// Reasoning is signed along with all that came before it, which a summary or a new tool changes.
		a.say(acp.Notice, "the service no longer takes the model's earlier reasoning; going on without it")
		return a.session.Append(session.Record{DropReasoning: true})
	case e.AboutEffort && a.Model.Effort != "":
		a.say(acp.Notice, fmt.Sprintf("going on without the effort %q, since %v", a.Model.Effort, e))
		a.Model.Effort = ""
		return nil
	case e.Unavailable() && a.Model.Fallback != nil:
		a.Model = *a.Model.Fallback
		a.say(acp.Notice, fmt.Sprintf("%v; carrying on with %s", err, a.Model.ID))
		return nil
	}
	return err
}

func (a *Agent) complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	retry := model.Retry{Waiting: func(cause error, delay time.Duration) {
		a.say(acp.Notice, fmt.Sprintf("%v; trying again in %s", cause, delay.Round(100*time.Millisecond)))
	}}
	if a.Model.Fallback == nil {
		retry.Patient, retry.WhileBusy = a.Unattended, busyWait
	}
	req.Effort = a.Model.Effort
	if a.blind.Load() {
		req, _ = req.WithoutImages()
	}
	reply, err := retry.Complete(ctx, a.Model, req, stream)
	// Otherwise one image would have a model without vision refuse the session for ever.
	if e, ok := errors.AsType[*model.Error](err); ok && e.Failure == model.Refused {
		if plain, had := req.WithoutImages(); had {
			if reply, err = retry.Complete(ctx, a.Model, plain, stream); err == nil {
				a.blind.Store(true)
				a.say(acp.Notice, fmt.Sprintf("leaving images out, since %v", e))
			}
		}
	}
	return reply, err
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
	a.emit(acp.Update{Kind: acp.UsageUpdated, Usage: acp.Usage{Used: r.Spend.Tokens(), Size: a.Model.Window, Total: a.root.State().Spent, Model: a.Model.ID}})
	return nil
}
