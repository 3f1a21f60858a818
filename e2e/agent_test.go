//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestAgentResumesFromItsCheckpointAfterTheDaemonIsKilled(t *testing.T) {
	reached := make(chan struct{}, 1)
	script := modeltest.Script(modeltest.Shell("echo x >> calls"), modeltest.Shell("wc -l < calls"), modeltest.Say("Done."))
	crew, laptop, model := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		if r.Index == 1 {
			reached <- struct{}{}
			<-r.Context.Done()
		}
		return script(r)
	})
	run := crew.Submit("- {name: agent, prompt: Do it}")
	<-reached
	laptop.Daemon.Kill()
	laptop.Connect()
	run.Expect(proto.RunCompleted)
	task := run.Task("agent")
	crewtest.Equal(t, task.Attempt, 1)
	crewtest.Equal(t, task.Outputs["result"], "Done.")
	crewtest.Equal(t, task.Usage.Steps, 3)
	crewtest.Equal(t, strings.Fields(lastResults(model)[1])[0], "1")
}

func TestAgentCancelledWhileItsDaemonWasDownDoesNotResume(t *testing.T) {
	crew, laptop, model := agentCrew(t, modeltest.Script(modeltest.Shell("true"), modeltest.Say("Done.")))
	run := crew.Submit(asking)
	id := run.AwaitApproval(1).RequestID
	laptop.Daemon.Signal(os.Interrupt)
	laptop.Daemon.Expect(0)
	crew.Axcrew("approve", string(id))
	crew.Axcrew("cancel", run.String())
	laptop.Connect("--slots", "1")
	crew.Submit(`- {name: after, run: "true"}`).Expect(proto.RunCompleted)
	crewtest.Equal(t, len(model.Requests()), 1)
}

func TestAgentCanBeAnsweredAndSteered(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(
		modeltest.Call("ask_user", `{"question": "Which database?"}`), modeltest.Shell("true"), modeltest.Say("Done.")))
	run := crew.Submit(asking)
	question := run.AwaitApproval(1)
	crewtest.Equal(t, question.Ask.Title, "Which database?")
	crew.Start("axcrew", "approve", string(question.RequestID)).Expect(2, "axcrew answer")
	crew.Axcrew("answer", string(question.RequestID), "Postgres")
	call := run.AwaitApproval(2)
	crew.Axcrew("steer", run.String()+"/agent", "Mind the migrations")
	crew.Axcrew("approve", string(call.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, string(model.Requests()[2].Body), "Postgres", "Mind the migrations")
}

func TestFailingCheckGoesBackToTheAgentABoundedNumberOfTimes(t *testing.T) {
	crew, _, _ := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		if r.Prompt() == "Fix it" && strings.Contains(r.Last(), "fix.txt: No such file") {
			return modeltest.Write("fix.txt", "fixed")
		}
		return modeltest.Say("Done.")
	})
	run := crew.Submit(`
- {name: learns, prompt: Fix it, check: cat fix.txt}
- {name: never, prompt: Try it, check: exit 7}`)
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("learns").Status, proto.TaskCompleted)
	never := run.Task("never")
	crewtest.Equal(t, never.Cause, proto.CauseCheck)
	crewtest.Equal(t, *never.ExitCode, 7)
	crewtest.Equal(t, never.Usage.Steps, 4)
}

func TestBudgetsStopAnAgentThatNeverFinishes(t *testing.T) {
	crew, _, _ := agentCrew(t, func(r modeltest.Request) modeltest.Reply { return modeltest.Shell(fmt.Sprint("echo ", r.Index)) })
	run := crew.Submit("- {name: agent, prompt: Go, retries: 2, budget: {steps: 3}}")
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("agent").Reason, "its budget of 3 steps is spent")
	crewtest.Equal(t, run.Task("agent").Attempt, 1)

	run = crew.SubmitFile(crew.Write("w.yaml", crewtest.Workflow("- {name: agent, matrix: {n: [1, 2]}, prompt: Go}")+"  budget: {tokens: 20000}\n"))
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("agent-2").Reason, "the run's budget is spent")
}

func TestWebToolKeepsToTheDevicesCeiling(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, modeltest.Script(modeltest.Call("web", `{"operation": "fetch", "url": "https://docs.invalid/"}`), modeltest.Say("Done.")))
	crew := crewtest.Start(t)
	crew.Join("laptop", model.Config()+"crew: {egress: []}\npermissions: {network: allow}\n")
	crew.Submit("- {name: agent, prompt: Read the docs}").Expect(proto.RunCompleted)
	crewtest.Contains(t, lastResults(model)[0], "crew.egress")
}

func TestRetriedAgentStartsAfreshEachTime(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(modeltest.Shell("echo $AX_ATTEMPT >> tries"), modeltest.Say("Done."), modeltest.Say("No."), modeltest.Say("No."), modeltest.Say("No.")))
	repo := crewtest.NewRepo(t, "a", "1")
	run := crew.Submit("- {name: agent, prompt: Do it, retries: 1, check: grep 3 tries}", "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	crew.Axcrew("retry", run.String())
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(model.Requests()), 5+5+2)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String())+":tries"), "3")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/agent", "--attempt", "1")+":tries"), "1")
}
