//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// counting prints how often it has started in its workspace.
const counting = `echo x >> starts; echo "start $(wc -l < starts)."; `

func TestTwentySuspensionsKeepTheEditsAndLeakNothing(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	crew.Apply(manifest("Task", "t", fmt.Sprintf("{run: %q}", counting+"sleep 7020 & "+crewtest.Hold)))
	run := crew.RunOf("t")
	descriptors := func() int {
		open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", laptop.Daemon.Pid()))
		return len(open)
	}
	var atFirst int
	for n := 1; n <= 20; n++ {
		run.AwaitOutput("t", fmt.Sprintf("start %d.", n))
		crew.Run("ax", "suspend", "task", "t")
		run.AwaitNth(n, "task.suspended", "t")
		crewtest.Equal(t, crewtest.Processes("sleep", "7020"), 0)
		if n == 1 {
			atFirst = descriptors()
			crewtest.Equal(t, run.Task("t").Status, proto.TaskSuspended)
			crewtest.Equal(t, crew.Get("task", "t").Status.Phase, proto.PhaseSuspended)
		}
		crew.Run("ax", "resume", "t")
	}
	run.AwaitOutput("t", "start 21.")
	laptop.Release()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("t").Attempt, 1)
	crewtest.Eventually(t, func() bool {
		left, _ := filepath.Glob(filepath.Join(laptop.Home, ".ax/crew/work/*"))
		return len(left) == 0 && descriptors() < atFirst+10
	})
}

func TestSuspendedTaskFreesItsSlotAndOutlivesBothPrograms(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", "crew: {slots: 1}")
	laptop.Connect()
	run := crew.Submit(fmt.Sprintf("- {name: a, lostAfter: 1ms, run: %q}", counting+`test $(wc -l < starts) = 2 || sleep 300`))
	run.AwaitOutput("a", "start 1.")
	crew.Axcrew("suspend", run.String()+"/a")
	crew.Submit(`- {name: b, run: "true"}`).Expect(proto.RunCompleted)

	laptop.Daemon.Kill()
	run.Await("task.stalled", "a")
	crew.Gateway.Kill()
	crew.Restart()
	laptop.Connect()
	other := crew.Submit(fmt.Sprintf("- {name: c, run: %q}", crewtest.Hold))
	other.AwaitOutput("c", "holding")
	crew.Axcrew("resume", run.String()+"/a")
	crewtest.Contains(t, run.Task("a").Reason, "waiting for a free slot on laptop")
	laptop.Release()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("a"), "start 1.\nstart 2.")
	crewtest.Equal(t, run.Await("task.resumed", "a").Seq > other.Await("task.completed", "c").Seq, true)
}

func TestSuspendedAgentGoesOnFromItsCheckpoint(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(modeltest.Shell("echo x >> calls; wc -l < calls"), modeltest.Say("Done.")))
	run := crew.Submit("- {name: a, prompt: Do it, permissions: {shell: ask}}")
	id := run.AwaitApproval(1).RequestID
	crew.Axcrew("suspend", run.String()+"/a")
	run.Await("task.suspended", "a")
	crew.Axcrew("approve", string(id))
	crewtest.Equal(t, run.Task("a").Status, proto.TaskSuspended)
	crew.Axcrew("resume", run.String()+"/a")
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(model.Requests()), 2)
	crewtest.Equal(t, strings.Fields(lastResults(model)[0])[0], "1")
}

func TestSuspendInAManifestHoldsTheSameRun(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	task := func(suspend bool) string {
		return manifest("Task", "t", fmt.Sprintf("{debug: true, gateway: g, suspend: %t}", suspend))
	}
	gateway := func(host string) string {
		return manifest("Gateway", "g", "{egress: {allowlist: {hosts: [{host: "+host+"}]}}}")
	}
	crew.Apply(gateway("a.test"), task(true))
	run := crew.RunOf("t")
	crewtest.Equal(t, run.Task("t").Status, proto.TaskSuspended)
	crew.Apply(task(false))
	run.Await("task.prepared", "t")
	crew.Apply(gateway("b.test"))
	crew.Apply(task(true))
	crewtest.Equal(t, crew.RunOf("t").ID, run.ID)
	run.AwaitNth(2, "task.suspended", "t")
	crew.Run("ax", "delete", "task", "t")
	run.Expect(proto.RunCancelled)
}
