package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// A call is one of the model's calls on its way to a result.
type call struct {
	model.Call
	index int
	// name is unique in the session, and key everywhere.
	name, key string
	plan      tool.Plan
	mustAsk   bool
	// room is the most bytes of the result that the model sees.
	room int
	// invalid says why it has no plan.
	invalid error
	// earlier has the results of the same call in the rounds just before, and repeats counts this one with those like it.
	earlier []model.Message
	repeats int

	stages []*stage
	// after closes when the calls that this one depends on are over.
	after []chan struct{}
	// peers are earlier calls that this one may pass while they are unanswered.
	peers []*call
	// asksAfter is the call before this one among those that must ask.
	asksAfter *call
	// decided closes when the call is allowed or denied, and done when it is over.
	decided, done chan struct{}
}

// runRound gives a result to each call of the open round that lacks one. After
// an error, calls that are running finish, and the others stay pending.
func (a *Agent) runRound(ctx context.Context, state session.State) error {
	all := a.planRound(state)
	calls, err := a.orderRound(state, all)
	if err != nil {
		return err
	}
	defer a.lendSlot(ctx, calls)()
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var wg sync.WaitGroup
	errs := make([]error, len(calls))
	for i, c := range calls {
		wg.Go(func() {
			defer c.release()
			// A question that nobody answers need not hold up the rest.
			if errs[i] = a.perform(ctx, waiting, c); errs[i] != nil && !errors.Is(errs[i], ErrNobody) {
				stop(errs[i])
			}
		})
	}
	wg.Wait()
	return cmp.Or(context.Cause(waiting), cmp.Or(errs...), goingInCircles(all))
}

// planRound returns the calls that lack a result.
func (a *Agent) planRound(state session.State) (calls []*call) {
	round, room := state.Round, a.resultRoom(state)
	for i, wish := range round.Reply.Calls {
		if round.Results[i] != nil {
			continue
		}
		name := callName(round.Checkpoint, i)
		c := &call{Call: wish, index: i, name: name, key: a.session.ID + "." + name, room: room, decided: make(chan struct{}), done: make(chan struct{})}
		c.plan, c.invalid = a.plan(c)
		calls = append(calls, c)
	}
	noteEarlier(state, calls)
	return calls
}

// orderRound returns the calls that can run, in their order, and ends the others.
func (a *Agent) orderRound(state session.State, all []*call) (calls []*call, _ error) {
	var lastAsking *call
	graph := order{}
	for _, c := range all {
		a.emit(acp.Update{Kind: acp.ToolCallBegun, Call: acp.ToolCall{
			ID: c.key, Name: c.Name, Title: a.title(c), Kind: cmp.Or(c.plan.Kind, acp.Other), Status: acp.Pending, Input: c.input(),
		}})
		if state.Round.Started[c.index] {
			c.invalid = refusal(session.OutcomeUnknown)
		}
		if c.invalid != nil {
			if err := a.finish(c, failure(c.invalid)); err != nil {
				return nil, err
			}
			continue
		}
		if c.mustAsk = a.check(c, c.plan.Needs).Decision == permission.Ask; c.mustAsk {
			c.asksAfter, lastAsking = lastAsking, c
		}
		graph.add(c)
		calls = append(calls, c)
	}
	return calls, nil
}

func (a *Agent) plan(c *call) (tool.Plan, error) {
	t, ok := a.find(c.Name)
	if !ok {
		return tool.Plan{}, fmt.Errorf("there is no tool %q; use one of %s", c.Name, strings.Join(slices.Sorted(maps.Keys(a.tools)), ", "))
	}
	c.Name = t.Name
	return t.Plan(c.Arguments)
}

// title is masked before it is cut, which could leave half a secret.
func (a *Agent) title(c *call) string { return tool.Line(a.Mask.Apply(cmp.Or(c.plan.Title, c.Name))) }

func (c *call) input() json.RawMessage {
	if raw := []byte(c.Arguments); json.Valid(raw) {
		return raw
	}
	return nil
}

func (a *Agent) check(c *call, needs []permission.Need) permission.Verdict {
	return a.gate.Check(c.Name, needs, a.root.Granted)
}

func failure(err error) tool.Result { return tool.Result{Text: err.Error(), Failed: true} }

// finish saves a call's result, and reports it.
func (a *Agent) finish(c *call, r tool.Result) error {
	text, err := a.present(c, r.Text)
	if err != nil {
		return err
	}
	shown := cmp.Or(a.coloured(c, r.Text), text)
	if c.repeats = c.countRepeats(text, r.Failed); c.repeats >= warnAtRepeats {
		text += fmt.Sprintf(repeatWarning, c.repeats)
	}
	if err := a.session.Append(session.Record{Result: &session.Result{Call: c.index, Text: text, Images: r.Images, Failed: r.Failed}}); err != nil {
		return err
	}
	a.emit(ended(c.key, shown, r.Failed))
	return nil
}

func ended(key, output string, failed bool) acp.Update {
	status := acp.Completed
	if failed {
		status = acp.Failed
	}
	return acp.Update{Kind: acp.ToolCallUpdated, Call: acp.ToolCall{ID: key, Status: status, Output: output}}
}
