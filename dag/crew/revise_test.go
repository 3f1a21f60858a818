package crew

import (
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func agentTask(name string, needs ...string) proto.TaskSpec {
	return proto.TaskSpec{Name: name, Prompt: "go", Needs: needs}
}

func (w *world) reply(id proto.RunID, task string) error {
	return w.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Reply(task, events.Message{Text: "more", By: admin}, now)
	})
}

func refused(t *testing.T, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		t.Fatalf("got %v, want a refusal with %q", err, why)
	}
}

func TestReplyStopsWhatFollowsAndItsResultDoesNotCount(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	id := w.submit(agentTask("fix"), shell("test", "fix"), shell("ship", "test"))
	laptop.sync(1)
	laptop.finish("fix", success)
	laptop.sync(1)
	w.skip()
	same(t, w.reply(id, ""), nil)
	w.expect("task.revised:fix run.revised task.stopping:test task.ready:fix")
	laptop.sync(1)
	laptop.finish("fix", success)
	laptop.finish("test", success)
	w.expect("task.started:fix task.completed:fix task.cancelled:test task.requeued:test task.ready:test")
}

func TestReplyToAnAgentThatIsHandingOnItsWorkRevisesItOnceThatIsDone(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	id := w.submit(agentTask("fix"), shell("ship", "fix"))
	laptop.sync(1)
	laptop.sync(0, laptop.about("fix", proto.Report{Finish: &proto.Finish{Read: new(0)}}))
	w.skip()
	same(t, w.reply(id, "fix"), nil)
	laptop.finish("fix", success)
	w.expect("task.revised:fix task.completed:fix run.revised task.ready:fix")
	laptop.sync(1)
	same(t, laptop.holding[0].Messages, proto.Messages{Waiting: 1})
}

func TestReplyToAMatrixOfAgentsWithoutTasksSaysSo(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	parts := fan("part", "[]", proto.Flow{}, "plan")
	parts.Fan.Each = &proto.TaskSpec{Prompt: "go"}
	id := w.submit(agentTask("plan"), parts)
	refused(t, w.reply(id, "part"), `the matrix "part" has no tasks now`)
	laptop.sync(1)
	laptop.finish("plan", success)
	refused(t, w.reply(id, "part"), `the matrix "part" has no tasks now`)
}

func TestRevisedAgentWaitsAMinuteForItsDevice(t *testing.T) {
	for name, c := range map[string]struct {
		leave func(*world)
		wait  time.Duration
	}{
		"busy":    {func(*world) {}, time.Minute},
		"drained": {func(w *world) { _, _ = w.SetDraining("laptop", true, admin) }, 20 * time.Second},
		"revoked": {func(w *world) { _, _ = w.Revoke("laptop", admin) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			laptop, spare := w.pair("laptop", nil), w.pair("spare", nil)
			id := w.submit(agentTask("fix"))
			laptop.sync(1)
			laptop.finish("fix", success)
			c.leave(w)
			w.pass(40*time.Second, laptop, spare)
			same(t, w.reply(id, ""), nil)
			if c.wait > 0 {
				w.pass(c.wait-time.Second, laptop, spare)
				same(t, spare.sync(1), "")
				w.pass(time.Second, laptop, spare)
			}
			same(t, spare.sync(1), "fix")
			same(t, spare.holding[0].Continuation.Session, 2)
		})
	}
}

func TestOnlyAFailureOfTheWorkIsSentBackAndOnlySoOften(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	id := w.submit(agentTask("fix"), with(shell("test", "fix"), func(t *proto.TaskSpec) { t.Revise = &proto.Revise{Task: "fix", Max: 1} }))
	round := func(result proto.Result) {
		laptop.sync(1)
		laptop.finish("fix", success)
		laptop.sync(1)
		w.skip()
		laptop.finish("test", result)
	}
	round(proto.Result{Cause: proto.CauseUnknown})
	w.expect("task.failed:test run.failed")
	same(t, w.reply(id, ""), nil)
	round(failure)
	w.expect("task.failed:test task.revised:fix run.revised task.ready:fix")
	round(failure)
	w.expect("task.failed:test run.failed")
	same(t, w.task(id, "test").Reason, "exit code 1, after 1 of 1 revisions of fix")
}

func TestRequestForChangesGoesToTheNearestAgentsAndLeavesTheBudget(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	gate := proto.TaskSpec{Name: "gate", Needs: []string{"plan", "fix"}, Approval: "ok?"}
	id := w.submitPlan(proto.Plan{Budget: proto.Budget{Steps: 5}, Tasks: []proto.TaskSpec{agentTask("plan"), agentTask("fix", "plan"), gate}})
	refused(t, w.reply(id, ""), "several agents: plan, fix")
	laptop.sync(1)
	laptop.finish("plan", success)
	laptop.sync(1)
	laptop.sync(0, laptop.about("fix", proto.Report{Usage: &proto.Spent{Usage: proto.Usage{Steps: 5}}}))
	laptop.finish("fix", success)
	request := func(tasks ...string) error {
		return w.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
			return r.Resolve(w.PendingApprovals()[0].RequestID, proto.Answer{Option: proto.RequestChanges, Text: "more", Tasks: tasks}, admin, now)
		})
	}
	refused(t, request("gate"), "not an agent")
	w.skip()
	same(t, request(), nil)
	w.expect("permission.resolved:gate task.revised:fix run.revised task.failed:fix task.skipped:gate run.failed")
	same(t, w.task(id, "fix").Cause, proto.CauseBudget)
	same(t, w.reply(id, "fix"), nil)
	w.expect("task.revised:fix run.revised task.ready:fix")
}

func TestAgentThatRanOutGoesOnUnlessTheWorkBeforeItIsDoneAfresh(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	id := w.submit(agentTask("build"), agentTask("polish", "build"))
	goesOn := func() bool {
		same(t, laptop.sync(1), "polish")
		defer laptop.finish("polish", proto.Result{Cause: proto.CauseBudget})
		return laptop.holding[0].Continuation != nil
	}
	laptop.sync(1)
	laptop.finish("build", success)
	goesOn()
	same(t, w.retry(id, ""), nil)
	same(t, goesOn(), true)
	same(t, w.retry(id, "build"), nil)
	laptop.sync(1)
	laptop.finish("build", success)
	same(t, goesOn(), false)
	w.checkReplay()
}
