//go:build linux

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/agentd/substratetest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

var imaged = "image: " + substratetest.Image

func awaitEmpty(t *testing.T, cluster *substratetest.Cluster) {
	t.Helper()
	crewtest.Eventually(t, func() bool { return cluster.Census() == substratetest.Census{} })
}

func TestTaskWithAnImageWaitsForSubstrateAndHandsOnItsWork(t *testing.T) {
	t.Parallel()
	cluster, crew := substratetest.Start(t), crewtest.Start(t)
	crew.Join("plain", "crew: {images: []}")
	repo := crewtest.NewRepo(t, "file", "base\n")
	run := crew.Submit(`
- {name: a, `+imaged+`, run: 'git log --format=tformat:first; echo remote >> file; echo k=v >> "$AX_OUTPUT"'}
- {name: b, needs: a, run: cat file}
- {name: c, `+imaged+`, egress: example.org, run: echo started}`, "--repo", repo.Dir)
	crewtest.Contains(t, run.Task("a").Reason, "plain cannot run an image")
	device := crew.Join("able", cluster.Config()+"crew: {egress: [example.com]}")
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Logs("a")+" "+run.Task("a").Outputs["k"]+" "+run.Logs("b"), "first v base\nremote")
	crewtest.Contains(t, run.Task("c").Reason, "example.org is not allowed by this device's crew.egress")
	awaitEmpty(t, cluster)
	diagnose(t, device.Machine, 0, "ok    substrate")
}

func TestActorIsSuspendedAndResumedOnOneTemplate(t *testing.T) {
	t.Parallel()
	cluster, crew := substratetest.Start(t), crewtest.Start(t)
	device := crew.Join("able", cluster.Config())
	crew.Apply(manifest("Task", "t", fmt.Sprintf("{%s, debug: true, run: %q}", imaged, counting+"sleep 300")))
	run := crew.RunOf("t")
	for n := 1; n <= 20; n++ {
		run.AwaitOutput("t", fmt.Sprintf("start %d.", n))
		crew.Run("ax", "suspend", "t")
		run.AwaitNth(n, "task.suspended", "t")
		crewtest.Equal(t, cluster.Census(), substratetest.Census{Templates: 1, Actors: 1})
		if n == 2 {
			device.Daemon.Kill()
			device.Connect()
		}
		crew.Run("ax", "resume", "t")
	}
	run.AwaitOutput("t", "start 21.")
	crewtest.Equal(t, crew.Run("ax", "ssh", "t", "--", "sh", "-c", "wc -l < starts"), "21")
	crewtest.Contains(t, crew.Run("ax", "ssh", "-t", "t", "--", "stty", "size"), "24 80")
	crew.Run("ax", "delete", "task", "t")
	awaitEmpty(t, cluster)
}

func TestRestartedDaemonAdoptsItsAgentsActorAndRemovesItsCommands(t *testing.T) {
	t.Parallel()
	reached := make(chan struct{}, 1)
	script := modeltest.Script(modeltest.Write("note", "kept"), modeltest.Shell("cat note"), modeltest.Say("Done."))
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == 1 {
			reached <- struct{}{}
			<-r.Context.Done()
		}
		return script(r)
	})
	cluster, crew := substratetest.Start(t), crewtest.Start(t)
	device := crew.Join("able", model.Config()+cluster.Config())
	run := crew.Submit("- {name: agent, " + imaged + ", prompt: Do it}\n- {name: command, " + imaged + ", run: echo up; sleep 300}")
	<-reached
	run.AwaitOutput("command", "up")
	device.Daemon.Kill()
	device.Connect()
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("command").Cause, proto.CauseUnknown)
	crewtest.Equal(t, run.Task("agent").Status, proto.TaskCompleted)
	crewtest.Equal(t, strings.Fields(lastResults(model)[1])[0], "kept")
	awaitEmpty(t, cluster)
}
