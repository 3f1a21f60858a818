//go:build linux

package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

var manifest = crewtest.Manifest

func allowing(host, port string) string {
	return fmt.Sprintf("{egress: {allowlist: {hosts: [{host: %q, port: %s}]}}}", host, port)
}

func TestApplyIsAtomicSafeToRepeatAndKept(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	workspace := manifest("Workspace", "app", "{mcp: {registries: [{provider: google}]}, skills: {registries: [{provider: google}]}}")
	model := manifest("Model", "m", "{provider: lab, model: x, secretKey: token, parameters: {topK: 3}}")
	crew.StartApply(workspace, manifest("Task", "t", "{commands: [ls]}")).Expect(2, `no field "commands"`)
	crewtest.Equal(t, crew.Axcrew("get", "workspaces", "-o", "json"), "[]")

	first := crew.StartApply(workspace, model, manifest("Gateway", "g", "{listeners: [{port: 80}]}"))
	first.Expect(0, "warning: spec.mcp.registries", "spec.skills.registries", "spec.parameters.topK", "spec.listeners")
	crewtest.Equal(t, first.Stdout.String(), "workspace.ax.io/app created\nmodel.ax.io/m created\ngateway.ax.io/g created\n")
	created := crew.Get("gateway", "g").Metadata.CreationTimestamp
	crewtest.Equal(t, crew.Apply(model, manifest("Gateway", "g", allowing("example.com", "443"))), "model.ax.io/m unchanged\ngateway.ax.io/g configured")

	crew.Gateway.Kill()
	crew.Restart()
	crewtest.Equal(t, crew.Get("gateway", "g").Metadata.CreationTimestamp, created)
	crewtest.Contains(t, crew.Axcrew("get", "gateways"), "example.com:443")
	crewtest.Equal(t, crew.Apply(crew.Axcrew("get", "gateway", "g", "-o", "yaml")), "gateway.ax.io/g unchanged")

	crewtest.Equal(t, crew.Axcrew("apply", "-a", "other", "-f", crew.Write("m.yaml", model)), "model.ax.io/m created")
	crewtest.Equal(t, crew.Run("ax", "delete", "model", "m"), "model.ax.io/m deleted")
	crew.Start("ax", "describe", "model", "m").Expect(2, `there is no Model "m"`)
	crewtest.Contains(t, crew.Run("ax", "describe", "model", "m", "-a", "other"), "provider: lab")
}

func TestNothingStartsThatNamesWhatDoesNotExist(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	crew.Axcrew("apply", "-a", "other", "-f", crew.Write("g.yaml", manifest("Gateway", "gone", "{}")))
	for field, kind := range map[string]string{"gateway: {name: gone}": "Gateway", "workspaces: [gone]": "Workspace", "model: {name: gone}": "Model"} {
		want := "there is no " + kind + ` named "gone"`
		crew.StartApply(manifest("Task", "fine", "{run: ls}"), manifest("Task", "t", "{prompt: x, "+field+"}")).Expect(2, want)
		crew.Start("axcrew", "run", crew.File("- {name: a, prompt: x, "+field+"}")).Expect(2, want)
	}
	crewtest.Equal(t, crew.Axcrew("get", "runs", "-o", "json"), "[]")

	crew.Apply(manifest("Task", "t", "{run: ls, env: [{name: A, valueFrom: {secretKeyRef: {name: gone, key: k}}}]}"))
	crewtest.Contains(t, crew.Run("ax", "get", "tasks"), "Pending", "does not have the secret gone/k")
	crewtest.Equal(t, crew.RunOf("t").Task("t").Attempt, 0)
}

