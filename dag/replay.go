package dag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Replay makes every decision of a run again from the inputs in its log, and
// compares the events that result with those recorded.
func Replay(log iter.Seq2[events.Event, error]) (proto.Replay, error) {
	var (
		r       *Run
		derived []events.Event
		outcome proto.Replay
	)
	for e, err := range log {
		if err != nil {
			return outcome, err
		}
		if planned, ok := e.Payload.(events.RunPlanned); ok && r == nil {
			r, derived = Start(e.Run, planned, e.Time)
		} else if len(derived) == 0 && r != nil {
			derived = r.redo(e)
		}
		if len(derived) == 0 {
			outcome.Mismatch = fmt.Sprintf("event %d (%s) follows from no input", e.Seq, e.Kind())
			return outcome, nil
		}
		derived[0].Seq = e.Seq
		recorded, _ := json.Marshal(e)
		expected, _ := json.Marshal(derived[0])
		if !bytes.Equal(recorded, expected) {
			outcome.Mismatch = fmt.Sprintf("the log has %.1000s where the scheduler decides %.1000s", recorded, expected)
			return outcome, nil
		}
		derived = derived[1:]
		if !e.Kind().Private() {
			outcome.Events++
		}
	}
	if r == nil {
		return outcome, ErrNoRun
	}
	if len(derived) > 0 {
		outcome.Mismatch = fmt.Sprintf("the log ends where the scheduler decides %s", derived[0].Kind())
	}
	return outcome, nil
}

// redo makes the decision whose first event is e. A refused input yields no events.
func (r *Run) redo(e events.Event) (derived []events.Event) {
	id := proto.AttemptID{Run: e.Run, Task: e.Task, Number: e.Attempt}
	if e.Serial != 0 {
		return r.redoReport(id, e)
	}
	switch p := e.Payload.(type) {
	case events.TaskStarted:
		return r.Bind(e.Task, e.Device, p.DeviceName, e.Time)
	case events.TaskStalled:
		return r.Stall(id, e.Device, p.Since, e.Time)
	case events.TaskReconnected:
		return r.Reconnect(id, e.Device, e.Time)
	case events.TaskStopping:
		if p.Cause == proto.CauseCancelled { // a teardown has run out of time
			return r.Expire(e.Time)
		}
		return r.Abandon(id, e.Device, p, e.Time)
	case events.RunRestored:
		return r.Doubt(e.Time)
	case events.RunCancelling:
		return r.cancel(p, e.Time)
	case events.RunRetried:
		derived, _ = r.Retry(proto.RetryRequest{From: p.From, Only: p.Only}, p.By, e.Time)
	case events.TaskSuspending:
		derived, _ = r.Suspend(e.Task, p.By, e.Time)
	case events.TaskResuming:
		derived, _ = r.Resume(e.Task, p.By, e.Time)
	case events.TaskEntered:
		derived, _ = r.Enter(e.Task, p, e.Time)
	case events.AgentSteered:
		derived, _ = r.Steer(e.Task, p.Text, p.By, e.Time)
	case events.PermissionResolved:
		if p.Option == "" {
			return r.Expire(e.Time)
		}
		derived, _ = r.Resolve(p.RequestID, proto.Answer{Option: p.Option, Reason: p.Reason, Text: p.Text}, p.By, e.Time)
	default:
		return r.Expire(e.Time)
	}
	return derived
}

func (r *Run) redoReport(id proto.AttemptID, e events.Event) []events.Event {
	report := proto.Report{Serial: e.Serial, Attempt: id}
	switch p := e.Payload.(type) {
	case events.TaskOutput:
		report.Output = p.Bytes()
	case events.AgentUpdate:
		report.Update = p.RawMessage
	case events.AgentUsage:
		report.Usage = &p.Usage
	case events.WorkspacePinned:
		report.Base = &p.RepoCommit
	case events.WorkspaceChanged:
		report.Change = &p.Change
	case events.TaskDelivering:
		report.Finish = &proto.Finish{}
	case events.TaskPrepared:
		report.Stage = proto.StagePrepared
	case events.TaskSuspended:
		report.Stage = proto.StageSuspended
	case events.TaskResumed:
		report.Stage = proto.StageResumed
	case events.EgressRefused:
		report.Refused = p.Host
	case events.PermissionRequested:
		report.Request = &proto.Request{Key: p.Key, Ask: p.Ask}
	case events.TaskCompleted:
		report.Result = &p.Result
	case events.TaskFailed:
		report.Result = &p.Result
	case events.TaskRetrying:
		report.Result = &p.Result
	case events.TaskCancelled:
		report.Result = &p.Result
	}
	return r.Report(e.Device, report, e.Time)
}
