//go:build linux

package e2e_test

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestShortNamesStandForRunsAndApprovals(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Start("axcrew", "wait", "last").Expect(2, "this token has started none")
	run := crew.Submit("- {name: gate, approval: Ship?}")
	gate := string(run.AwaitApproval(1).RequestID)

	colleague := crewtest.NewMachine(t)
	colleague.Env = append(colleague.Env, "AXCREW_URL="+crew.Credentials.URL, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "operator"))
	theirs := colleague.Run("axcrew", "run", "--detach", colleague.File("- {name: a, approval: A?}\n- {name: b, approval: B?}"))
	crewtest.Contains(t, colleague.Run("axcrew", "get", "run", "last"), theirs)
	colleague.Start("axcrew", "approve", "last").Expect(2, "could mean any of these", "A?", "B?")

	for _, name := range []string{"last", run.String()[:12], run.String()[4:12]} {
		for _, command := range []string{"get run %", "get tasks %", "describe task %/gate", "get approvals --run %", "replay %"} {
			crewtest.Contains(t, crew.Axcrew(strings.Fields(strings.ReplaceAll(command, "%", name))...), run.String())
		}
		crew.Start("axcrew", "ssh", name).Expect(1, `task "gate" does not allow`)
	}
	crewtest.Contains(t, crew.Axcrew("describe", "approval", gate[4:12]), gate)
	crew.Start("axcrew", "cancel", gate[:12]).Expect(2, "there is no run")
	crew.Start("axcrew", "cancel", "run_").Expect(2, "there is no run")
	crew.Start("axcrew", "deny", "last").Expect(0, gate)
	run.Expect(proto.RunFailed)

	// It has ended once and runs again, and is still one run.
	crew.Axcrew("retry", "last")
	crew.Axcrew("approve", string(run.AwaitApproval(2).RequestID)[:12])
	crew.Axcrew("wait", run.String()[:12])
	crew.Start("axcrew", "approve", "last").Expect(2, "waits for no approval")
	crewtest.Equal(t, crew.Axcrew("delete", "run", "last"), run.String()+" deleted")
}

func TestAnAmbiguousNameListsWhatItCouldMean(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	for byDigit := map[string]string{}; ; { // there are 32 digits
		run, _, err := crew.Client.Submit(t.Context(), client.Submission{Workflow: []byte(crewtest.Workflow("- {name: a}"))})
		crewtest.Must(t, err)
		id := string(run.ID)
		if other := byDigit[id[:5]]; other != "" {
			crew.Start("axcrew", "logs", id[:5]).Expect(2, id, other, "test, completed")
			return
		}
		byDigit[id[:5]] = id
	}
}

func TestATitleNamesARunInLists(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	titled := func(title string) string {
		return crew.Write("titled.yaml", crewtest.Workflow("- {name: a}")+"  params: {issue: }\n  title: "+title+"\n")
	}
	file := titled("Fix ${{ params.issue }}")
	crew.Axcrew("validate", file)
	crew.SubmitFile(file, "--param", "issue=the\n${{ login }} "+strings.Repeat("page ", 100)).Expect(proto.RunCompleted)
	listed := crew.Axcrew("get", "runs")
	crewtest.Contains(t, listed, "Fix the ${{ login }} page")
	crewtest.Equal(t, strings.Count(listed, "page") < 30, true)
	crew.Start("axcrew", "validate", titled("${{ params.isue }}")).Expect(2, `Did you mean "issue"`)
	crew.Start("axcrew", "validate", titled("${{ tasks.a.status }}")).Expect(2, "only params")
}
