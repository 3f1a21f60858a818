package proto

import "time"

// RunStatus is where a run stands.
type RunStatus string

// A run is running until all of its tasks have ended.
const (
	RunRunning   RunStatus = "running"
	RunCompleted RunStatus = "completed"
	RunFailed    RunStatus = "failed"
	RunCancelled RunStatus = "cancelled"
)

// TaskStatus is where a task stands.
type TaskStatus string

// The states of a task.
const (
	TaskPending   TaskStatus = "pending" // waits for its needs, or for its next retry
	TaskReady     TaskStatus = "ready"   // waits for a device
	TaskRunning   TaskStatus = "running"
	TaskWaiting   TaskStatus = "waiting" // waits for a person
	TaskSuspended TaskStatus = "suspended"
	TaskCompleted TaskStatus = "completed"
	TaskFailed    TaskStatus = "failed"
	TaskSkipped   TaskStatus = "skipped"
	TaskCancelled TaskStatus = "cancelled"
)

// Ended reports whether only a retry of the run can change the status.
func (s TaskStatus) Ended() bool {
	return s == TaskCompleted || s == TaskFailed || s == TaskSkipped || s == TaskCancelled
}

// Cause is why a task or an attempt did not complete. Programs can rely on these values.
type Cause string

// The causes.
const (
	CauseExit         Cause = "exit"            // the command's exit code was not zero
	CauseTimeout      Cause = "timeout"         // it ran past `timeout`
	CauseQueueTimeout Cause = "queue_timeout"   // no device took it within `queueTimeout`
	CauseLost         Cause = "lost"            // its device was revoked, or silent past `lostAfter`
	CauseUnknown      Cause = "outcome_unknown" // its device stopped in the middle of it
	CauseSetup        Cause = "setup"           // it could not be started
	CauseOutOfMemory  Cause = "out_of_memory"
	CauseOutput       Cause = "output"   // what it left behind could not be taken
	CauseConflict     Cause = "conflict" // the work of its needs does not merge
	CausePush         Cause = "push"     // the remote refused it
	CauseDenied       Cause = "denied"
	CauseExpired      Cause = "expired" // nobody answered its approval
	CauseAgent        Cause = "agent"   // the agent or its model failed
	CauseCheck        Cause = "check"   // the agent's `check` kept failing
	CauseRevise       Cause = "revise"  // its `revise` still holds after the last revision, or cannot be evaluated
	CauseBudget       Cause = "budget"
	CauseCancelled    Cause = "cancelled"
)

// Result is how an attempt ended.
type Result struct {
	// Cause is empty on success.
	Cause Cause `json:"cause,omitempty"`
	// Reason says the same for people.
	Reason string `json:"reason,omitempty"`
	// ExitCode is absent if no command ran to its end.
	ExitCode *int              `json:"exit_code,omitempty"`
	Outputs  map[string]string `json:"outputs,omitempty"`
	// Commits has one for each repository that the attempt changed.
	Commits map[string]CommitID `json:"commits,omitempty"`
	// Artifacts is how many files it kept.
	Artifacts int `json:"artifacts,omitempty"`
	// Branches names those that it left besides its commits.
	Branches []string `json:"branches,omitempty"`
	Kept     *Kept    `json:"kept,omitempty"`
	// Tail is the end of what it printed, if the task has `revise`.
	Tail string `json:"tail,omitempty"`
}

// RunSummary is a run without its tasks.
type RunSummary struct {
	ID       RunID     `json:"id"`
	Workflow string    `json:"workflow"`
	Title    string    `json:"title,omitempty"`
	Status   RunStatus `json:"status"`
	// Seq is the last event that this picture reflects. Subscribe after it to keep up.
	Seq       uint64             `json:"seq"`
	Submitter Actor              `json:"submitter"`
	Params    map[string]string  `json:"params,omitempty"`
	StartedAt time.Time          `json:"started_at"`
	EndedAt   time.Time          `json:"ended_at,omitzero"`
	Counts    map[TaskStatus]int `json:"counts"`
	Usage     Usage              `json:"usage,omitzero"`
	// IdleMillis is how long it had stood ended, in all, before retries and replies took it up again.
	IdleMillis int64 `json:"idle_ms,omitempty"`
	// Cancelling is set from a request to cancel it until it has ended.
	Cancelling bool `json:"cancelling,omitempty"`
	// Lineage is that of the run's [Source], if it has one.
	Lineage string `json:"line,omitempty"`
	// Triggered is set if a Trigger started the run. Pushes has the first hundred branches that its tasks have moved.
	Triggered *Triggered `json:"triggered,omitempty"`
	Pushes    []Pushed   `json:"pushes,omitempty"`
	Atespace  string     `json:"atespace,omitempty"`
	// Archived says that retention has deleted the run's events. Its commits and artifacts remain.
	Archived bool `json:"archived,omitempty"`
}

