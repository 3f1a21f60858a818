package events

// TaskRevised is a message for an agent that has finished. A [RunRevised] follows, once its attempt has ended.
type TaskRevised struct{ Message }

// RunRevised says that revised agents, and all that follow them, are pending again.
// Those that a device holds are stopped first, and each then has a [TaskRequeued].
type RunRevised struct {
	Tasks []string `json:"tasks"`
	// Sender is the task whose `revise` has caused it, if one has.
	Sender string `json:"sender,omitempty"`
}

// TaskRequeued says that a task which a revision has stopped is pending again.
type TaskRequeued struct{}

func (TaskRevised) Kind() Kind  { return "task.revised" }
func (RunRevised) Kind() Kind   { return "run.revised" }
func (TaskRequeued) Kind() Kind { return "task.requeued" }
