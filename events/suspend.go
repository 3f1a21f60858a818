package events

import "github.com/axcrew/axcrew/proto"

// TaskPrepared says that an attempt's sandbox, egress policy and workspaces are in place.
// Only a task that asks for any of those has one.
type TaskPrepared struct{}

// TaskSuspending says that a person has asked for a task to be set aside.
type TaskSuspending struct {
	By proto.Actor `json:"by"`
}

// TaskSuspended says that nothing of a task is running, and that its workspace is kept.
type TaskSuspended struct{}

// TaskResuming says that a person has asked for a suspended task to go on.
type TaskResuming struct {
	By proto.Actor `json:"by"`
}

// TaskResumed says that a suspended attempt has a slot again.
type TaskResumed struct{}

// TaskEntered says that a person has asked for a shell, or a port, inside a task.
type TaskEntered struct {
	By proto.Actor `json:"by"`
	// Command is empty for an interactive shell.
	Command []string `json:"command,omitempty"`
	// Port is set if it is forwarded, in place of a shell.
	Port uint16 `json:"port,omitempty"`
}

func (TaskPrepared) Kind() Kind   { return "task.prepared" }
func (TaskSuspending) Kind() Kind { return "task.suspending" }
func (TaskSuspended) Kind() Kind  { return "task.suspended" }
func (TaskResuming) Kind() Kind   { return "task.resuming" }
func (TaskResumed) Kind() Kind    { return "task.resumed" }
func (TaskEntered) Kind() Kind    { return "task.entered" }
