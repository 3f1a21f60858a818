package events

import "github.com/axcrew/axcrew/proto"

// RunPlanned opens a run's log. There, the plan's tasks follow in a [TasksAdded].
type RunPlanned struct {
	Plan      *proto.Plan `json:"plan"`
	Submitter proto.Actor `json:"submitter"`
	// Key is the submission's idempotency key, and Digest a hash of what was submitted with it.
	Key    string `json:"key,omitempty"`
	Digest string `json:"digest,omitempty"`
	// URL is the run's page in the dashboard.
	URL string `json:"url,omitempty"`
}

// TasksAdded appends tasks to a run. The event's task, if it has one, is their parent. It is private because it can be large.
type TasksAdded struct {
	Tasks []proto.TaskSpec `json:"tasks"`
	// Prefix begins the names of a used workflow's tasks.
	Prefix string `json:"prefix,omitempty"`
}

// RunStarted says that a workflow was submitted.
type RunStarted struct {
	Workflow  string      `json:"workflow"`
	Tasks     int         `json:"tasks"`
	Submitter proto.Actor `json:"submitter"`
}

// RunAdmitted says that it is a run's turn in its concurrency group.
type RunAdmitted struct{}

// RunCancelling says that a person has asked for the run to stop. It ends once its tasks have.
type RunCancelling struct {
	By proto.Actor `json:"by"`
	// Teardown lets the shell tasks with `if: always()` run first. A second request to cancel does not.
	Teardown bool `json:"teardown,omitempty"`
	// Key is the request's idempotency key.
	Key string `json:"key,omitempty"`
}

// RunRetried says that some of the run's tasks are pending again.
type RunRetried struct {
	By    proto.Actor `json:"by"`
	From  string      `json:"from,omitempty"`
	Only  bool        `json:"only,omitempty"`
	Tasks []string    `json:"tasks"`
	// GoesOn lets agents that ran out of budget or time go on. Logs of the first two formats lack it.
	GoesOn bool `json:"goes_on,omitempty"`
}

// RunCompleted says that every task has ended and none failed.
type RunCompleted struct{}

// RunFailed says that every task has ended and at least one failed.
type RunFailed struct {
	Reason string `json:"reason"`
}

// RunCancelled says that a cancelled run has stopped.
type RunCancelled struct{}

func (RunPlanned) Kind() Kind    { return "private.run_planned" }
func (TasksAdded) Kind() Kind    { return "private.tasks_added" }
func (RunStarted) Kind() Kind    { return "run.started" }
func (RunAdmitted) Kind() Kind   { return "run.admitted" }
func (RunCancelling) Kind() Kind { return "run.cancelling" }
func (RunRetried) Kind() Kind    { return "run.retried" }
func (RunCompleted) Kind() Kind  { return "run.completed" }
func (RunFailed) Kind() Kind     { return "run.failed" }
func (RunCancelled) Kind() Kind  { return "run.cancelled" }