func TestSavedWorkflowRunsByNameWithParameters(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	crew.Apply(manifest("Workspace", "app", "{}"), manifest("Workflow", "greet", `{params: {who: {description: A name}, version: 3.10},
  tasks: [{name: a, workspaces: [app], command: [sh, -c, 'echo "$0 $1 $PWD"', "${{ params.who }}", "${{ params.version }}"]}]}`))
	_, listed := crew.HTTP(crew.Credentials.Token, "GET /api/workflows", "")
	params := crewtest.Decode[proto.Page[proto.Resource]](t, listed).Items[0].Params
	crewtest.Equal(t, slices.Equal(params, []proto.Param{{Name: "who", Description: "A name", Required: true}, {Name: "version", Default: "3.10"}}), true)

	crew.Start("axcrew", "run", "greet").Expect(2, `"who" is required`)
	crew.Env = append(crew.Env, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "ci"))
	crewtest.Contains(t, crew.Axcrew("run", "greet", "--param", "who=you"), "you 3.10 /workspace/app")
}

func conditions(r proto.Resource) string {
	all := []string{string(r.Status.Phase)}
	for _, c := range r.Status.Conditions {
		all = append(all, c.Type+"="+c.Status)
	}
	return strings.Join(all, " ")
}

func TestAppliedTaskHasTruePhasesAndConditions(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	task := manifest("Task", "t", `{gateway: g, run: "`+crewtest.Hold+`; exit 42"}`)
	crew.Apply(task, manifest("Gateway", "g", allowing("example.com", "443")))
	crewtest.Equal(t, conditions(crew.Get("task", "t")), "Pending Ready=False WorkspaceReady=False GatewayReady=False")
	watch := crew.Start("ax", "watch", "task", "t")
	watch.AwaitSaid("Pending: no device is online")
	laptop := crew.Join("laptop", "")
	watch.AwaitSaid("Running")
	crewtest.Equal(t, conditions(crew.Get("task", "t")), "Running Ready=True WorkspaceReady=True GatewayReady=True")
	laptop.Release()
	watch.Expect(1)
	crewtest.Equal(t, crew.Apply(task), "task.ax.io/t unchanged")
	crewtest.Equal(t, *crew.Get("task", "t").Status.ExitCode, 42)

	crew.Apply(manifest("Workspace", "w", "{git: [{repo: /no/such/repository}]}"), manifest("Task", "broken", "{run: ls, workspaces: [w]}"))
	crew.RunOf("broken").Expect(proto.RunFailed)
	crewtest.Equal(t, conditions(crew.Get("task", "broken")), "Failed Ready=False WorkspaceReady=False GatewayReady=False")
}

func TestEditAndStatusWrittenAtOnceBothSurvive(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	task := func(note int) string {
		return manifest("Task", "t", fmt.Sprintf("{x-note: %d, run: %q}", note, crewtest.Hold))
	}
	crew.Apply(task(0))
	run := crew.RunOf("t")
	run.AwaitOutput("t", "holding")
	laptop.Release()
	note := 0
	for ended := false; !ended; ended = run.Task("t").Status.Ended() {
		note++
		_, err := crew.Client.Apply(crew.Context(), "t.yaml", []byte(task(note)), "")
		crewtest.Must(t, err)
	}
	saved := crew.Get("task", "t")
	crewtest.Equal(t, crewtest.Decode[map[string]any](t, string(saved.Spec))["x-note"], any(float64(note)))
	crewtest.Equal(t, saved.Status.Phase, proto.PhaseCompleted)
	crewtest.Equal(t, saved.Status.ID, run.ID)
}

func TestChangingOrDeletingATaskStopsItsRun(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	var runs []*crewtest.Run
	for _, word := range []string{"first", "second"} {
		crew.Apply(manifest("Task", "t", "{run: echo "+word+"; sleep 300}"))
		runs = append(runs, crew.RunOf("t"))
		runs[len(runs)-1].AwaitOutput("t", word)
	}
	runs[0].Expect(proto.RunCancelled)
	crew.Run("ax", "delete", "task", "t")
	crewtest.Equal(t, runs[1].Task("t").Status, proto.TaskCancelled)
	crew.Apply(manifest("Task", "t", "{run: echo second; sleep 300}"))
	crewtest.Equal(t, crew.RunOf("t").ID == runs[1].ID, false)
}

