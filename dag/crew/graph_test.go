package crew

import (
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func TestDiamondRunsInOrder(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"), shell("b", "a"), shell("c", "a"), proto.TaskSpec{Name: "join", Needs: []string{"b", "c"}})
	same(t, m.sync(9), "a")
	same(t, w.task(id, "join").Reason, "waiting for b, c")
	m.finish("a", success)
	same(t, m.sync(9), "b c")
	w.skip()
	m.finish("c", success)
	m.finish("b", success)
	w.expect("task.completed:c task.completed:b task.completed:join run.completed")
}

func TestFailureSkipsDependantsUnlessTheirConditionSaysOtherwise(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"), shell("b", "a"), shell("c", "b"),
		with(shell("alert", "c"), func(t *proto.TaskSpec) { t.If = "failure()" }))
	m.sync(1)
	w.skip()
	m.finish("a", failure)
	w.expect("task.failed:a task.skipped:b task.skipped:c task.ready:alert")
	same(t, w.task(id, "b").Reason, `it needs "a", which failed`)
	m.sync(1)
	m.finish("alert", success)
	w.expect("task.started:alert task.completed:alert run.failed")
}

func TestOutputsReachLaterTasksAsText(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	use := func(name, key string) proto.TaskSpec {
		return with(shell(name, "a"), func(t *proto.TaskSpec) {
			t.Env = []proto.EnvVar{{Name: "V", Value: "${{ tasks.a.outputs." + key + " }}"}}
		})
	}
	id := w.submit(shell("a"), use("b", "v"), use("c", "missing"))
	m.sync(1)
	m.finish("a", proto.Result{Outputs: map[string]string{"v": "${{ params.x }}"}})
	same(t, m.sync(2), "b")
	same(t, m.holding[0].Task.Env[0].Value, "${{ params.x }}")
	same(t, w.task(id, "c").Cause, proto.CauseSetup)
}

func TestRetriesBackOff(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(with(shell("a"), func(t *proto.TaskSpec) { t.Retries = 2 }))
	for _, backoff := range []time.Duration{time.Second, 2 * time.Second} {
		same(t, m.sync(1), "a")
		m.finish("a", failure)
		w.pass(backoff-time.Millisecond, m)
		same(t, m.sync(1), "")
		w.pass(time.Millisecond, m)
	}
	m.sync(1)
	w.skip()
	m.finish("a", failure)
	w.expect("task.failed:a run.failed")
	same(t, w.task(id, "a").Attempt, 3)
}

func TestRetryKeepsCompletedTasks(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"), shell("b", "a"), shell("c", "b"))
	m.sync(1)
	same(t, proto.CodeOf(w.retry(id, "")), proto.CodeConflict)
	same(t, proto.CodeOf(w.retry(id, "a")), proto.CodeConflict)
	m.finish("a", success)
	m.sync(1)
	m.finish("b", failure)
	w.skip()

	same(t, w.retry(id, ""), nil)
	w.expect("run.retried task.ready:b")
	for _, name := range []string{"b", "c"} {
		same(t, m.sync(1), name)
		m.finish(name, success)
	}
	same(t, w.task(id, "b").Attempt, 2)
	same(t, proto.CodeOf(w.retry(id, "")), proto.CodeConflict)
	same(t, proto.CodeOf(w.retry(id, "d")), proto.CodeNotFound)
	w.skip()
	same(t, w.retry(id, "a"), nil)
	w.expect("run.retried task.ready:a")
	same(t, w.task(id, "c").Status, proto.TaskPending)
}

func TestCancelWaitsForTheDeviceButNotForEver(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"), shell("b"), shell("c", "a"))
	m.sync(2)
	w.skip()
	same(t, w.cancel(id), nil)
	w.expect("run.cancelling task.stopping:a task.stopping:b task.cancelled:c")
	m.sync(0)
	same(t, len(m.orders), 2)
	m.finish("a", failure)
	w.expect("task.cancelled:a")
	w.pass(30*time.Second, m)
	w.expect("task.cancelled:b run.cancelled")
}

func TestGateHoldsNoSlotAndTakesTheFirstAnswer(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	gated := func(name string) proto.TaskSpec {
		return with(shell(name), func(t *proto.TaskSpec) { t.Approval = name + "?" })
	}
	id := w.submit(gated("a"), gated("b"), gated("c"))
	same(t, m.sync(3), "")
	asked := w.run(id).Approvals()
	w.restart(time.Minute)
	same(t, len(w.PendingApprovals()), 3)
	w.skip()

	same(t, w.answer(asked[2], proto.AllowOnce), nil)
	same(t, w.answer(asked[0], proto.RejectOnce), nil)
	w.expect("permission.resolved:c task.ready:c permission.resolved:a task.failed:a")
	late := w.answer(asked[0], proto.AllowOnce)
	same(t, strings.Contains(late.Error(), "already denied by admin"), true)
	same(t, m.sync(3), "c")
	m.finish("c", success)

	w.pass(proto.DefaultApprovalTimeout)
	same(t, w.task(id, "b").Cause, proto.CauseExpired)
	same(t, w.run(id).Approval(asked[1].RequestID).Status, proto.ApprovalExpired)
	w.checkReplay()
}

func TestRunBudgetStopsEveryAgent(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	agent := func(name string) proto.TaskSpec { return proto.TaskSpec{Name: name, Prompt: "go", Retries: 3} }
	id := w.submitPlan(proto.Plan{Budget: proto.Budget{Tokens: 100}, Tasks: []proto.TaskSpec{agent("a"), agent("b"), agent("c")}})
	m.sync(2)
	spend := func(task string, tokens int64) {
		m.sync(0, m.about(task, proto.Report{Usage: &proto.Spent{Usage: proto.Usage{InputTokens: tokens}}}))
	}
	spend("a", 30)
	spend("a", 60)
	w.skip()
	spend("b", 40)
	w.expect("agent.usage:b task.stopping:a task.stopping:b task.failed:c")
	m.finish("a", failure)
	same(t, w.task(id, "a").Cause, proto.CauseBudget)
	same(t, w.task(id, "a").Status, proto.TaskFailed)
}

func TestReplayFindsALogThatWasChanged(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"), shell("b", "a"))
	m.sync(1)
	m.finish("a", failure)
	for i, e := range w.log {
		if _, ok := e.Payload.(events.TaskSkipped); ok {
			w.log[i].Payload = events.TaskReady{}
		}
	}
	outcome, err := dag.Replay(w.logOf(id))
	same(t, err, nil)
	same(t, strings.Contains(outcome.Mismatch, "task.skipped"), true)
}
