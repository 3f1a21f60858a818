package crew

import (
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

var repeatable = with(shell("a"), func(t *proto.TaskSpec) { t.Retries = 1 })

func TestSilentDeviceKeepsItsTaskUntilLostAfter(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	w.submit(shell("a"))
	m.sync(1)
	w.skip()
	w.pass(11 * time.Hour)
	same(t, w.Devices()[0].Status, proto.DeviceUnreachable)
	m.finish("a", success)
	w.expect("task.stalled:a task.reconnected:a task.completed:a run.completed")
}

func TestSupersededAttemptChangesNothing(t *testing.T) {
	w := newWorld(t)
	x, y := w.pair("x", nil), w.pair("y", nil)
	id := w.submit(repeatable, shell("b", "a"))
	x.sync(1)
	w.pass(time.Minute+time.Second, y)
	same(t, y.sync(1), "a")
	w.skip()

	x.sync(0)
	same(t, x.orders[0].Stop, proto.CauseCancelled)
	x.finish("a", proto.Result{Outputs: map[string]string{"from": "x"}})
	w.expect("")
	y.finish("a", proto.Result{Outputs: map[string]string{"from": "y"}})
	w.expect("task.completed:a task.ready:b")
	same(t, w.task(id, "a").Outputs["from"], "y")
}

func TestGatewayDowntimeDoesNotCountAgainstADevice(t *testing.T) {
	for name, away := range map[string]func(*world){
		"restart": func(w *world) { w.restart(time.Hour) },
		"freeze":  func(w *world) { w.clock = w.clock.Add(time.Hour); w.Tick(w.clock) },
	} {
		for _, silentBefore := range []time.Duration{0, 30 * time.Second} {
			w := newWorld(t)
			m := w.pair("laptop", nil)
			id := w.submit(repeatable)
			m.sync(1)
			w.pass(silentBefore)
			away(w)
			w.pass(50 * time.Second)
			m.finish("a", success)
			if task := w.task(id, "a"); task.Status != proto.TaskCompleted || task.Attempt != 1 {
				t.Errorf("%s after %s: %+v", name, silentBefore, task)
			}
			w.checkReplay()
		}
	}
}

func TestLostAssignmentIsSentAgainAsTheSameAttempt(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	w.submit(shell("a"))
	lost := m.send(false, 1, nil)
	w.skip()
	again := m.send(true, 1, nil)
	same(t, again.Assignments[0].Attempt, lost.Assignments[0].Attempt)
	w.expect("")
}

func TestLostAssignmentOfACancelledRunNeverStarts(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"))
	m.send(false, 1, nil)
	same(t, w.cancel(id), nil)
	w.skip()
	same(t, len(m.send(true, 1, nil).Assignments), 0)
	w.expect("task.cancelled:a run.cancelled")
}

func TestDeviceThatLostItsJournalDoesNotGetTheAttemptAgain(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"))
	m.sync(1)
	w.Disconnected(m.id)
	m.holding, m.hello.Journal, m.daemon, m.serial = nil, "second", "restarted", 0
	same(t, len(m.send(true, 1, nil).Assignments), 0)
	same(t, w.task(id, "a").Cause, proto.CauseUnknown)
	w.checkReplay()
}

func TestOvertakenRequestIsIgnored(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	w.submit(shell("a"))
	reply := w.Sync(m.id, proto.Sync{Serial: m.serial - 1, Free: 1})
	same(t, reply.Error.Code, proto.CodeConflict)
}

func TestRepeatedReportCountsOnceAcrossARestart(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	w.submit(shell("a"))
	m.sync(1)
	w.skip()
	output := m.about("a", proto.Report{Output: []byte("hi")})
	m.sync(0, output)
	w.restart(time.Second)
	m.sync(0, output)
	w.expect("task.output:a")
}

func TestDeviceCannotReportForAnother(t *testing.T) {
	w := newWorld(t)
	holder, other := w.pair("holder", nil), w.pair("other", nil)
	w.submit(shell("a"))
	holder.sync(1)
	w.skip()
	other.sync(0, holder.about("a", proto.Report{Result: &success}))
	w.expect("")
}

func TestRetryFromTakesATaskFromAnUnreachableDevice(t *testing.T) {
	w := newWorld(t)
	x, y := w.pair("x", nil), w.pair("y", nil)
	id := w.submit(shell("a"))
	x.sync(1)
	w.pass(time.Minute, y)
	same(t, w.retry(id, "a"), nil)
	same(t, y.sync(1), "a")
	same(t, w.Devices()[0].Running, 0)
	w.checkReplay()
}

func TestRevokingADeviceFreesItsTasks(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	w.submit(repeatable)
	m.sync(1)
	w.skip()
	_, err := w.Revoke("laptop", admin)
	same(t, err, nil)
	same(t, m.send(true, 1, nil).Error.Code, proto.CodeUnauthorized)
	w.expect("task.stopping:a task.retrying:a")
}