func TestTaskKeepsItsStatusAfterItsRunIsDeleted(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t, "--keep-for", "1s")
	crew.Join("laptop", "")
	task := manifest("Task", "t", "{run: exit 3}")
	crew.Apply(task)
	run := crew.RunOf("t")
	crewtest.Eventually(t, func() bool { return gone(crew, "/api/runs/"+run.String()) })
	crewtest.Equal(t, crew.Apply(task), "task.ax.io/t unchanged")
	crewtest.Equal(t, *crew.Get("task", "t").Status.ExitCode, 3)
	crew.Run("ax", "delete", "task", "t")
}

func TestGateShowsWhatRunsBesidesTheCommand(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Apply(manifest("Workspace", "w", "{mcp: [{name: s, command: serve, args: [a b]}]}"))
	run := crew.Submit("- {name: a, approval: ok, run: ls, image: some-image, workspaces: [{name: w, goal: Tidy up}]}")
	crewtest.Contains(t, run.AwaitApproval(1).Ask.Detail, "ls", "some-image", "Tidy up", `serve "a b"`)
}

func TestNoBodyIsIgnored(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Apply(crewtest.Manifest(proto.KindWorkflow, "deploy", "{params: {to: staging}, tasks: [{name: join}]}"))
	const start = "POST /api/workflows/deploy/runs"
	for _, c := range []struct {
		request, body string
		status        int
		want          string
	}{
		{start, "", http.StatusCreated, `"to":"staging"`},
		{start, `{"params": {"to": "live"}}`, http.StatusCreated, `"to":"live"`},
		{start, `{"to": "live"}`, http.StatusBadRequest, "unexpected property"},
		{start, "to=live", http.StatusBadRequest, ""},
		{start + "?param=to=test", `{"params": {"to": "live"}}`, http.StatusBadRequest, "both the query and the body"},
		{"POST /api/schedules/nightly/runs", `{"params": {"to": "live"}}`, http.StatusBadRequest, "takes no body"},
		{"POST /api/session/links", "{}", http.StatusCreated, "signin"},
	} {
		status, body := crew.HTTP(crew.Credentials.Token, c.request, c.body)
		crewtest.Contains(t, body, c.want)
		crewtest.Equal(t, status, c.status)
	}
}

func TestWhatNoDeviceCouldStartIsRefusedFirst(t *testing.T) {
	t.Parallel()
	crew, long := crewtest.Start(t), strings.Repeat("x", 140_000)
	for task, want := range map[string]string{
		"run: 'true', egress: ['10.0.0']":     "is not a HOST",
		"run: 'true', env: {A: " + long + "}": `the variable "A" has 140000 bytes`,
		"command: [echo, " + long + "]":       "a word of command has 140000 bytes",
		`command: [echo, "\0"]`:               "NUL",
	} {
		crew.Start("axcrew", "validate", crew.File("- {name: a, "+task+"}")).Expect(2, want)
	}
	run := crew.Submit(`
- {name: host, matrix: {v: ['10.0.0']}, run: 'true', egress: ['${{ matrix.v }}']}
- {name: env, matrix: {v: [` + long[:70_000] + `]}, run: 'true', env: {A: '${{ matrix.v }}${{ matrix.v }}'}}`)
	run.Expect(proto.RunFailed)
	crewtest.Contains(t, crew.Axcrew("get", "run", run.String(), "-o", "json"), "neither a host's name nor an address", "has 140000 bytes")

	// The most that validates also starts.
	crew.Join("laptop", "")
	var variables []string
	for _, name := range "ABCDEFG" {
		variables = append(variables, string(name)+": "+long[:128<<10-3])
	}
	crew.Submit("- {name: a, command: ['true', " + long[:120_000] + "], env: {" + strings.Join(variables, ", ") + "}}").Expect(proto.RunCompleted)
}
