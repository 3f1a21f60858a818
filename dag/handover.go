package dag

import (
	"maps"
	"slices"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// lineage is what a run knows of its repositories.
type lineage struct {
	bases   map[string]proto.CommitID
	commits map[proto.CommitID]commit
	// changes has each commit's difference from the base, if a gate follows its task.
	changes map[proto.CommitID]*proto.Change
	// pushes is replaced and never changed, since views share it.
	pushes []proto.Pushed
	// makers has the agents whose work each of those carries.
	makers map[branch][]*task
	// hasStandingGates is whether a retry has left a gate approved, so that any task may have to ask again.
	hasStandingGates bool
	// gatedSubflows remembers which of the plan's have a gate.
	gatedSubflows map[string]bool
	// keepsArtifacts is whether any task may leave some.
	keepsArtifacts bool
}

type commit struct {
	task    string
	parents []proto.CommitID
}

func newLineage(plan *proto.Plan) lineage {
	l := lineage{
		bases: map[string]proto.CommitID{}, commits: map[proto.CommitID]commit{},
		changes: map[proto.CommitID]*proto.Change{}, gatedSubflows: map[string]bool{}, makers: map[branch][]*task{},
	}
	for _, repo := range plan.Repos {
		if repo.Source != nil {
			l.bases[repo.Name] = repo.Source.Commit
		}
	}
	return l
}

// meet returns where the work of several tasks stands when it is put together, in their order.
func meet(tasks []*task) proto.Heads {
	if len(tasks) == 1 {
		return tasks[0].heads
	}
	var heads proto.Heads
	seen := map[proto.RepoCommit]bool{}
	for _, t := range tasks {
		for repo, ids := range t.heads {
			for _, id := range ids {
				if key := (proto.RepoCommit{Repo: repo, Commit: id}); !seen[key] {
					if seen[key] = true; heads == nil {
						heads = proto.Heads{}
					}
					heads[repo] = append(heads[repo], id)
				}
			}
		}
	}
	return heads
}

// handOn sets where an ended task's dependants start: at its commits if it completed, and
// otherwise where it started itself. An agent's commits are those of the last attempt to complete.
func (r *Run) handOn(t *task) {
	if t.filled == nil {
		spec := t.spec
		if spec.From != nil {
			spec, _ = r.fill(t)
		}
		t.start, _ = r.startOf(t, spec)
	}
	t.heads = t.start
	switch {
	case t.growth != nil && len(t.growth.last) > 0:
		t.heads = meet(t.growth.last)
	case t.thread != nil && (t.thread.continues || t.status == proto.TaskCompleted):
		t.heads = merged(t.start, r.onTopOf(t.start, t.thread.accepted))
	case t.status == proto.TaskCompleted && !t.spec.NoCommit && len(t.result.Commits) > 0:
		own := proto.Heads{}
		for _, checkout := range t.spec.Checkouts() {
			if id := t.result.Commits[checkout.Repo]; id.Valid() {
				own[checkout.Repo] = []proto.CommitID{id}
				r.noteCommit(t, id, t.start[checkout.Repo])
			}
		}
		t.heads = merged(t.start, own)
	}
}

// noteCommit records what a task's commit builds on. An agent that goes on and changes nothing reports the same one again.
func (r *Run) noteCommit(t *task, id proto.CommitID, parents []proto.CommitID) {
	if _, known := r.commits[id]; !known {
		r.commits[id] = commit{t.spec.Name, parents}
	}
}

// pinnedImages returns the digests that the run has settled on for a task's images.
func (r *Run) pinnedImages(spec *proto.TaskSpec) (digests map[string]string) {
	for _, name := range spec.Images() {
		if digest := r.bases[proto.ImagePin(name)]; digest != "" {
			if digests == nil {
				digests = map[string]string{}
			}
			digests[name] = string(digest)
		}
	}
	return digests
}

// settleBase fixes a repository's base, or an image's digest, on the first that a device finds for it.
func (d *decision) settleBase(t *task, base proto.RepoCommit) {
	uses := slices.ContainsFunc(t.spec.Checkouts(), func(c proto.Checkout) bool { return c.Repo == base.Repo })
	if (uses && base.Commit.Valid() || t.spec.Pins(base)) && d.bases[base.Repo] == "" {
		d.emit(t, events.WorkspacePinned{RepoCommit: base})
	}
}

// handover returns nil for a task that neither gets nor leaves anything. The token is left for the caller.
func (r *Run) handover(t *task) *proto.Handover {
	repos, inputs := r.reposOf(t.spec), r.inputs(t)
	if len(repos)+len(inputs)+len(t.spec.Artifacts) == 0 && !t.spec.IsAgent() {
		return nil
	}
	return &proto.Handover{
		Repos: repos, Bases: maps.Clone(r.bases), Heads: t.start, Branches: r.branches(t), Inputs: inputs, Follows: r.follows(t),
		Author: r.Plan.Author, StartedAt: r.startedAt, Reviewed: t.reviewed || r.hasStandingGates,
	}
}

// CheckedOutBy returns the repositories that one of the run's tasks checks out.
func (r *Run) CheckedOutBy(name string) []proto.Repo { return r.reposOf(r.byName[name].spec) }

// follows returns the last attempts of a task's first few needs.
func (r *Run) follows(t *task) (attempts []proto.AttemptID) {
	const most = 8
	needs := t.upstream()
	for _, need := range needs[:min(len(needs), most)] {
		attempts = append(attempts, r.attemptID(need))
	}
	return attempts
}

// reposOf returns the repositories that a task checks out.
func (r *Run) reposOf(spec *proto.TaskSpec) (repos []proto.Repo) {
	for _, checkout := range spec.Checkouts() {
		repos = append(repos, r.Plan.Repos[slices.IndexFunc(r.Plan.Repos, func(repo proto.Repo) bool { return repo.Name == checkout.Repo })])
	}
	return repos
}

// inputs lists the task's needs that kept artifacts. A join or a gate passes on those of its own needs.
func (r *Run) inputs(t *task) (inputs []proto.AttemptID) {
	if !r.keepsArtifacts {
		return nil
	}
	seen, needs := map[*task]bool{}, slices.Clone(t.upstream())
	for i := 0; i < len(needs); i++ {
		switch need := needs[i]; {
		case seen[need]:
		case need.result.Artifacts > 0:
			inputs = append(inputs, r.attemptID(need))
		case need.growth != nil:
			needs = append(needs, need.growth.last...)
		case !need.spec.NeedsDevice():
			needs = append(needs, need.upstream()...)
		}
		seen[needs[i]] = true
	}
	return inputs
}

// independent returns the heads that none of the others builds on.
func (r *Run) independent(heads []proto.CommitID) []proto.CommitID {
	included := map[proto.CommitID]bool{}
	for next := slices.Clone(heads); len(heads) > 1 && len(next) > 0; next = next[1:] {
		for _, parent := range r.commits[next[0]].parents {
			if !included[parent] {
				included[parent], next = true, append(next, parent)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(heads), func(id proto.CommitID) bool { return included[id] })
}

// Repos says where the run's last tasks have left each repository. It adds
// what none of them builds on: the work of a task retried after its dependants completed,
// unless a `from` has passed that over.
func (r *Run) Repos() (states []proto.RepoState) {
	if len(r.Plan.Repos) == 0 {
		return nil
	}
	var last, earlier, chosenAmong []*task
	for _, t := range r.tasks {
		if t.spec.From != nil {
			chosenAmong = append(chosenAmong, t.upstream()...)
		}
	}
	passedOver := reach(chosenAmong, sourcesOf)
	for _, t := range r.tasks {
		switch {
		case t.superseded || t.isDelegated():
		case len(t.dependants) == 0 && t.parent == nil:
			last = append(last, t)
		case r.Ended() && len(t.result.Commits) > 0 && !passedOver[t]:
			earlier = append(earlier, t)
		}
	}
	heads := meet(append(last, earlier...))
	for _, repo := range r.Plan.Repos {
		states = append(states, proto.RepoState{Name: repo.Name, URL: repo.URL, Base: r.bases[repo.Name], Heads: r.independent(heads[repo.Name])})
	}
	return states
}
