package scheduler

import (
	"slices"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// changes knows up to which seq the view of each live run's tasks may have
// changed. It is exact to a commit, and forgets all when the state is restored.
type changes struct {
	restored uint64
	// devices is for what devices have done, on which the reasons of waiting tasks depend.
	devices uint64
	runs    map[proto.RunID]*runChanges
}

type runChanges struct {
	// all is for events about the whole run, and tasks for those about the task at each position.
	all   uint64
	tasks []uint64
}

func newChanges(restored uint64) changes {
	// No device is online after a restore, though no event says so.
	return changes{restored: restored, devices: restored + 1, runs: map[proto.RunID]*runChanges{}}
}

func (c *changes) of(r *dag.Run) *runChanges {
	run := c.runs[r.ID()]
	if run == nil {
		run = &runChanges{all: c.restored}
		c.runs[r.ID()] = run
	}
	run.tasks = append(run.tasks, make([]uint64, r.Len()-len(run.tasks))...)
	return run
}

// note takes a commit that has moved the log's seq from before to after.
func (c *changes) note(live *crew.Crew, decided crew.Decisions, before, after uint64) {
	for _, e := range decided.Events {
		switch r := live.Run(e.Run); {
		case e.Run == "":
			c.devices = max(after, before+1) // a private event has no seq of its own
		case r == nil:
			delete(c.runs, e.Run)
		case e.Task == "" || e.Kind() == (events.TaskSuperseded{}).Kind():
			c.of(r).all = after
		case !slices.Contains(eventlog.OutputKinds, e.Kind()):
			run := c.of(r)
			for _, position := range r.Affected(e) {
				run.tasks[position] = after
			}
		}
	}
}
