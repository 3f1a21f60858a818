//go:build linux

package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func TestDiamondAcrossTwoDevicesWithAnApprovedAgent(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, modeltest.Script(modeltest.Shell("echo reviewed on $AX_DEVICE"), modeltest.Say("Looks good.")))
	crew := crewtest.Start(t)
	left, right := crew.Join("left", ""), crew.Join("right", model.Config())
	socket := crew.Dial(crew.Credentials.Token, "after=0")

	run := crew.Submit(`
- {name: start, device: {name: left}, run: 'echo "n=42" >> "$AX_OUTPUT"'}
- {name: build, needs: [start], device: {name: left}, command: [echo, "${{ tasks.start.outputs.n }}"]}
- {name: review, needs: [start], prompt: Review it, permissions: {shell: ask}}
- name: finish
  needs: [build, review]
  device: {name: right}
  env: {VERDICT: "${{ tasks.review.outputs.result }}"}
  run: echo "$VERDICT"`)

	asked := run.AwaitApproval(1)
	crewtest.Equal(t, asked.Ask.Detail, "echo reviewed on $AX_DEVICE")
	crewtest.Equal(t, run.Task("review").Status, proto.TaskWaiting)
	resolve := "POST /api/permissions/" + string(asked.RequestID) + "/resolve"
	status, _ := crew.HTTP(crew.Credentials.Token, resolve, `{"option_id": "allow_once"}`)
	crewtest.Equal(t, status, http.StatusOK)
	run.Expect(proto.RunCompleted)

	crewtest.Equal(t, run.Task("build").DeviceID, left.ID)
	crewtest.Equal(t, run.Task("review").DeviceID, right.ID)
	crewtest.Equal(t, run.Logs("build"), "42")
	crewtest.Equal(t, run.Logs("finish"), "Looks good.")
	crewtest.Contains(t, model.Requests()[1].Last(), "reviewed on right")
	crew.Axcrew("replay", run.String())

	seen := map[events.Kind]int{}
	for seq := uint64(1); seen["run.completed"] == 0; seq++ {
		e := next(t, socket)
		crewtest.Equal(t, e.Seq, seq)
		seen[e.Kind()]++
	}
	for kind, want := range map[events.Kind]int{
		"device.paired": 2, "run.started": 1, "task.started": 4, "task.completed": 4, "permission.requested": 1, "permission.resolved": 1,
	} {
		crewtest.Equal(t, seen[kind], want)
	}
	crewtest.Equal(t, seen["agent.update"] > 0, true)
}

func TestHelloRunsOnAThrowawayCrewAndLeavesOnlyACache(t *testing.T) {
	t.Parallel()
	m, tmp := crewtest.NewMachine(t), t.TempDir()
	m.Env = append(m.Env, "TMPDIR="+tmp)
	out := m.Run("axcrew", "run", "--local", filepath.Join(crewtest.Root, "docs/examples/hello.yaml"), "--param", "name=$(you)")
	crewtest.Contains(t, out, "Hello, $(you), from", "$(YOU) has 6 letters.")
	left, _ := os.ReadDir(tmp)
	crewtest.Equal(t, fmt.Sprint(left), "[]")
	files := m.StartShell("", "find . -type f")
	files.Expect(0)
	crewtest.Equal(t, files.Stdout.String(), "./.ax/local.lock\n")
}

func TestUpLocalKeepsOneDeviceAcrossRestarts(t *testing.T) {
	t.Parallel()
	m := crewtest.NewMachine(t)
	for range 2 {
		up := m.Start("axcrew", "up", "--local", "--listen", "127.0.0.1:0")
		up.AwaitSaid("msg=connected")
		crewtest.Contains(t, m.Run("axcrew", "run", m.File("- {name: a, run: echo hi}")), "hi")
		crewtest.Equal(t, len(crewtest.Decode[[]proto.Device](t, m.Run("axcrew", "get", "devices", "-o", "json"))), 1)
		up.Signal(os.Interrupt)
		up.Expect(0)
	}
}

func TestTaskSubmittedBeforeAnyDeviceWaitsAndSaysWhy(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	run := crew.Submit(`- {name: a, device: {gpu: "yes"}, run: "true"}`)
	crew.Join("plain", "")
	crewtest.Equal(t, run.Task("a").Reason, "no online device has gpu=yes")
	crew.Join("big", "", "--label", "gpu=yes")
	run.Expect(proto.RunCompleted)
}

func TestEveryEndingHasItsCode(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	run := crew.Submit(`
- {name: zero, run: exit 0}
- {name: other, run: exit 42}
- {name: stops-at-first-error, run: "false\necho unreachable"}
- {name: killed, run: kill -KILL $$}
- {name: missing, command: [no-such-program]}
- {name: slow, timeout: 200ms, run: sleep 60}
- {name: bad-output, run: 'echo nonsense > "$AX_OUTPUT"'}`)
	run.Expect(proto.RunFailed)
	for name, code := range map[string]int{"zero": 0, "other": 42, "stops-at-first-error": 1, "killed": 137} {
		crewtest.Equal(t, *run.Task(name).ExitCode, code)
	}
	crewtest.Contains(t, run.Task("missing").Reason, "no-such-program")
	crewtest.Equal(t, run.Task("slow").Reason, "timed out after 200ms")
	crewtest.Contains(t, run.Task("bad-output").Reason, "AX_OUTPUT: line 1")
	crew.Start("axcrew", "wait", run.String()).Expect(1)
}

