//go:build linux

package e2e_test

import (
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
