package crewcli

import (
	"slices"
	"strings"

	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/proto"
)

// errandTask is the name of the task that `do` is about.
const errandTask = "do"

// agentOf returns the agent that a person talks to: the best of several tries, the task named do, or the run's only one.
func agentOf(run proto.Run) (proto.Task, bool) {
	if winner, found := winnerOf(run); found {
		return winner, true
	}
	agents := slices.DeleteFunc(slices.Clone(run.Tasks), func(t proto.Task) bool { return !t.Agent || t.Attempt == 0 || t.Superseded })
	if own := slices.DeleteFunc(slices.Clone(agents), func(t proto.Task) bool { return t.Parent != "" }); len(own) > 0 {
		agents = own
	}
	if i := slices.IndexFunc(agents, func(t proto.Task) bool { return t.Name == errandTask }); i >= 0 {
		return agents[i], true
	}
	if len(agents) != 1 {
		return proto.Task{}, false
	}
	return agents[0], true
}

// winnerOf returns the try that the judge of a `do --best-of` has chosen. While the judge waits for one try to be revised, it is that one.
func winnerOf(run proto.Run) (proto.Task, bool) {
	judge, err := findTask(run, manifest.JudgeTask)
	winner := judge.Outputs[manifest.WinnerOutput]
	tries := slices.DeleteFunc(slices.Clone(run.Tasks), func(t proto.Task) bool {
		isMeant := t.Name == winner || winner == "" && judge.Attempt > 0 && !t.Status.Ended()
		return !t.Agent || !strings.HasPrefix(t.Name, manifest.TryTask+"-") || !isMeant
	})
	if err != nil || len(tries) != 1 {
		return proto.Task{}, false
	}
	return tries[0], true
}
