package dag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Summary describes the run without its tasks. The caller sets Seq.
func (r *Run) Summary() proto.RunSummary {
	var lineage string
	if repos := r.Plan.Repos; len(repos) > 0 && repos[0].Source != nil {
		lineage = repos[0].Source.Lineage
	}
	return proto.RunSummary{
		Lineage: lineage, Title: r.Plan.Title, Atespace: r.Plan.Atespace, Triggered: r.Plan.Triggered, Pushes: r.pushes,
		ID: r.id, Workflow: r.Plan.Name, Status: r.status, Submitter: r.Submitter, Params: r.Plan.Params,
		StartedAt: r.startedAt, EndedAt: r.endedAt, Counts: maps.Clone(r.counts), Usage: r.usage,
		IdleMillis: r.idle.Milliseconds(), Cancelling: r.cancelling != nil && !r.Ended(),
	}
}

// maxPrompts bounds those that a run can be found by.
const maxPrompts = 100

func (r *Run) notePrompts(submitted []*task) {
	for _, t := range submitted {
		spec := t.spec
		if spec.Fan != nil {
			spec = spec.Fan.Each
		}
		if spec.IsAgent() && len(r.prompts) < maxPrompts && !slices.Contains(r.prompts, spec.Prompt) {
			r.prompts = append(r.prompts, spec.Prompt)
		}
	}
}

// Prompts returns those of the workflow's first agents, as they are written. They must not be changed.
func (r *Run) Prompts() []string { return slices.Clip(r.prompts) }

// View describes the run and its tasks. Why a ready task waits depends on the
// devices, so that reason is left for the caller, as is Seq.
func (r *Run) View() proto.Run {
	view := proto.Run{RunSummary: r.Summary(), Repos: r.Repos(), Charges: r.Charges(), Tasks: slices.Grow(r.spare[:0], max(len(r.tasks), 1))[:len(r.tasks)]}
	noOutputs := map[string]string{}
	for i, t := range r.tasks {
		view.Tasks[i] = proto.Task{
			Name: t.spec.Name, Status: t.status, Reason: r.reason(t), Cause: t.result.Cause,
			Attempt: t.attempts, DeviceID: t.device, DeviceName: t.deviceName,
			ExitCode: t.result.ExitCode, Outputs: t.result.Outputs,
			Commits: t.result.Commits, Heads: t.heads, Artifacts: t.result.Artifacts, Branches: t.result.Branches, Kept: t.result.Kept,
			Preparing: t.preparedAt.IsZero() && t.spec.NeedsPreparing() && t.device != "", PreparedAt: t.preparedAt,
			SwitchedAt: t.switchedAt, Stopping: t.live != nil && t.live.stop.Cause != "",
			Needs: t.shownNeeds(), Agent: t.spec.IsAgent(), StartedAt: t.startedAt, EndedAt: t.endedAt, Usage: t.usage,
			Gate: t.spec.Approval != "", Script: scriptOf(t.spec),
		}
		t.describeFamily(&view.Tasks[i])
		t.describeDelay(&view.Tasks[i])
		if t.thread != nil {
			view.Tasks[i].Conversation = t.thread.First
		}
		if t.result.Outputs == nil {
			view.Tasks[i].Outputs = noOutputs
		}
	}
	return view
}

// shownNeeds draws a growth between its parent's needs and its parent.
func (t *task) shownNeeds() []string {
	switch {
	case t.growth != nil && len(t.growth.last) > 0:
		return namesOf(t.growth.last)
	case t.parent != nil:
		return namesOf(t.upstream())
	}
	return t.spec.Needs
}

func (t *task) describeFamily(view *proto.Task) {
	view.Excused, view.Superseded = t.isExcused(), t.superseded
	if !t.isOfFan() && !t.isDelegated() {
		view.Group = t.spec.Group
	}
	if t.parent == nil {
		return
	}
	view.Parent = t.parent.spec.Name
	if len(t.spec.Matrix) > 0 {
		view.Matrix = maps.Clone(t.spec.Matrix)
		renderField(&view.Matrix, proto.Glance)
	}
}

// describeDelay says what holds up a task whose status does not.
func (t *task) describeDelay(view *proto.Task) {
	view.Resuming = t.status == proto.TaskSuspended && !t.setAside()
	if t.live != nil {
		view.LostAt = t.live.lostAt
	} else if t.status == proto.TaskPending {
		view.RetryAt = t.due
	}
}

// maxScript is how many bytes of a script a task's view has.
const maxScript = 120

func scriptOf(spec *proto.TaskSpec) string {
	return clip(strings.TrimSpace(cmp.Or(spec.Check, spec.Run, strings.Join(spec.Command, " "))), maxScript)
}

func (r *Run) reason(t *task) string {
	switch {
	case t.status.Ended():
		return t.result.Reason
	case t.setAside() && (t.live == nil || t.live.stop.Cause == ""):
		return "suspended until someone resumes it"
	case len(t.asking) > 0:
		return fmt.Sprintf("waiting for approval %s: %s", t.asking[0].RequestID, t.asking[0].Title)
	case t.live != nil && t.live.stop.Cause != "":
		return "stopping: " + t.live.stop.Reason
	case t.live != nil && !t.live.lostAt.IsZero():
		return fmt.Sprintf("%s is unreachable, and keeps the task until %s", t.deviceName, t.live.lostAt.Format(time.RFC3339))
	case t.live != nil && t.live.delivering:
		return t.deviceName + " is handing on its work"
	case t.live != nil && t.live.asked[t.live.latest.Key]:
		return "waiting for the tasks that it delegated"
	case t.status == proto.TaskSuspended:
		return "resuming: waiting for a free slot on " + t.deviceName
	case t.live != nil && t.suspend:
		return "suspending"
	case t.isTearingDown() && t.isUnderWay():
		return "cleaning up after the cancelled run. To stop it, cancel again"
	case t.status != proto.TaskPending:
		return ""
	case r.queued && !r.AtGate():
		return fmt.Sprintf("waiting for the run's turn in the concurrency group %q", r.Plan.Concurrency.Group)
	case t.unended == 0 && t.due.IsZero():
		return fmt.Sprintf("waiting for its turn: %d of its group run at a time", t.spec.MaxParallel)
	case t.unended == 0:
		return fmt.Sprintf("attempt %d failed (%s); the next starts at %s", t.attempts, t.result.Reason, t.due.Format(time.RFC3339))
	default:
		return "waiting for " + t.awaited()
	}
}

// awaited names the first few needs that have not ended.
func (t *task) awaited() string {
	const most = 3
	var names []string
	for _, need := range slices.Concat(t.needs, t.offspring()) {
		if len(names) < most && !need.status.Ended() {
			names = append(names, need.spec.Name)
		}
	}
	if more := t.unended - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