func TestRetriesAndRetryOfARun(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	run := crew.Submit(`
- {name: once, run: "true"}
- {name: third-time, needs: [once], retries: 1, run: 'test "$AX_ATTEMPT" = 3'}`)
	run.Expect(proto.RunFailed)
	crew.Axcrew("retry", run.String())
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("once").Attempt, 1)
	crewtest.Equal(t, run.Task("third-time").Attempt, 3)
}

func TestSlotsBoundWhatRunsAtOnce(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Pair("laptop", "").Connect("--slots", "2")
	run := crew.Submit(`- {name: t, matrix: {n: [1, 2, 3, 4, 5, 6, 7, 8]}, run: "true"}`)
	run.Expect(proto.RunCompleted)
	running, most := 0, 0
	for _, e := range run.Events("task.started", "task.completed") {
		running += map[events.Kind]int{"task.started": 1, "task.completed": -1}[e.Kind()]
		most = max(most, running)
	}
	crewtest.Equal(t, most, 2)
}

func TestNothingOutlivesItsTask(t *testing.T) {
	t.Parallel()
	for i, sandbox := range []string{"", "sandbox: none,"} {
		t.Run(sandbox, func(t *testing.T) {
			t.Parallel()
			crew := crewtest.Start(t)
			crew.Join("laptop", crewtest.Unsandboxed)
			nap := fmt.Sprintf("300.%d%d", os.Getpid(), i)
			crew.Submit(fmt.Sprintf(`- {name: a, %s run: "sleep %s & setsid sleep %[2]s & echo ok"}`, sandbox, nap)).Expect(proto.RunCompleted)
			crewtest.Equal(t, crewtest.Processes("sleep", nap), 0)

			run := crew.Submit(fmt.Sprintf(`
- {name: polite, %s run: "trap 'echo goodbye; exit 0' TERM; echo ready; sleep %s & wait"}
- {name: stubborn, %[1]s run: "trap '' TERM; setsid sleep %[2]s & echo ready; sleep %[2]s"}
- {name: later, needs: [polite], run: "true"}`, sandbox, nap))
			run.AwaitOutput("polite", "ready")
			run.AwaitOutput("stubborn", "ready")
			crew.Axcrew("cancel", run.String())
			crewtest.Equal(t, crewtest.Processes("sleep", nap), 0)
			run.Expect(proto.RunCancelled)
			crewtest.Equal(t, run.Logs("polite"), "ready\ngoodbye")
			crewtest.Equal(t, run.Task("polite").Status, proto.TaskCancelled)
			crewtest.Equal(t, *run.Task("stubborn").ExitCode, 137)
			crew.Start("axcrew", "wait", run.String()).Expect(3)
		})
	}
}

func TestOutputIsExactUpToItsBoundAndMarkedBeyond(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	size := 1_000_000_000
	if crewtest.Race() {
		size /= 20
	}
	run := crew.Submit(`
- {name: bytes, run: 'printf "caf\303"; sleep 0.1; printf "\251 \377\000"; echo err >&2'}
- {name: flood, run: 'echo first; head -c ` + strconv.Itoa(size/10*9) + ` /dev/zero | tr "\0" x; head -c ` + strconv.Itoa(size/10) + ` /dev/urandom; echo; echo last'}`)
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("bytes"), "café \xff\x00err")

	flood := run.Logs("flood") + "\n"
	marker := regexp.MustCompile(`\n\[… (\d+) bytes of output left out …\]\n`).FindStringSubmatch(flood[32<<20:])
	left, _ := strconv.Atoi(marker[1])
	crewtest.Equal(t, len(flood)-len(marker[0])+left, size+len("first\n\nlast\n"))
	crewtest.Equal(t, len(flood) < 33<<20 && strings.HasPrefix(flood, "first\nxxx") && strings.HasSuffix(flood, "\nlast\n"), true)
	crewtest.Equal(t, len(run.Events("task.stalled")), 0)
}

func TestWorkflowLargerThanAMessageSurvivesARestart(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	var tasks strings.Builder
	for i := range 12 {
		fmt.Fprintf(&tasks, "- {name: t%d, run: \"# %s\\nprintf 'v=%%0100000d' 0 > $AX_OUTPUT\"}\n", i, strings.Repeat("x", 900_000))
	}
	run := crew.Submit(tasks.String())
	crew.Gateway.Kill()
	crew.Restart()
	crew.Pair("laptop", "").Connect("--slots", "12")
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(run.Task("t11").Outputs["v"]), 100_000)
}

func TestBadWorkflowIsRefusedBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	file := crew.File("- {name: build, run: \"true\"}\n- {name: test, needs: [biuld], run: \"true\"}")
	for _, command := range []string{"run", "validate"} {
		crew.Start("axcrew", command, file).Expect(2, file+":7:26:", `Did you mean "build"?`)
	}
	status, body := crew.HTTP(crew.Credentials.Token, "POST /api/runs", strings.Repeat("#", proto.MaxWorkflowBytes+1))
	crewtest.Equal(t, status, http.StatusRequestEntityTooLarge)
	crewtest.Equal(t, crewtest.Decode[proto.Error](t, body).Code, proto.CodeTooLarge)
	crewtest.Equal(t, crew.Axcrew("get", "runs", "-o", "json"), "[]")
}
