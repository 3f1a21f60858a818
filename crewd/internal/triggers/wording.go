package triggers

import (
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// stateOf says in a few words how a run stands. Anyone may read it, so it has nothing that a task has printed.
func stateOf(run proto.Run) string {
	taskThatIs := func(status proto.TaskStatus) int {
		return slices.IndexFunc(run.Tasks, func(t proto.Task) bool { return t.Status == status && !t.Excused })
	}
	switch waiting, failed := taskThatIs(proto.TaskWaiting), taskThatIs(proto.TaskFailed); {
	case run.Status == proto.RunRunning && waiting >= 0:
		return "Waiting for a person, at " + run.Tasks[waiting].Name
	case run.Status == proto.RunRunning:
		return "Running"
	case run.Status == proto.RunCompleted:
		return "Completed"
	case run.Status == proto.RunFailed && failed >= 0:
		return fmt.Sprintf("Failed at %s (%s)", run.Tasks[failed].Name, run.Tasks[failed].Cause)
	case run.Status == proto.RunFailed:
		return "Failed"
	}
	return "Cancelled"
}

// commentOn words a run's comment. It has the agents' answers only once the run has completed, since a gate may stand before that.
func (t trigger) commentOn(run proto.Run) string {
	head := []string{"**" + stateOf(run) + ".**"}
	for _, pull := range t.pullsOf(run) {
		head = append(head, "Pull request: "+pull.Page)
	}
	account := proto.Account{URL: run.ID.Page(t.GatewayURL)}
	if run.Status == proto.RunCompleted {
		account.Tasks = run.Tasks
	}
	return strings.Join(head, " ") + "\n\n" + account.Markdown()
}
