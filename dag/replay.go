package dag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Replay makes every decision of a run again from the inputs in its log, and
// compares the events that result with those recorded.
func Replay(log iter.Seq2[events.Event, error]) (proto.Replay, error) {
	var (
		replay  replay
		outcome proto.Replay
	)
	for e, err := range upgraded(log, &replay.old) {
		if err != nil {
			return outcome, err
		}
		outcome.Mismatch = replay.take(e)
		if outcome.Mismatch != "" {
			return outcome, nil
		}
		if !e.Kind().Private() {
			outcome.Events++
		}
	}
	switch {
	case replay.opening == nil:
		return outcome, ErrNoRun
	case replay.run == nil:
		outcome.Mismatch = "the log ends before the run has tasks"
	case len(replay.derived) > 0:
		outcome.Mismatch = fmt.Sprintf("the log ends where the scheduler decides %s", replay.derived[0].Kind())
	}
	return outcome, nil
}

type replay struct {
	// opening is the log's first event. run is nil until the second has given it tasks.
	opening *events.Event
	run     *Run
	// derived has the events of the current decision that the log has yet to show.
	derived []events.Event
	// old is whether the run began in the first format.
	old bool
}

// take checks the log's next event, and describes any mismatch.
func (p *replay) take(e events.Event) string {
	switch payload := e.Payload.(type) {
	case events.RunPlanned:
		if p.opening == nil {
			p.opening = &e
			return ""
		}
	case events.TasksAdded:
		if p.opening != nil && p.run == nil {
			submitted := p.opening.Payload.(events.RunPlanned)
			submitted.Plan = new(*submitted.Plan)
			submitted.Plan.Tasks = payload.Tasks
			p.run, p.derived = Start(e.Run, submitted, e.Time)
			if mismatch := p.compare(*p.opening); mismatch != "" {
				return mismatch
			}
		}
	}
	if len(p.derived) == 0 && p.run != nil {
		if p.old && e.Input == "" && e.Serial == 0 {
			e.Input = inferInput(e)
		}
		p.derived = p.run.redo(e)
	}
	return p.compare(e)
}

// compare uses up the next derived event, which e should equal.
func (p *replay) compare(e events.Event) string {
	if len(p.derived) == 0 {
		return fmt.Sprintf("event %d (%s) follows from no input", e.Seq, e.Kind())
	}
	derived := p.derived[0]
	derived.Seq, p.derived = e.Seq, p.derived[1:]
	if reflect.DeepEqual(e, derived) {
		return ""
	}
	// They may still differ only in what JSON does not keep.
	recorded, _ := json.Marshal(e)
	expected, _ := json.Marshal(derived)
	if !bytes.Equal(recorded, expected) {
		return fmt.Sprintf("the log has %.1000s where the scheduler decides %.1000s", recorded, expected)
	}
	return ""
}

// redo makes the decision whose first event is e. A refused input yields no events.
func (r *Run) redo(e events.Event) []events.Event {
	id := proto.AttemptID{Run: e.Run, Task: e.Task, Number: e.Attempt}
	if e.Serial != 0 {
		return r.redoReport(id, e)
	}
	// A payload of the wrong kind gives empty details, and then a mismatch.
	switch e.Input {
	case events.InputClaim:
		started, _ := e.Payload.(events.TaskStarted)
		return r.Bind(e.Task, e.Device, started.DeviceName, e.Time)
	case events.InputSilence:
		stalled, _ := e.Payload.(events.TaskStalled)
		return r.Stall(id, e.Device, stalled.Since, e.Time)
	case events.InputContact:
		return r.Reconnect(id, e.Device, e.Time)
	case events.InputLoss:
		why, _ := e.Payload.(events.TaskStopping)
		return r.Abandon(id, e.Device, why, e.Time)
	case events.InputDeadline:
		return r.Expire(e.Time)
	case events.InputTurn:
		return r.Admit(e.Time)
	case events.InputRestore:
		return r.Doubt(e.Time)
	case events.InputRequest:
		return r.redoRequest(e)
	}
	return nil
}

func (r *Run) redoRequest(e events.Event) (derived []events.Event) {
	switch p := e.Payload.(type) {
	case events.RunCancelling:
		return r.cancel(p, e.Time)
	case events.RunRetried:
		derived, _ = r.retry(p, e.Time)
	case events.TaskSuspending:
		derived, _ = r.Suspend(e.Task, p.By, e.Time)
	case events.TaskResuming:
		derived, _ = r.Resume(e.Task, p.By, e.Time)
	case events.TaskEntered:
		derived, _ = r.Enter(e.Task, p, e.Time)
	case events.AgentSteered:
		if t := r.byName[e.Task]; t != nil && t.thread != nil && t.isListening() {
			derived = r.steer(t, p.Message, e.Time)
		}
	case events.TaskRevised:
		if t := r.byName[e.Task]; t != nil && t.thread != nil {
			derived, _ = r.say(t, p.Message, e.Time)
		}
	case events.PermissionResolved:
		answer := proto.Answer{Option: p.Option, Reason: p.Reason, Text: p.Text, Comments: p.Comments, Tasks: p.Tasks}
		derived, _ = r.answer(p.RequestID, answer, events.Message{By: p.By, Key: p.Key}, e.Time)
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
		report.Usage = &p.Spent
	case events.WorkspacePinned:
		report.Base = &p.RepoCommit
	case events.WorkspaceChanged:
		report.Change = &p.Change
	case events.WorkspacePushed:
		report.Push = &p.Push
	case events.TaskDelegated:
		report.Delegation = &p.Delegation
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
