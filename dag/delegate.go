package dag

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxGathered bounds the answers of one delegation's tasks together, in bytes.
	maxGathered = 64 << 10
	// maxDelegations bounds one attempt's calls, refused ones too.
	maxDelegations = 1024
)

// delegate adds the tasks that an agent asks for. One that asks again, in any attempt, gets the same ones.
func (d *decision) delegate(t *task, request proto.Delegation) {
	_, repeated := t.live.asked[request.Key]
	if repeated || t.spec.Delegate == nil || t.live.stop.Cause != "" || len(t.live.asked) == maxDelegations {
		return
	}
	d.emit(t, events.TaskDelegated{Delegation: request})
	if t.thread.delegations[request.Key] != nil {
		d.gather(t, request.Key)
		return
	}
	specs, err := d.jobsAsTasks(t, request)
	if err == nil {
		err = d.add(t, events.TasksAdded{Tasks: specs})
	}
	if err != nil {
		d.emit(t, events.TaskGathered{Key: request.Key, Refusal: err.Error()})
	}
}

// jobsAsTasks makes each job a copy of the asking task, less all that ties that to the graph, with a share of its budget.
func (r *Run) jobsAsTasks(t *task, request proto.Delegation) ([]proto.TaskSpec, error) {
	root, n := t, len(request.Jobs)
	for root.isDelegated() {
		root = root.parent
	}
	if left := root.spec.Delegate.Max - len(root.within()); n == 0 || n > min(left, proto.MaxDelegatedAtOnce) {
		return nil, fmt.Errorf("%d tasks can be added now, not %d", min(left, proto.MaxDelegatedAtOnce), n)
	}
	budget, err := t.share(n)
	if err != nil {
		return nil, err
	}
	specs, names, own := make([]proto.TaskSpec, n), r.freeNames(t.spec.Name+".sub", n), t.filled
	for i, job := range request.Jobs {
		labels := labelsFor(job, own.Device)
		if err := labels.Check(); err != nil || strings.TrimSpace(job.Prompt) == "" {
			return nil, cmp.Or(err, errors.New("a prompt is empty"))
		}
		specs[i] = proto.TaskSpec{
			Name: names[i], Group: names[0] + " and the rest", Prompt: job.Prompt, Depth: own.Depth + 1, Delegate: own.Delegate,
			Flow: proto.Flow{MaxParallel: max(request.Parallel, 1)}, Priority: own.Priority, Device: labels, Budget: budget,
			Resources: proto.Resources{Limits: own.Resources.Limits}, // the parent keeps its requests while it waits
			Env:       own.Env, Egress: own.Egress, Permissions: own.Permissions, Protect: own.Protect, Sandbox: own.Sandbox, Image: own.Image,
			Setup: own.Setup, Shell: own.Shell, Services: own.Services, LocalImage: own.LocalImage,
			Workspaces: own.Workspaces, WorkingDir: own.WorkingDir, NoCommit: own.NoCommit, Model: own.Model, UseModel: own.UseModel,
			Timeout: own.Timeout, QueueTimeout: own.QueueTimeout, ApprovalTimeout: own.ApprovalTimeout, LostAfter: own.LostAfter,
		}
	}
	return specs, nil
}

// labelsFor keeps the labels that may say whom a task trusts. Which machine, and of what kind, is the job's to choose.
func labelsFor(job proto.Job, own proto.Labels) proto.Labels {
	labels := proto.Labels{}
	maps.Copy(labels, own)
	for key, value := range map[string]string{proto.LabelName: "", proto.LabelOS: job.OS, proto.LabelArch: job.Arch} {
		delete(labels, key)
		if value != "" {
			labels[key] = value
		}
	}
	return labels
}

func (t *task) budget() proto.Budget {
	b := t.spec.Budget
	b.Steps = cmp.Or(b.Steps, proto.DefaultSteps)
	return b
}

