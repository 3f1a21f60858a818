package dag

import (
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/proto"
)

// maxBranches bounds the needs whose work a task with `from` can read.
const maxBranches = 1000

// startOf returns where a task starts, given its filled spec. With an error, that is where its workflow did.
func (r *Run) startOf(t *task, spec *proto.TaskSpec) (proto.Heads, error) {
	sources := t.needs
	if spec.From != nil {
		var err error
		if sources, err = r.chosen(t, spec.From); err != nil || len(sources) == 0 {
			return t.origin(), err
		}
	}
	switch {
	case t.isDelegated():
		return t.delegatedAt, nil
	case len(sources) == 0 && t.joiner() != nil:
		return t.parent.growth.start, nil
	}
	heads := meet(sources)
	for _, ids := range heads {
		if len(ids) > proto.MaxHeads {
			return heads, fmt.Errorf("it would merge the work of more than %d tasks. Merge them in stages, or give some `commit: false`", proto.MaxHeads)
		}
	}
	return heads, nil
}

// origin returns where the task's workflow started: the run's base, unless another workflow uses it.
func (t *task) origin() proto.Heads {
	for ; t.joiner() != nil; t = t.parent {
		if t.parent.spec.Uses != "" {
			return t.parent.growth.start
		}
	}
	return nil
}

// chosen returns the needs that `from` names.
func (r *Run) chosen(t *task, names []string) (chosen []*task, err error) {
	among := map[*task]bool{}
	for _, need := range t.choices() {
		among[need] = true
	}
	for _, name := range names {
		found := r.named(t.frame, name)
		if len(found) == 0 { // a model chooses by the names of the branches, which are whole
			found = r.named(nil, name)
		}
		if len(found) == 0 || !among[found[0]] {
			return nil, fmt.Errorf("from names %.200q, which is not one of its needs", name)
		}
		if len(found) == 1 && found[0].status != proto.TaskCompleted && t.spec.If == "" {
			return nil, t.noWorkFrom(name)
		}
		chosen = append(chosen, found...)
	}
	return chosen, nil
}

// noWorkFrom is the error for a `from` that names a task which did not complete.
func (t *task) noWorkFrom(name string) error {
	choices := t.choices()
	if len(choices) > 1 && !slices.ContainsFunc(choices, func(need *task) bool { return need.status == proto.TaskCompleted }) {
		return fmt.Errorf("none of %s completed, so there is no work to choose from", someOf(choices, 10))
	}
	return fmt.Errorf("from names %q, which did not complete, and so has handed on no work", name)
}

// choices returns the task's needs, with the tasks of a matrix in its place.
func (t *task) choices() (all []*task) {
	for _, need := range t.upstream() {
		if need.spec.Fan != nil && need.growth != nil {
			all = append(all, need.growth.tasks...)
		} else {
			all = append(all, need)
		}
	}
	return all
}

// branches returns the work of each need that has completed, if the task has `from`. A need that only joins several lines of work has none.
func (r *Run) branches(t *task) (all []proto.Branch) {
	if t.spec.From == nil {
		return nil
	}
	for _, need := range t.choices() {
		for _, checkout := range t.spec.Checkouts() {
			heads := r.independent(need.heads[checkout.Repo])
			if len(heads) == 0 && r.bases[checkout.Repo] != "" {
				heads = []proto.CommitID{r.bases[checkout.Repo]}
			}
			if name := "crew/" + need.spec.Name; need.status == proto.TaskCompleted && len(heads) == 1 && proto.IsBranch(name) {
				all = append(all, proto.Branch{Repo: checkout.Repo, Name: name, Commit: heads[0]})
			}
		}
	}
	return slices.Clip(all[:min(len(all), maxBranches)])
}
