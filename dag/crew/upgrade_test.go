package crew

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

func (m *machine) downgrade(without proto.Feature) proto.SyncReply {
	m.hello.Features = slices.DeleteFunc(proto.Features(), func(f proto.Feature) bool { return f == without })
	return m.send(true, 0, nil)
}

func withVariable(t *proto.TaskSpec) { t.Env = []proto.EnvVar{{Name: "A"}, {Name: "B", Value: "b"}} }

func TestTaskGoesOnlyToADeviceThatKnowsItsFields(t *testing.T) {
	w := newWorld(t)
	old := w.pair("old", nil)
	id := w.submit(with(shell("queued"), withVariable), with(shell("plain"), func(t *proto.TaskSpec) { t.Env = []proto.EnvVar{{Name: "A"}} }))
	old.downgrade("env.value")
	w.submit(with(shell("later"), withVariable))
	same(t, old.sync(9), "plain")
	same(t, fmt.Sprint(w.Devices()[0].Lacks), "[env.value]")
	same(t, w.task(id, "queued").Reason, "no online device can take it: old needs an upgrade of ax for `env.value`")
	same(t, w.pair("new", nil).sync(1), "later")
	old.downgrade("")
	same(t, old.sync(9), "queued")
}

func TestFieldsThatAllDevicesKnowDoNotDivideAFanOut(t *testing.T) {
	w := newWorld(t)
	one, two := w.pair("one", nil), w.pair("two", nil)
	one.downgrade("debug")
	one.sync(8)
	two.sync(8)
	w.submit(shell("a"), with(shell("b"), withVariable))
	same(t, one.sync(8), "a")
}

func TestLostAssignmentIsNotSentAgainAfterADowngrade(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(with(shell("a"), withVariable))
	m.send(false, 1, nil)
	same(t, len(m.downgrade("env").Assignments), 0)
	same(t, w.task(id, "a").Reason, "laptop needs an upgrade of ax for `env`")
	w.checkReplay()
}

func TestDeviceTooOldForTheLinkKeepsItsWork(t *testing.T) {
	w := newWorld(t)
	m := w.pair("laptop", nil)
	id := w.submit(shell("a"), shell("b"))
	m.sync(1)
	w.restart(0)
	m.hello.Version--
	refusal := m.send(true, 1, nil).Error
	same(t, refusal.Code, proto.CodeUnavailable)
	same(t, strings.HasPrefix(refusal.Message, "upgrade ax on this device"), true)
	w.pass(time.Minute)
	same(t, w.Devices()[0].Status, proto.DeviceOutdated)
	same(t, strings.HasSuffix(w.task(id, "a").Reason, "(laptop needs an upgrade of ax)"), true)
	same(t, w.task(id, "b").Reason, "no device is online (laptop needs an upgrade of ax)")

	m.hello.Version++
	m.finish("a", success)
	same(t, w.task(id, "a").Status, proto.TaskCompleted)
	same(t, w.Devices()[0].Status, proto.DeviceOnline)

	m.hello.Version++
	same(t, strings.HasPrefix(m.send(true, 1, nil).Error.Message, "upgrade axcrew on the gateway"), true)
}
