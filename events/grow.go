package events

import "github.com/axcrew/axcrew/proto"

// TaskGrown says that a matrix, a used workflow or a delegation has added tasks. A [TasksAdded] has them.
type TaskGrown struct {
	Tasks int `json:"tasks"`
}

// TaskSuperseded says that the tasks which a task has added no longer count, because it will make them anew.
type TaskSuperseded struct{}

// TaskDelegated says that an agent asks for other agents' work.
type TaskDelegated struct{ proto.Delegation }

// TaskGathered says that the tasks of a delegation have ended, or that it is refused.
type TaskGathered struct {
	Key     string `json:"key"`
	Refusal string `json:"refusal,omitempty"`
}

func (TaskGrown) Kind() Kind      { return "task.grown" }
func (TaskSuperseded) Kind() Kind { return "task.superseded" }
func (TaskDelegated) Kind() Kind  { return "task.delegated" }
func (TaskGathered) Kind() Kind   { return "task.gathered" }
