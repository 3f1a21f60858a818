//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// killedAgent kills a daemon whose agent has written a file.
func killedAgent(t *testing.T) (*crewtest.Crew, *crewtest.Device, crewtest.Repo, *crewtest.Run) {
	reached := make(chan struct{}, 1)
	script := modeltest.Script(modeltest.Write("new", "work"), modeltest.Say("Done."))
	crew, laptop, _ := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == 1 {
			reached <- struct{}{}
			<-r.Context.Done()
		}
		return script(r)
	})
	repo := crewtest.NewRepo(t, "old", "1")
	run := crew.Submit(`
- {name: first, run: touch first}
- {name: agent, needs: [first], prompt: Do it}`, "--repo", repo.Dir)
	<-reached
	laptop.Daemon.Kill()
	return crew, laptop, repo, run
}

// resumeWithout starts that daemon again without one of its folders.
func resumeWithout(t *testing.T, folder string) (*crewtest.Crew, crewtest.Repo, *crewtest.Run) {
	crew, laptop, repo, run := killedAgent(t)
	dir := filepath.Join(laptop.Home, ".ax/crew", folder)
	crewtest.Must(t, os.Rename(dir, dir+".gone"))
	laptop.Connect()
	return crew, repo, run
}

func TestAgentWhoseWorkspaceIsGoneDoesNotPassAFreshOneOffAsItsWork(t *testing.T) {
	_, _, run := resumeWithout(t, "work")
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, run.Task("agent").Reason, "outcome unknown")
}

func TestAgentResumesAfterItsRepositorysCacheWasDropped(t *testing.T) {
	crew, repo, run := resumeWithout(t, "cache")
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, run.String())), "first\nnew")
}

func TestWorkOfAnAgentCancelledWhileItsDaemonWasDownCanBePulled(t *testing.T) {
	crew, laptop, repo, run := killedAgent(t)
	crew.Axcrew("cancel", run.String())
	run.Expect(proto.RunCancelled)
	laptop.Connect()
	crewtest.Eventually(t, func() bool {
		work, _ := crew.Client.Work(t.Context(), run.ID, "agent", 1)
		return len(work.Commits) > 0
	})
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/agent")+":new"), "work")
}

func TestWorkThatWasWaitingForTheGatewayOutlivesItsDaemon(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "old", "1")
	laptop := crew.Join("laptop", "")
	run := crew.Submit(`
- {name: good, artifacts: [new], run: "`+crewtest.Hold+`; echo good > new; echo key=value > $AX_OUTPUT"}
- {name: bad, debug: true, run: "`+crewtest.Hold+`; echo bad > new; exit 7"}`, "--repo", repo.Dir)
	run.AwaitOutput("good", "holding")
	run.AwaitOutput("bad", "holding")
	crew.Gateway.Kill()
	laptop.Release()
	crewtest.Eventually(t, func() bool {
		bundles, _ := filepath.Glob(filepath.Join(laptop.Home, ".ax/crew/work/*/*.bundle"))
		return len(bundles) == 2
	})
	laptop.Daemon.Signal(os.Interrupt)
	laptop.Daemon.Expect(0)

	crew.Restart()
	laptop.Connect()
	run.Expect(proto.RunFailed)
	good, bad := run.Task("good"), run.Task("bad")
	crewtest.Equal(t, fmt.Sprintln(good.Status, good.Outputs, good.Artifacts, bad.Cause, *bad.ExitCode), "completed map[key:value] 1 exit 7\n")
	for _, task := range []string{"good", "bad"} {
		crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/"+task)+":new"), task)
		crewtest.Equal(t, run.Logs(task), "holding")
	}
}
