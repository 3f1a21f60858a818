//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func afterCall(r modeltest.Request) bool { return r.Messages[len(r.Messages)-1].Role == "tool" }

func TestPlannerFansOutAndIsMadeAnewWhenRevised(t *testing.T) {
	crew, _, model := agentCrew(t, modeltest.Script(
		modeltest.Say("I forgot."), modeltest.Call("set_outputs", `{"parts": "a and b"}`),
		modeltest.Call("set_outputs", `{"parts": [{"dir": "api"}, {"dir": "web/$(touch x)"}]}`), modeltest.Say("Planned."),
		modeltest.Call("set_outputs", `{"parts": [{"dir": "api"}]}`), modeltest.Say("Planned again.")))
	repo := crewtest.NewRepo(t, "api/keep", "", "web/$(touch x)/keep", "")
	run := crew.Submit(`
- name: plan
  prompt: Plan
  outputs: {parts: {type: array, items: {type: object, required: [dir]}}}
- name: build
  needs: plan
  matrix: {part: "${{ fromJSON(tasks.plan.outputs.parts) }}"}
  maxParallel: 1
  workingDir: ${{ matrix.part.dir }}
  outputs: {n: {type: integer}}
  run: echo "$AX_TASK" > built; echo "n=${#AX_TASK}" >> "$AX_OUTPUT"
- name: sum
  needs: build
  env: {ALL: "${{ tasks.build.outputs.n }} ${{ run.id }}"}
  run: echo $ALL $(find . -name built | sort | xargs -d '\n' cat)`, "--repo", repo.Dir)
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, string(model.Requests()[2].Body), "the output parts is not set", "does not fit its schema")
	crewtest.Equal(t, run.Logs("sum"), "[7,7] "+run.String()+" build-1 build-2")

	crew.Axcrew("reply", run.String(), "Only the API")
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, run.Logs("sum"), "[7] "+run.String()+" build-3")
	crewtest.Equal(t, run.Task("build-2").Superseded, true)
	crewtest.Equal(t, repo.Git("diff", "--name-only", "HEAD", crew.Pull(repo, run.String())), "api/built")
}

func TestBadListOrOutputFailsTheTaskThatItBelongsTo(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	run := crew.Submit(`
- name: plan
  run: printf 'text="one"\nlong=[%s]\nout=["../.."]\nnone=[]\n' $(seq -s, 10001) >> "$AX_OUTPUT"
- {name: text, needs: plan, matrix: {x: "${{ fromJSON(tasks.plan.outputs.text) }}"}}
- {name: long, needs: plan, matrix: {x: "${{ fromJSON(tasks.plan.outputs.long) }}"}}
- {name: out, needs: plan, matrix: {x: "${{ fromJSON(tasks.plan.outputs.out) }}"}, run: "true", workingDir: "${{ matrix.x }}"}
- {name: none, needs: plan, matrix: {x: "${{ fromJSON(tasks.plan.outputs.none) }}"}, run: "false"}
- {name: wrong, run: 'echo n=many >> "$AX_OUTPUT"', outputs: {n: {type: integer}}}
- {name: nowhere, run: "true", workingDir: missing}`)
	run.Expect(proto.RunFailed)
	for task, want := range map[string]string{
		"text": `matrix.x: "one" is not a list`, "long": "10001 items, and the limit is 10000", "out-1": "not a folder inside",
		"wrong": "the output n does not fit", "nowhere": "missing",
	} {
		crewtest.Contains(t, run.Task(task).Reason, want)
	}
	crewtest.Equal(t, run.Task("none").Status, proto.TaskCompleted)
}

func TestJudgeReadsTheTriesThatPassedAndOnlyTheWinnerTravels(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "answer", "none\n")
	crew.Join("laptop", "")
	run := crew.Submit(`
- {name: try, matrix: {n: [1, 2, 3]}, env: {N: "${{ matrix.n }}"}, run: 'echo $N > answer; test $N != 2', allowFailure: true}
- name: judge
  needs: try
  from: []
  run: echo $(cat answer) $(git for-each-ref --format='%(refname:short)' refs/heads/crew) $(git show crew/try-3:answer); echo winner=try-3 >> "$AX_OUTPUT"
- {name: keep, needs: [try, judge], from: "${{ tasks.judge.outputs.winner }}", approval: "Keep it?"}`, "--repo", repo.Dir)
	gate := run.AwaitApproval(1)
	crewtest.Equal(t, len(gate.Ask.Changes), 1)
	crew.Axcrew("approve", string(gate.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("judge"), "none crew/try-1 crew/try-3 3")
	crewtest.Equal(t, len(run.Task("judge").Branches), 0)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String())+":answer"), "3")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/try-1")+":answer"), "1")
}

