package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
)

// Resume is like [Agent.Run], for the session's newest goal. One that has completed goes on if there are messages to read.
func (a *Agent) Resume(ctx context.Context) (string, error) {
	state := a.session.State()
	if state.Goal.Status == session.Completed && len(state.Inbox) > 0 {
		if err := a.deliver(); err != nil {
			return "", err
		}
	} else if !state.Goal.Status.Open() {
		return outcome(state.Goal)
	}
	if a.depth == 0 {
		a.Model = a.family.Model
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
			err = a.deliver()
		default:
			err = a.step(ctx, state)
		}
		if err != nil {
			return err
		}
	}
}

func (a *Agent) deliver() error {
	delivered, err := a.session.Deliver()
	for _, p := range delivered {
		a.echo(p)
	}
	return err
}
