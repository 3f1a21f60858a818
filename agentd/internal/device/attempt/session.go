package attempt

import (
	"context"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
)

// sessionID names the built-in agent's session: that of the attempt which began the conversation on this device.
func (a *Attempt) sessionID() string {
	if a.Task.IsBuiltInAgent() {
		return a.conversationSlug()
	}
	return Slug(a.Attempt)
}

func (a *Attempt) conversationSlug() string {
	id := a.Attempt
	if a.Continuation != nil {
		id.Number = a.Continuation.Session
	}
	return Slug(id)
}

func (a *Attempt) goesOnInSession() bool { return a.Continuation != nil && a.Task.IsBuiltInAgent() }

// hasBegunSession reports whether this very attempt has got as far as working in its session.
func (a *Attempt) hasBegunSession() bool {
	sessions := harness.Sessions(a.device.Config)
	if !a.goesOnInSession() {
		return sessions.Has(a.sessionID())
	}
	state, _ := sessions.Read(a.sessionID(), func(session.Record) {})
	return state.Attempt == a.Attempt.Number
}

// fetchSession rebuilds the session from the run's log, if the attempt goes on with one that the device does not have.
func (a *Attempt) fetchSession(ctx context.Context) error {
	sessions := harness.Sessions(a.device.Config)
	if !a.goesOnInSession() || sessions.Has(a.sessionID()) {
		return nil
	}
	conversation, err := a.workspace.Conversation(ctx)
	if err != nil {
		return err
	}
	return sessions.Rebuild(a.sessionID(), session.Header{}, conversation)
}

// takeOver gives an attempt that goes on in a session a budget of its own.
func (a *Attempt) takeOver(s *session.Session) error {
	if s.State().Attempt == a.Attempt.Number {
		return nil
	}
	return s.Append(session.Record{Attempt: a.Attempt.Number})
}
