package events

import (
	"time"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto"
)

// TaskReady says that a task now waits only for a device.
type TaskReady struct{}

// TaskStarted says that an attempt is bound to a device.
type TaskStarted struct {
	DeviceName string `json:"device_name"`
}

// TaskOutput is a piece of what an attempt printed, on standard output or error.
type TaskOutput struct {
	Text string `json:"text,omitempty"`
	// Data replaces Text when the piece is not UTF-8.
	Data []byte `json:"data,omitempty"`
}

// Output returns the payload that carries b exactly.
func Output(b []byte) TaskOutput {
	if utf8.Valid(b) {
		return TaskOutput{Text: string(b)}
	}
	return TaskOutput{Data: b}
}

// Bytes returns what was printed.
func (o TaskOutput) Bytes() []byte {
	if o.Data != nil {
		return o.Data
	}
	return []byte(o.Text)
}

// String returns what was printed, which may not be UTF-8.
func (o TaskOutput) String() string { return o.Text + string(o.Data) }

// TaskStalled says that an attempt's device has fallen silent.
type TaskStalled struct {
	// Since is when it was last heard from, or when the gateway last started.
	Since time.Time `json:"since"`
	// LostAt is when the attempt will be given up.
	LostAt time.Time `json:"lost_at"`
}

// TaskReconnected says that a stalled attempt's device is back in time.
type TaskReconnected struct{}

// TaskStopping says that an attempt's device has been told to end it.
type TaskStopping struct {
	Cause  proto.Cause `json:"cause"`
	Reason string      `json:"reason"`
}

// TaskDelivering says that an attempt's command or agent has ended, and that its device is handing
// on its work. An agent's attempt always has one, and a command's only if that takes a while.
type TaskDelivering struct{}

// TaskRetrying says that an attempt failed and another will follow.
type TaskRetrying struct {
	proto.Result
	RetryAt time.Time `json:"retry_at"`
}

// TaskCompleted says that a task succeeded.
type TaskCompleted struct{ proto.Result }

// TaskFailed says that a task failed and has no retries left.
type TaskFailed struct{ proto.Result }

// TaskSkipped says that a task will not run, because of its needs or its `if`.
type TaskSkipped struct {
	Reason string `json:"reason"`
}

// TaskCancelled says that a person ended a task.
type TaskCancelled struct{ proto.Result }

// EgressRefused says that a task was kept from reaching a host.
type EgressRefused struct {
	Host string `json:"host"`
}

func (TaskReady) Kind() Kind       { return "task.ready" }
func (TaskStarted) Kind() Kind     { return "task.started" }
func (TaskOutput) Kind() Kind      { return "task.output" }
func (TaskStalled) Kind() Kind     { return "task.stalled" }
func (TaskReconnected) Kind() Kind { return "task.reconnected" }
func (TaskStopping) Kind() Kind    { return "task.stopping" }
func (TaskDelivering) Kind() Kind  { return "task.delivering" }
func (TaskRetrying) Kind() Kind    { return "task.retrying" }
func (TaskCompleted) Kind() Kind   { return "task.completed" }
func (TaskFailed) Kind() Kind      { return "task.failed" }
func (TaskSkipped) Kind() Kind     { return "task.skipped" }
func (TaskCancelled) Kind() Kind   { return "task.cancelled" }
func (EgressRefused) Kind() Kind   { return "egress.refused" }
