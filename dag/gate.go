package dag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Bounds on the diffs and on the listings in a gate's request. What is left out can be fetched.
const maxGateDiff, maxGateListing = 512 << 10, 256 << 10

// markReviewed finds the tasks whose work the gates among some tasks will show.
func (r *Run) markReviewed(tasks []*task) {
	var beforeGates []*task
	for _, t := range tasks {
		if r.hasGate(t.spec) {
			beforeGates = append(beforeGates, t.needs...)
		}
	}
	for t := range reach(beforeGates, needsOf) {
		t.reviewed = true
	}
}

func needsOf(t *task) []*task { return t.needs }

// hasGate reports whether a task is a gate, or could add one.
func (r *Run) hasGate(spec *proto.TaskSpec) bool {
	if spec.Fan != nil {
		return r.hasGate(spec.Fan.Each)
	}
	if spec.Uses == "" || spec.Approval != "" {
		return spec.Approval != ""
	}
	gated, known := r.gatedSubflows[spec.Uses]
	if !known {
		gated = slices.ContainsFunc(r.Plan.Subflows[spec.Uses].Tasks, func(inner proto.TaskSpec) bool { return r.hasGate(&inner) })
		r.gatedSubflows[spec.Uses] = gated
	}
	return gated
}

// changesAtGate shows all that has changed on the way to a task. Lines of work
// that are not yet merged are shown one after the other.
func (r *Run) changesAtGate(t *task, spec *proto.TaskSpec) (string, []proto.Review) {
	var (
		text    strings.Builder
		reviews []proto.Review
	)
	start, _ := r.startOf(t, spec)
	room := maxGateListing
	for _, repo := range r.Plan.Repos {
		heads := r.independent(start[repo.Name])
		for _, id := range heads {
			if len(heads) > 1 || len(r.Plan.Repos) > 1 {
				fmt.Fprintf(&text, "# %s, up to task %s\n", repo.Name, r.commits[id].task)
			}
			change := r.changes[id]
			if change == nil || text.Len()+len(change.Diff) > maxGateDiff {
				fmt.Fprintf(&text, "[… left out. See it with: axcrew pull %s/%s …]\n", r.id, r.commits[id].task)
			} else {
				text.WriteString(change.Diff)
			}
			if change != nil && change.Review != nil {
				review := *change.Review
				review.Repo, review.Task, review.Commit, review.Listing = repo.Name, r.commits[id].task, id, review.Within(room)
				reviews, room = append(reviews, review), room-review.Size()
			}
		}
	}
	return text.String(), reviews
}

// lateWork ties an approval to the commits that it showed. A gate that has let a failed
// task pass stays approved when that task is retried, and so would not see its new work.
// The first task behind the gate that would start from that work asks the gate's question again.
type lateWork struct {
	// beforeGate is set on a task that runs again ahead of an approved gate, and behind on one that follows it.
	beforeGate bool
	behind     *task
	// unseen is whether an ended task hands on work that such a gate has not seen.
	unseen bool
}

// noteStandingGates looks, after a retry, for the approved gates that have tasks ahead of them again.
func (r *Run) noteStandingGates() {
	var pending, gates []*task
	for _, t := range r.tasks {
		if !t.status.Ended() {
			pending = append(pending, t)
		}
	}
	overtaken := reach(pending, followersOf)
	for _, t := range r.tasks {
		if t.spec.Approval != "" && t.approved && t.status.Ended() && !t.superseded && overtaken[t] {
			gates = append(gates, t)
		}
	}
	r.hasStandingGates = r.hasStandingGates || len(gates) > 0
	for t := range reach(gates, sourcesOf) {
		t.beforeGate = t.beforeGate || !t.status.Ended()
	}
	visited := map[*task]bool{}
	for _, gate := range gates {
		unvisited := func(t *task) []*task {
			return slices.DeleteFunc(slices.Clone(followersOf(t)), func(next *task) bool { return visited[next] })
		}
		for t := range reach(unvisited(gate), unvisited) {
			t.behind, visited[t] = gate, true
		}
	}
}

// passOnLateWork notes whether the dependants of a task that has ended get unseen work.
func (r *Run) passOnLateWork(t *task) {
	t.unseen = !t.approved && t.getsUnseenWork()
	if !t.beforeGate || t.status != proto.TaskCompleted {
		return
	}
	for _, id := range t.result.Commits {
		// In the first format, a gate was not tied to its commits.
		t.unseen = t.unseen || r.changes[id] != nil && r.changes[id].Review != nil
	}
}

func (t *task) getsUnseenWork() bool {
	return slices.ContainsFunc(sourcesOf(t), func(need *task) bool { return need.unseen })
}

// overdueGate returns the gate whose question the task must ask again, if any.
func (t *task) overdueGate() *task {
	if t.behind != nil && t.getsUnseenWork() {
		return t.behind
	}
	return nil
}
