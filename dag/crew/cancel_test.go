package crew

import (
	"testing"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func always(t proto.TaskSpec) proto.TaskSpec {
	t.If = "always()"
	return t
}

func (w *world) insist(id proto.RunID, key string) {
	same(w.t, w.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Insist(admin, key, now) }), nil)
}

var stopped = proto.Result{Cause: proto.CauseCancelled}

// tearingDown returns a cancelled run whose teardown has just started.
func tearingDown(t *testing.T) (*machine, proto.RunID) {
	m := newWorld(t).pair("laptop", nil)
	id := m.submit(shell("up"), shell("test", "up"), always(with(shell("down", "test"), func(t *proto.TaskSpec) { t.Retries = 1 })),
		shell("other"), always(shell("after-nothing", "other")), always(proto.TaskSpec{Name: "agent", Prompt: "x", Needs: []string{"up"}}),
		always(proto.TaskSpec{Name: "gate", Run: "true", Approval: "ok?", Needs: []string{"up"}}))
	m.sync(1)
	m.skip()
	m.insist(id, "first")
	m.finish("up", stopped)
	same(t, m.sync(9), "down")
	m.expect(`run.cancelling task.stopping:up task.cancelled:other task.cancelled:agent task.cancelled:gate task.cancelled:after-nothing
		task.cancelled:up task.cancelled:test task.ready:down task.started:down`)
	return m, id
}

func TestCancelLetsATeardownRunIfATaskUpstreamHadStarted(t *testing.T) {
	m, id := tearingDown(t)
	m.insist(id, "first") // the same request, sent again
	m.restart(0)
	m.finish("down", failure)
	m.expect("task.failed:down run.cancelled")
}

func TestASecondCancelStopsTheTeardown(t *testing.T) {
	m, id := tearingDown(t)
	m.insist(id, "second")
	m.finish("down", stopped)
	m.expect("run.cancelling task.stopping:down task.cancelled:down run.cancelled")
}

func TestATeardownHasFiveMinutes(t *testing.T) {
	m, _ := tearingDown(t)
	m.pass(proto.MaxTeardown-time.Second, m)
	m.expect("")
	m.pass(2*time.Second, m)
	m.finish("down", stopped)
	m.expect("task.stopping:down task.cancelled:down run.cancelled")
}

func TestRetryOfOnlyOneTaskLeavesTheOthersAndIsNoSuccess(t *testing.T) {
	m := newWorld(t).pair("laptop", nil)
	id := m.submit(shell("a"), shell("after", "a"), shell("unrelated"))
	same(t, m.cancel(id), nil)
	m.skip()
	same(t, m.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Retry(proto.RetryRequest{From: "a", Only: true}, admin, now)
	}), nil)
	for _, name := range []string{"a", "after"} {
		same(t, m.sync(9), name)
		m.finish(name, success)
	}
	m.expect("run.retried task.ready:a task.started:a task.completed:a task.ready:after task.started:after task.completed:after run.cancelled")
}
