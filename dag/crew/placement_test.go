package crew

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

func TestOrderIsPriorityThenTurnsThenPosition(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", proto.Labels{"gpu": "yes"})
	w.submit(shell("a1"), with(shell("a2"), func(t *proto.TaskSpec) { t.Device = proto.Labels{"gpu": "yes"} }), shell("a3"), shell("a4"))
	w.submit(shell("b1"), shell("b2"))
	w.submit(shell("c1"), with(shell("urgent"), func(t *proto.TaskSpec) { t.Priority = 1 }))
	same(t, m.sync(99), "urgent a1 b1 c1 a2 b2 a3 a4")
}

func TestFanOutSpreadsOverIdleDevices(t *testing.T) {
	w := newWorld(t)
	one, two := w.pair("one", nil), w.pair("two", nil)
	one.sync(8)
	two.sync(8)
	w.submit(shell("a"), shell("b"), shell("c"), shell("d"))
	same(t, fmt.Sprint(w.woken), "[one two]")
	same(t, one.sync(8), "a b")
	same(t, two.sync(8), "c d")
}

func TestADeviceThatHasTheImageOrTheSetupIsAskedFirstButNotWaitedFor(t *testing.T) {
	for _, change := range []func(*proto.TaskSpec){
		func(t *proto.TaskSpec) { t.Image = "golang" },
		func(t *proto.TaskSpec) { t.Setup = &proto.Setup{Run: "npm ci"} },
	} {
		w := newWorld(t)
		cold, warm := w.pair("cold", nil), w.pair("warm", nil)
		for _, m := range []*machine{cold, warm} {
			m.hello.Offer.Images = true
			m.send(true, 0, nil)
		}
		w.submit(with(shell("a"), change))
		same(t, warm.sync(1), "a")
		warm.finish("a", success)
		cold.sync(1)
		warm.sync(1)
		w.submit(with(shell("b"), change))
		same(t, fmt.Sprint(w.woken), "[warm]")
		same(t, warm.sync(1), "b")
		w.submit(with(shell("c"), change))
		same(t, fmt.Sprint(w.woken), "[warm cold]")
		same(t, cold.sync(1), "c")
	}
}

func TestWorkPassesOverADeviceThatDoesNotWake(t *testing.T) {
	w := newWorld(t)
	asleep, awake := w.pair("asleep", nil), w.pair("awake", nil)
	asleep.sync(1)
	awake.sync(1)
	id := w.submit(shell("a"))
	same(t, fmt.Sprint(w.woken), "[asleep]")
	same(t, w.task(id, "a").Status, proto.TaskReady)
	w.pass(wakeTimeout)
	same(t, slices.Contains(w.woken, awake.id), true)
	same(t, awake.sync(1), "a")
}

func TestRequestsShareADevice(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	cores := func(name string, n int64) proto.TaskSpec {
		return with(shell(name), func(t *proto.TaskSpec) { t.Resources.Requests.MilliCPU = n * 1000 })
	}
	w.submit(cores("a", 3), cores("b", 3), cores("c", 1))
	same(t, m.sync(9), "a c")
	m.finish("a", success)
	same(t, m.sync(9), "b")
}

func TestWaitingTaskSaysWhy(t *testing.T) {
	for reason, change := range map[string]func(*proto.TaskSpec){
		"waiting for a free slot on laptop":                                         func(*proto.TaskSpec) {},
		"no online device has os=darwin (mac was last seen 2h ago)":                 func(t *proto.TaskSpec) { t.Device = proto.Labels{"os": "darwin"} },
		"no online device has os=plan9":                                             func(t *proto.TaskSpec) { t.Device = proto.Labels{"os": "plan9"} },
		"no online device can take it: laptop does not have the model x (it has m)": func(t *proto.TaskSpec) { t.Prompt, t.Model = "go", "x" },
		"no online device can take it: laptop cannot enforce a limit on memory":     func(t *proto.TaskSpec) { t.Resources.Limits.Memory = 1 },
		"no online device can take it: laptop does not have the secret a/b": func(t *proto.TaskSpec) {
			t.Env = []proto.EnvVar{{Name: "X", Secret: &proto.SecretRef{Name: "a", Key: "b"}}}
		},
		"no online device can take it: laptop does not allow `sandbox: none` (see crew.allowUnsandboxed)": func(t *proto.TaskSpec) {
			t.Sandbox = proto.SandboxNone
		},
	} {
		w := newWorld(t)
		w.pair("mac", proto.Labels{"os": "darwin"})
		w.pass(2 * time.Hour)
		laptop := w.pair("laptop", nil)
		id := w.submit(with(shell("a"), change))
		same(t, w.task(id, "a").Reason, reason)
		same(t, laptop.sync(1) == "a", reason == "waiting for a free slot on laptop")
	}
}

func TestTaskGivesUpWaitingForADevice(t *testing.T) {
	w := newWorld(t)
	id := w.submit(shell("a"))
	same(t, w.task(id, "a").Reason, "no device is online (none is paired yet: see axcrew invite)")
	w.pass(proto.DefaultQueueTimeout)
	w.expect("run.started task.ready:a task.failed:a run.failed")
	same(t, w.task(id, "a").Cause, proto.CauseQueueTimeout)
}

func TestDeviceCannotChangeALabelFixedAtPairing(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", proto.Labels{"name": "prod"})
	w.submit(with(shell("a"), func(t *proto.TaskSpec) { t.Device = proto.Labels{"name": "prod"} }))
	same(t, m.sync(1), "")
}

func TestDrainingDeviceTakesNothingNew(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	w.submit(shell("a"), shell("b"))
	m.sync(1)
	_, err := w.SetDraining("laptop", true, admin)
	same(t, err, nil)
	m.finish("a", success)
	same(t, m.sync(1), "")
	_, err = w.SetDraining("laptop", false, admin)
	same(t, err, nil)
	same(t, m.sync(1), "b")
}
