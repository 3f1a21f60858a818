package events

import (
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Mark is a payload that makes all earlier ones with the same key needless.
type Mark interface {
	Payload
	Key() string
}

// ScheduleMoved is where a Schedule stands.
type ScheduleMoved struct {
	Schedule proto.Ref `json:"schedule"`
	Paused   bool      `json:"paused,omitempty"`
	// Reason says why it is paused, unless a person paused it.
	Reason string `json:"reason,omitempty"`
	// Next is zero while it is paused.
	Next time.Time `json:"next,omitzero"`
	// Run is the last that it started.
	Run proto.RunID `json:"run,omitempty"`
	// History has its latest firings, newest first.
	History []proto.Firing `json:"history,omitempty"`
}

// ScheduleFired says that a Schedule started a run, or why it did not.
type ScheduleFired struct {
	Schedule proto.Ref    `json:"schedule"`
	Firing   proto.Firing `json:"firing"`
}

// ScheduleSwitched says that a Schedule was paused or resumed. Whoever resumes it becomes its author.
type ScheduleSwitched struct {
	Schedule proto.Ref `json:"schedule"`
	Paused   bool      `json:"paused"`
	// By is empty if the gateway paused it, and Reason then says why.
	By     proto.Actor `json:"by"`
	Reason string      `json:"reason,omitempty"`
}

// NotifierSaved records a notifier, with its URL and secret.
type NotifierSaved struct {
	Name string             `json:"name"`
	Spec proto.NotifierSpec `json:"spec"`
	// After is the seq of the last event that is no concern of it.
	After uint64 `json:"after"`
}

// NotifierChanged says that a notifier was saved or deleted.
type NotifierChanged struct {
	Name    string      `json:"name"`
	Deleted bool        `json:"deleted,omitempty"`
	By      proto.Actor `json:"by"`
}

// NotifierMoved is how far a notifier has come, and why its latest try failed.
type NotifierMoved struct {
	Name  string `json:"name"`
	Seq   uint64 `json:"seq"`
	Error string `json:"error,omitempty"`
}

// Key implements [Mark].
func (m ScheduleMoved) Key() string { return "schedule/" + m.Schedule.Atespace + "/" + m.Schedule.Name }

// Key implements [Mark].
func (m NotifierMoved) Key() string { return "notifier/" + m.Name }

func (ScheduleMoved) Kind() Kind    { return "private.schedule_moved" }
func (ScheduleFired) Kind() Kind    { return "schedule.fired" }
func (ScheduleSwitched) Kind() Kind { return "schedule.switched" }
func (NotifierSaved) Kind() Kind    { return "private.notifier_saved" }
func (NotifierChanged) Kind() Kind  { return "settings.notifier_changed" }
func (NotifierMoved) Kind() Kind    { return "private.notifier_moved" }
