package dag

import (
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Problem is a reason why some tasks do not form a graph that can run.
type Problem struct {
	// Task is the index of the task at fault.
	Task int
	// Need is the one of its needs that is at fault. It is empty if its name is.
	Need    string
	Message string
}

// Check finds duplicate names, unknown needs and cycles, in linear time. If there
// is no cycle, order has every task's index after those of its needs; else it is nil.
func Check(tasks []proto.TaskSpec) (order []int, problems []Problem) {
	index := make(map[string]int, len(tasks))
	for i := range tasks {
		name := tasks[i].Name
		if _, taken := index[name]; taken {
			problems = append(problems, Problem{i, "", fmt.Sprintf("there is already a task named %q", name)})
			continue
		}
		index[name] = i
	}

	// A depth-first search that keeps its own stack, since a chain can be as long as the plan.
	const unseen, finished = 0, -1
	var (
		depth  = make([]int, len(tasks)) // the position on path, from 1
		next   = make([]int, len(tasks)) // the need to follow next
		path   []int
		cyclic bool
	)
	enter := func(i int) {
		path = append(path, i)
		depth[i] = len(path)
	}
	order = make([]int, 0, len(tasks))
	for root := range tasks {
		if depth[root] == unseen {
			enter(root)
		}
		for len(path) > 0 {
			i := path[len(path)-1]
			task := &tasks[i]
			if next[i] == len(task.Needs) {
				depth[i], path, order = finished, path[:len(path)-1], append(order, i)
				continue
			}
			need := task.Needs[next[i]]
			next[i]++
			switch j, known := index[need]; {
			case known && depth[j] == unseen:
				enter(j)
			case known && depth[j] == finished:
			case len(problems) >= maxGraphProblems:
				cyclic = cyclic || known
			case known:
				cyclic = true
				problems = append(problems, Problem{i, need, spellCycle(tasks, path[depth[j]-1:])})
			default:
				problems = append(problems, Problem{i, need, fmt.Sprintf("task %q needs %.200q, which does not exist", task.Name, need)})
			}
		}
	}
	if cyclic {
		return nil, problems
	}
	return order, problems
}

// maxGraphProblems is far more than anyone reads.
const maxGraphProblems = 200_000

// spellCycle describes tasks of which each needs the next, and the last the first.
func spellCycle(tasks []proto.TaskSpec, cycle []int) string {
	const shown = 12
	last := tasks[cycle[len(cycle)-1]].Name
	if len(cycle) == 1 {
		return fmt.Sprintf("task %q needs itself, which is a cycle", last)
	}
	names := []string{last}
	for _, i := range cycle[:min(shown, len(cycle)-1)] {
		names = append(names, tasks[i].Name)
	}
	if more := len(cycle) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("(%d more)", more))
	}
	return fmt.Sprintf("these tasks need each other in a cycle: %s -> %s", strings.Join(names, " -> "), last)
}