// spentWithDelegates returns what the task's attempt has used, with the tasks that it has added.
func (t *task) spentWithDelegates() proto.Usage {
	spent := t.live.usage
	for _, child := range t.live.delegated {
		for _, inner := range append(child.within(), child) {
			spent = spent.Plus(inner.usage)
		}
	}
	return spent
}

// share divides what is left of the task's budget among n tasks and itself.
func (t *task) share(n int) (proto.Budget, error) {
	whole, spent, parts := t.budget(), t.spentWithDelegates(), n+1
	share := proto.Budget{Steps: (whole.Steps - spent.Steps) / parts}
	if whole.Tokens > 0 {
		share.Tokens = (whole.Tokens - spent.Tokens()) / int64(parts)
	}
	if whole.USD > 0 {
		share.USD = (whole.USD - spent.USD) / float64(parts)
	}
	if share.Steps <= 0 || whole.Tokens > 0 && share.Tokens <= 0 || whole.USD > 0 && share.USD <= 0 {
		return share, fmt.Errorf("too little of the budget is left to share with %d tasks", n)
	}
	return share, nil
}

// holdToSharedBudget stops an agent that has gone past its budget with its delegated tasks. Its device counts only its own use.
func (d *decision) holdToSharedBudget(t *task) {
	if len(t.live.delegated) > 0 && t.budget().SpentBy(t.spentWithDelegates()) {
		d.stop(t, proto.CauseBudget, "its budget is spent, with that of the tasks that it delegated")
	}
}

// endDelegations follows the end of a task's attempt. Nobody waits for the tasks that it has delegated, and it may be the last that its parent waits for.
func (d *decision) endDelegations(t *task) {
	if t.thread != nil {
		for _, child := range t.thread.delegated {
			d.stop(child, proto.CauseCancelled, t.spec.Name+", which delegated it, has ended")
		}
	}
	if t.isDelegated() && t.parent.live != nil {
		for _, key := range slices.Sorted(maps.Keys(t.parent.live.asked)) {
			d.gather(t.parent, key)
		}
	}
}

// gather answers a delegation, if it has no answer yet and all its tasks have ended.
func (d *decision) gather(t *task, key string) {
	if t.live.asked[key] && !slices.ContainsFunc(t.thread.delegations[key], func(child *task) bool { return !child.status.Ended() }) {
		d.emit(t, events.TaskGathered{Key: key})
	}
}

func (r *Run) applyDelegation(t *task, e events.Event) {
	switch p := e.Payload.(type) {
	case events.TaskDelegated:
		if t.live.asked == nil {
			t.live.asked = map[string]bool{}
		}
		t.live.asked[p.Key], t.live.latest = true, p.Delegation
	case events.TaskGathered:
		answer, children := proto.Gathered{Key: p.Key, Refusal: p.Refusal}, t.thread.delegations[p.Key]
		for _, child := range children {
			text := clip(cmp.Or(child.result.Reason, child.result.Outputs["result"]), maxGathered/len(children))
			answer.Results = append(answer.Results, proto.JobResult{Task: child.spec.Name, Status: child.status, Text: text, Commits: child.result.Commits})
		}
		t.live.asked[p.Key], t.live.gathered = false, append(t.live.gathered, answer)
	}
}

// adoptDelegated makes tasks those of an agent's latest delegation.
func (r *Run) adoptDelegated(parent *task, tasks []*task) {
	th, request, snapshot := parent.thread, parent.live.latest, proto.Heads{}
	for repo, id := range request.Commits {
		if id.Valid() {
			snapshot[repo] = []proto.CommitID{id}
		}
	}
	for _, t := range tasks {
		t.parent, t.frame, t.delegatedAt = parent, parent.frame, merged(merged(parent.start, r.ownHeads(parent)), snapshot)
	}
	if th.delegations == nil {
		th.delegations = map[string][]*task{}
	}
	th.delegations[request.Key], th.delegated = tasks, append(th.delegated, tasks...)
	parent.live.delegated = append(parent.live.delegated, tasks...)
}
