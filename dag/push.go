package dag

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// maxPushes bounds those that a run's summary lists.
const maxPushes = 100

// announce records a device's word that its task moves a branch, if that is the task's to move.
func (d *decision) announce(t *task, push proto.Push) {
	for _, repo := range d.reposOf(t.spec) {
		if repo.Name == push.Repo && push.Commit.Valid() && push.Branch != "" && push.Branch == t.filled.Push {
			d.emit(t, events.WorkspacePushed{Push: push, URL: repo.URL})
			return
		}
	}
}

func (r *Run) notePush(t *task, push events.WorkspacePushed) {
	t.live.announced = push.RepoCommit
	if !push.Done {
		return
	}
	r.pushes = slices.DeleteFunc(slices.Clone(r.pushes), func(p proto.Pushed) bool { return p.Repo == push.Repo && p.Branch == push.Branch })
	if len(r.pushes) < maxPushes {
		r.pushes = append(r.pushes, proto.Pushed{Push: push.Push, Task: t.spec.Name, URL: push.URL})
		r.makers[branch{push.Repo, push.Branch}] = r.makersOf(t.start[push.Repo])
	}
}

// branch is one of a repository's.
type branch struct{ repo, name string }

// makersOf returns the agents that were the last to commit on the way to some heads.
func (r *Run) makersOf(heads []proto.CommitID) []*task {
	makers, seen := map[*task]bool{}, map[proto.CommitID]bool{}
	for next := r.independent(heads); len(next) > 0; next = next[1:] {
		made, known := r.commits[next[0]]
		switch t := r.byName[made.task]; {
		case !known || seen[next[0]]:
		case t.thread != nil && !t.isDelegated():
			makers[t] = true
		default:
			next = append(next, made.parents...)
		}
		seen[next[0]] = true
	}
	return slices.SortedFunc(maps.Keys(makers), byPosition)
}

// proposedBy returns, by repository, the branch of a pull request that an agent has made.
func (r *Run) proposedBy(agent *task) map[string]string {
	branches := map[string]string{}
	for _, push := range r.pushes {
		if push.Number != 0 && slices.Contains(r.makers[branch{push.Repo, push.Branch}], agent) {
			branches[push.Repo] = push.Branch
		}
	}
	return branches
}

// openedBy returns [proto.Assignment.Opened].
func (r *Run) openedBy(t *task) map[string]string {
	if !t.filled.Proposes {
		return nil
	}
	pages := map[string]string{}
	for _, push := range r.pushes {
		if push.Number != 0 && push.Task == t.spec.Name && push.Branch == t.filled.Push {
			pages[push.Repo] = push.Page
		}
	}
	return pages
}

// describePull gives a pull request the title and the body that its task leaves to the run.
func (r *Run) describePull(t *task, pull *proto.PullRequest) {
	account := proto.Account{Title: r.Plan.Title, URL: r.URL}
	if by := r.Plan.Triggered; by != nil && !by.IsPull && r.pushesOnlyTo(t, proto.Project{URL: by.Project}) {
		account.Closes = by.Number
	}
	for _, ahead := range slices.SortedFunc(maps.Keys(reach(t.upstream(), sourcesOf)), byPosition) {
		told := proto.Task{Name: ahead.spec.Name, Status: ahead.status, Superseded: ahead.superseded, ExitCode: ahead.result.ExitCode}
		if ahead.thread != nil && !ahead.isDelegated() {
			told.Agent, told.Outputs = true, map[string]string{"result": strings.Join(ahead.thread.answers, "\n\n")}
		}
		account.Tasks = append(account.Tasks, told)
	}
	pull.Title, pull.Body = cmp.Or(pull.Title, account.Headline()), cmp.Or(pull.Body, account.Markdown())
}

func (r *Run) pushesOnlyTo(t *task, project proto.Project) bool {
	return !slices.ContainsFunc(r.reposOf(t.spec), func(repo proto.Repo) bool { return !project.IsAt(repo.URL) })
}

// Review passes a remark on what the run has pushed to the agents that made that, as a [Run.Reply] to each.
func (r *Run) Review(on proto.Push, m events.Message, now time.Time) (decided []events.Event, _ error) {
	agents, key := r.makers[branch{on.Repo, on.Branch}], m.Key
	if len(agents) == 0 {
		return nil, proto.Errorf(proto.CodeConflict, "no agent of %s has made that change", r.id)
	}
	for _, agent := range agents {
		if err := r.checkReachable(agent, m.Text); err != nil {
			return nil, err
		}
	}
	for _, agent := range agents {
		m.Key = key + " " + agent.spec.Name
		more, _ := r.Reply(agent.spec.Name, m, now) // one that the revision of another has superseded has no work left to mend
		decided = append(decided, more...)
	}
	return decided, nil
}