func TestUsedWorkflowIsPartOfTheRun(t *testing.T) {
	crew, _, _ := agentCrew(t, noter)
	repo := crewtest.NewRepo(t, "notes.txt", "")
	crew.Axcrew("apply", "-f", crew.Write("saved.yaml", `
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: count}
spec:
  outputs: {lines: "${{ tasks.wc.outputs.n }}"}
  tasks: [{name: wc, run: 'echo n=$(wc -l < notes.txt) >> "$AX_OUTPUT"'}]`))
	run := crew.SubmitFile(crew.Write("both.yaml", crewtest.Workflow(`
- {name: first, run: 'echo first >> notes.txt; echo word=Hello >> "$AX_OUTPUT"'}
- {name: part, needs: first, uses: note, with: {text: "${{ tasks.first.outputs.word }}"}}
- {name: ship, needs: part, approval: "Ship ${{ tasks.part.outputs.lines }} lines?"}`)+`---
apiVersion: ax.io/v1alpha1
kind: Workflow
metadata: {name: note}
spec:
  params: {text: , mark: "!"}
  outputs: {lines: "${{ tasks.inner.outputs.lines }}"}
  tasks:
    - {name: write, prompt: "${{ params.text }}${{ params.mark }}"}
    - {name: inner, needs: write, uses: count}`), "--repo", repo.Dir)
	gate := run.AwaitApproval(1)
	crewtest.Equal(t, gate.Ask.Title, "Ship 2 lines?")
	crew.Axcrew("reply", "-d", string(gate.RequestID), "More")
	gate = run.AwaitApproval(2)
	crewtest.Equal(t, gate.Ask.Title, "Ship 3 lines?")
	crewtest.Contains(t, gate.Ask.Diff, "+first\n+Hello!\n+More\n")
	crew.Axcrew("approve", string(gate.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("part.write").Attempt, 2)
	crewtest.Equal(t, run.Task("part.inner.wc").Superseded, true)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String())+":notes.txt"), "first\nHello!\nMore")
}

func TestParentDelegatesWithOneSlotAndSurvivesItsDaemon(t *testing.T) {
	t.Parallel()
	reached := make(chan struct{}, 1)
	parent := modeltest.Script(
		modeltest.Shell("echo mine > shared"),
		modeltest.Call("crew", `{"tasks": [{"prompt": "cat shared > a; echo a > both"}, {"prompt": "echo ${{ params.x }} | true; echo b > both"}]}`),
		modeltest.Call("crew", `{"tasks": [{"prompt": "true"}]}`), modeltest.Say("Done."))
	held := false
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		switch {
		case r.Prompt() == "Lead":
			return parent(r)
		case !held:
			held = true
			reached <- struct{}{}
			<-r.Context.Done()
		case r.Offers("crew") || r.Offers("subagent"):
			t.Error("a delegated task can go deeper than a subagent")
		case afterCall(r):
			return modeltest.Say("Did it.")
		}
		return modeltest.Shell(regexp.MustCompile(`\$\{\{.*\}\}`).ReplaceAllString(r.Prompt(), "text"))
	})
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "both", "")
	laptop := crew.Join("laptop", model.Config()+"crew: {slots: 1}")
	run := crew.Submit("- {name: lead, prompt: Lead, delegate: {max: 2}}", "--repo", repo.Dir)
	<-reached
	crewtest.Contains(t, run.Task("lead").Reason, "delegated")
	laptop.Daemon.Kill()
	laptop.Connect()
	run.Expect(proto.RunCompleted)

	crewtest.Equal(t, len(run.Events("task.grown")), 1)
	results := lastResults(model)
	crewtest.Contains(t, results[1], "lead.sub-1: completed\nDid it.", "are merged", "NOT merged, since they conflict in both", "crew/lead.sub-2")
	crewtest.Contains(t, results[2], "0 tasks can be added now")
	branch := crew.Pull(repo, run.String())
	crewtest.Equal(t, repo.Git("show", branch+":a")+repo.Git("show", branch+":both"), "minea")
}

func TestPlannersThousandItemsEachRunOnceThroughACrash(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "crew: {allowUnsandboxed: true, slots: 8}")
	ran := laptop.Write("ran", "")
	run := crew.Submit(fmt.Sprintf(`
- {name: plan, run: 'echo "items=[$(seq -s, 1000)]" >> "$AX_OUTPUT"'}
- name: item
  needs: plan
  matrix: {n: "${{ fromJSON(tasks.plan.outputs.items) }}"}
  sandbox: none
  command: [sh, -c, 'echo $0 >> %s', "${{ matrix.n }}"]`, ran))
	run.AwaitNth(300, "task.completed", "")
	crew.Gateway.Kill()
	crew.Restart()
	run.Expect(proto.RunCompleted)
	data, err := os.ReadFile(ran)
	crewtest.Must(t, err)
	lines := strings.Fields(string(data))
	crewtest.Equal(t, len(lines), 1000)
	crewtest.Equal(t, len(slices.Compact(slices.Sorted(slices.Values(lines)))), 1000)
}

func TestRunsOfAConcurrencyGroupTakeTurnsOrCancel(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	submit := func(concurrency, branch string) *crewtest.Run {
		file := crewtest.Workflow("- {name: gate, approval: Go?}") + "  params: {branch: }\n  concurrency: " + concurrency
		return crew.SubmitFile(crew.Write("w.yaml", file), "--param", "branch="+branch)
	}
	const queue = `"deploy ${{ params.branch }}"`
	first, second, other := submit(queue, "main"), submit(queue, "main"), submit(queue, "dev")
	other.AwaitApproval(1)
	crew.Gateway.Kill()
	crew.Restart()
	crewtest.Contains(t, second.Task("gate").Reason, `group "deploy main", after `+first.String())
	crew.Axcrew("deny", string(first.AwaitApproval(1).RequestID))
	second.AwaitApproval(1)
	crew.Axcrew("retry", first.String())
	crewtest.Contains(t, first.Task("gate").Reason, "after "+second.String())

	submit("{group: deploy main, cancel: true}", "").AwaitApproval(1)
	first.Expect(proto.RunCancelled)
	second.Expect(proto.RunCancelled)
	crewtest.Equal(t, other.Task("gate").Status, proto.TaskWaiting)
}
