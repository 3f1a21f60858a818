package dag

import (
	"iter"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// In the log's first format a run's plan held its tasks, and decisions did not
// record their inputs. Such logs are never rewritten, so this file reads them as today's.

// upgraded yields a log in which the tasks of a first-format plan have an event of their own. It sets *old if there were any.
func upgraded(log iter.Seq2[events.Event, error], old *bool) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for e, err := range log {
			if planned, ok := e.Payload.(events.RunPlanned); ok && len(planned.Plan.Tasks) > 0 {
				*old = true
				opening := events.Event{Time: e.Time, Run: e.Run, Input: events.InputSubmission}
				opening.Payload, e.Payload = splitPlan(planned)
				if !yield(opening, nil) {
					return
				}
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// inferInput returns the only input that, in the first format, began a decision with e.
func inferInput(e events.Event) events.Input {
	switch p := e.Payload.(type) {
	case events.TaskStarted:
		return events.InputClaim
	case events.TaskStalled:
		return events.InputSilence
	case events.TaskReconnected:
		return events.InputContact
	case events.RunRestored:
		return events.InputRestore
	case events.RunCancelling, events.RunRetried, events.TaskSuspending, events.TaskResuming, events.TaskEntered, events.AgentSteered:
		return events.InputRequest
	case events.TaskStopping:
		if p.Cause != proto.CauseCancelled { // or else a teardown has run out of time
			return events.InputLoss
		}
	case events.PermissionResolved:
		if p.Option != "" {
			return events.InputRequest
		}
	}
	return events.InputDeadline
}
