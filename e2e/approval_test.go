//go:build linux

package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

const asking = "- {name: agent, prompt: Do it, permissions: {shell: ask}}"

func agentCrew(t *testing.T, respond modeltest.Responder) (*crewtest.Crew, *crewtest.Device, *modeltest.Server) {
	t.Parallel()
	model, crew := modeltest.Start(t, respond), crewtest.Start(t)
	return crew, crew.Join("laptop", model.Config()), model
}

func pending(t *testing.T, crew *crewtest.Crew) []proto.Approval {
	t.Helper()
	return crewtest.Decode[[]proto.Approval](t, crew.Axcrew("get", "approvals", "-o", "json"))
}

// lastResults returns the tool results in the model's latest request.
func lastResults(model *modeltest.Server) []string {
	requests := model.Requests()
	return requests[len(requests)-1].Results()
}

func TestApprovalSurvivesRestartsAndRunsItsCallOnce(t *testing.T) {
	crew, laptop, model := agentCrew(t, modeltest.Script(modeltest.Shell("echo x >> calls; wc -l < calls"), modeltest.Say("Done.")))
	run := crew.Submit(asking)
	id := run.AwaitApproval(1).RequestID

	crew.Gateway.Kill()
	laptop.Daemon.Kill()
	crew.Restart()
	laptop.Connect()
	crewtest.Equal(t, pending(t, crew)[0].RequestID, id)
	crew.Axcrew("approve", string(id))

	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(run.Events("permission.requested", "task.started")), 2)
	crewtest.Equal(t, strings.Fields(lastResults(model)[0])[0], "1")
}

func TestEachAnswerSettlesOnlyItsOwnRequest(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	run := crew.Submit(`- {name: t, matrix: {n: [1, 2, 3]}, approval: "Run ${{ matrix.n }}?", run: echo ran}`)
	crew.Axcrew("approve", string(run.AwaitApproval(3).RequestID))
	crew.Axcrew("deny", string(run.AwaitApproval(1).RequestID), "--reason", "not today")
	run.Await("task.completed", "t-3")
	crewtest.Equal(t, len(run.Events("task.started")), 1)
	crewtest.Equal(t, run.Task("t-1").Reason, "denied by admin: not today")
	crewtest.Equal(t, run.Task("t-2").Status, proto.TaskWaiting)
	crewtest.Equal(t, len(pending(t, crew)), 1)
}

func TestIdenticalCallsNeedAnApprovalEach(t *testing.T) {
	call := modeltest.Shell("echo ran")
	crew, _, model := agentCrew(t, modeltest.Script(modeltest.Together(call, call), modeltest.Say("Done.")))
	run := crew.Submit(asking)
	crew.Axcrew("approve", string(run.AwaitApproval(1).RequestID))
	crew.Axcrew("deny", string(run.AwaitApproval(2).RequestID), "--reason", "once is enough")
	run.Expect(proto.RunCompleted)
	results := strings.Join(lastResults(model), "\n")
	crewtest.Equal(t, len(regexp.MustCompile(`(?m)^ran$`).FindAllString(results, -1)), 1)
	crewtest.Contains(t, results, "once is enough")
}

func TestAllowingForTheTaskCoversTheSameCallOnly(t *testing.T) {
	same, other := modeltest.Shell("echo same"), modeltest.Shell("echo other")
	crew, _, _ := agentCrew(t, modeltest.Script(same, same, other, modeltest.Say("Done.")))
	run := crew.Submit(asking)
	crew.Axcrew("approve", "--for-task", string(run.AwaitApproval(1).RequestID))
	crewtest.Equal(t, run.AwaitApproval(2).Ask.Detail, "echo other")
}

func TestRacingAnswersHaveOneWinnerAndTheLoserIsTold(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	for range 10 {
		id := crew.Submit("- {name: gate, approval: ok}").AwaitApproval(1).RequestID
		var racers sync.WaitGroup
		errs := make([]error, 2)
		for i, option := range []proto.Option{proto.AllowOnce, proto.RejectOnce} {
			racers.Go(func() { _, errs[i] = crew.Client.Resolve(t.Context(), id, proto.Answer{Option: option}) })
		}
		racers.Wait()
		loser := slices.IndexFunc(errs, func(err error) bool { return err != nil })
		crewtest.Equal(t, errs[1-loser], nil)
		crewtest.Equal(t, proto.CodeOf(errs[loser]), proto.CodeConflict)
		crewtest.Contains(t, errs[loser].Error(), []string{"already denied by admin", "already allowed by admin"}[loser])
	}
}

func TestCancelClearsAnApprovalAndALateAllowRunsNothing(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(modeltest.Shell("echo ran"), modeltest.Say("Done.")))
	run := crew.Submit(asking)
	id := run.AwaitApproval(1).RequestID
	crew.Axcrew("cancel", run.String())
	crewtest.Equal(t, len(pending(t, crew)), 0)
	crew.Start("axcrew", "approve", string(id)).Expect(1, "was cancelled")
	run.Expect(proto.RunCancelled)
	crewtest.Equal(t, len(model.Requests()), 1)
}

func TestExpiryIsNotADenialAndWaitingIsNotRunning(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(modeltest.Shell("echo ran"), modeltest.Say("Nobody came.")))
	run := crew.Submit(`
- {name: gate, approval: ok, approvalTimeout: 100ms}
- {name: agent, prompt: Do it, permissions: {shell: ask}, timeout: 5s, approvalTimeout: 6s}`)
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("gate").Reason, "its approval expired after 100ms")
	crewtest.Equal(t, run.Task("agent").Status, proto.TaskCompleted)
	crewtest.Contains(t, lastResults(model)[0], "expired")
}