// ClockStart returns when the run would have started, had it never stood idle. Its duration counts from there.
func (r RunSummary) ClockStart() time.Time {
	return r.StartedAt.Add(time.Duration(r.IdleMillis) * time.Millisecond)
}

// Run is a run with its tasks, in the order of the file, and then of their adding.
type Run struct {
	RunSummary
	Repos []RepoState `json:"repos,omitempty"`
	Tasks []Task      `json:"tasks"`
	// Charges divides its Usage by time and by model.
	Charges []Charge `json:"charges,omitempty"`
	// Warnings, in the reply to a submission, name the fields that have no effect.
	Warnings []Problem `json:"warnings,omitempty"`
}

// Task is a task of a run, as of its latest attempt.
type Task struct {
	Name   string     `json:"name"`
	Status TaskStatus `json:"status"`
	// Reason says what the task waits for, or why it did not complete.
	Reason string `json:"reason"`
	// Stranded is set while it is ready, and no online device could take it even with a free slot.
	Stranded bool  `json:"stranded,omitempty"`
	Cause    Cause `json:"cause,omitempty"`
	// Attempt is 0 until the task first starts.
	Attempt    int               `json:"attempt"`
	DeviceID   DeviceID          `json:"device_id"`
	DeviceName string            `json:"device_name,omitempty"`
	ExitCode   *int              `json:"exit_code"`
	Outputs    map[string]string `json:"outputs"`
	Needs      []string          `json:"needs,omitempty"`
	// Commits are the task's own. Heads, set once it has ended, is where its dependants start.
	Commits   map[string]CommitID `json:"commits,omitempty"`
	Heads     Heads               `json:"heads,omitempty"`
	Artifacts int                 `json:"artifacts,omitempty"`
	Branches  []string            `json:"branches,omitempty"`
	Kept      *Kept               `json:"kept,omitempty"`
	Agent     bool                `json:"agent,omitempty"`
	// Gate says that it asks for approval before it starts.
	Gate bool `json:"gate,omitempty"`
	// Script is the start of what it runs or, for an agent, of its check, as the workflow has it.
	Script string `json:"script,omitempty"`
	// Conversation is the attempt that began the agent's conversation. Later ones go on with it.
	Conversation int `json:"conversation,omitempty"`
	// Parent is the task that added this one to the run, and Matrix has its values, each cut to a line.
	Parent string            `json:"parent,omitempty"`
	Matrix map[string]string `json:"matrix,omitempty"`
	// Group names the matrix that it is of, if the workflow lists the values.
	Group string `json:"group,omitempty"`
	// Excused says that the run does not depend on the task's outcome: its failure is allowed, or it is superseded.
	Excused bool `json:"excused,omitempty"`
	// Superseded says that its parent has made its tasks anew. It is in no count.
	Superseded bool      `json:"superseded,omitempty"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	// Preparing is set from an attempt's start until its sandbox and workspaces are in place, at PreparedAt.
	// It stays set if the attempt ends before that.
	Preparing  bool      `json:"preparing,omitempty"`
	PreparedAt time.Time `json:"prepared_at,omitzero"`
	// SwitchedAt is when the task was last suspended or resumed.
	SwitchedAt time.Time `json:"switched_at,omitzero"`
	// Resuming is set while it is suspended only until its device has a slot.
	Resuming bool `json:"resuming,omitempty"`
	// Stopping is set while its device is ending the attempt.
	Stopping bool `json:"stopping,omitempty"`
	// LostAt is set while its device is silent, and RetryAt while it waits to be tried again.
	LostAt  time.Time `json:"lost_at,omitzero"`
	RetryAt time.Time `json:"retry_at,omitzero"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	Usage   Usage     `json:"usage,omitzero"`
}

// FailsRun reports whether the task has failed, and is not excused.
func (t Task) FailsRun() bool { return t.Status == TaskFailed && !t.Excused }

// RetryRequest is the body of POST /api/runs/{id}/retry.
type RetryRequest struct {
	// From also runs this task again, and all that follow from it, even if they completed.
	From string `json:"from,omitempty"`
	// Only leaves alone the tasks that do not follow from From, even if they did not complete.
	Only bool `json:"only,omitempty"`
}

// SteerRequest is the body of POST /api/runs/{id}/tasks/{task}/steer.
type SteerRequest struct {
	Text string `json:"text" minLength:"1" maxLength:"65536"`
}

// Replay is the outcome of deriving a run's decisions again from its log.
type Replay struct {
	// Events is how many were checked.
	Events int `json:"events"`
	// Mismatch describes the first difference. It is empty if there is none.
	Mismatch string `json:"mismatch,omitempty"`
}
