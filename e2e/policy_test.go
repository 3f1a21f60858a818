//go:build linux

package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// gitServer lists one branch over TLS, and returns its port.
func gitServer(t *testing.T, branch string) string {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/info/refs") {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, strings.Repeat("1", 40)+"\trefs/heads/"+branch+"\n")
	}))
	t.Cleanup(server.Close)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	return port
}

// listBranches goes through the proxy, which programs skip for their own loopback unless told otherwise.
func listBranches(host, port string) string {
	return fmt.Sprintf("NO_PROXY= no_proxy= git -c http.sslVerify=false ls-remote https://%s:%s/r", host, port)
}

const loopbackCeiling = "crew: {egress: [localhost, 127.0.0.1]}\n"

func TestGatewayAllowsOneHostAndPortAndNamesWhatItRefuses(t *testing.T) {
	t.Parallel()
	allowed, other := gitServer(t, "allowed"), gitServer(t, "other")
	crew := crewtest.Start(t)
	crew.Join("laptop", loopbackCeiling)
	crew.Apply(manifest("Gateway", "g", allowing("localhost", allowed)))
	script := listBranches("localhost", allowed) + "; ! " + listBranches("localhost", other) + "; ! " + listBranches("127.0.0.1", allowed)
	run := crew.Submit(fmt.Sprintf("- {name: a, gateway: g, run: %q}", script))
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, run.Logs("a"), "refs/heads/allowed",
		"egress refused: localhost:"+other+" is not in this task's egress list", "egress refused: 127.0.0.1:"+allowed)
	crewtest.Equal(t, strings.Contains(run.Logs("a"), "refs/heads/other"), false)
	crewtest.Equal(t, run.Await("egress.refused", "a").Payload.(events.EgressRefused).Host, "localhost:"+other)
}

func TestAgentsUnlistedHostBecomesAnApproval(t *testing.T) {
	t.Parallel()
	first, second := gitServer(t, "first"), gitServer(t, "second")
	model := modeltest.Start(t, modeltest.Script(
		modeltest.Shell(listBranches("localhost", first)), modeltest.Shell(listBranches("localhost", second)), modeltest.Say("Done.")))
	crew := crewtest.Start(t)
	crew.Join("laptop", model.Config()+loopbackCeiling)
	run := crew.Submit("- {name: a, prompt: Look, permissions: {network: ask}}")
	request := run.AwaitApproval(1)
	crewtest.Contains(t, request.Ask.Title+request.Ask.Detail, "localhost:"+first)
	crew.Axcrew("approve", string(request.RequestID))
	crew.Axcrew("deny", string(run.AwaitApproval(2).RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Contains(t, lastResults(model)[0], "refs/heads/first")
	crewtest.Contains(t, lastResults(model)[1], "403")
	crewtest.Contains(t, run.Logs("a"), "localhost:"+second+" is not approved")
}

func TestModelUsesItsSecretAtTheDevicesOwnAddress(t *testing.T) {
	crew, laptop, model := agentCrew(t, modeltest.Script(modeltest.Shell("env"), modeltest.Say("Done.")))
	const key = "sk-only-for-the-model"
	laptop.StartWithInput(key, "ax", "secret", "set", "team", "key").Expect(0)
	crew.Apply(manifest("Model", "away", "{provider: elsewhere, model: x}"), manifest("Model", "big",
		"{provider: test, model: big-one, secretKey: {name: team, key: key}, parameters: {maxTokens: 777, systemInstruction: Be brief.}}"))
	crewtest.Contains(t, crew.Submit("- {name: a, prompt: Do it, model: away}").Task("a").Reason, "does not have the provider elsewhere")
	crew.Submit("- {name: a, prompt: Do it, model: big}").Expect(proto.RunCompleted)
	request := model.Requests()[0]
	crewtest.Contains(t, string(request.Body), `"big-one"`, "777", "Be brief.")
	crewtest.Equal(t, request.Header.Get("Authorization"), "Bearer "+key)
	crewtest.Equal(t, strings.Contains(lastResults(model)[0], key) || strings.Contains(lastResults(model)[0], "***"), false)
	crewtest.Equal(t, len(crewtest.FilesWith(t, crew.Home, key)), 0)
}

func TestGoalPreparesTheWorkspaceBeforeTheCommand(t *testing.T) {
	script := modeltest.Script(modeltest.Shell("echo installed > tool"), modeltest.Say("Ready."))
	crew, _, _ := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		if !strings.Contains(r.Prompt(), "Install the tool") {
			return modeltest.Reply{Status: http.StatusForbidden}
		}
		return script(r)
	})
	crew.Apply(manifest("Workspace", "w", "{}"))
	run := crew.Submit(`
- {name: a, run: cat tool, workspaces: [{name: w, goal: Install the tool}]}
- {name: b, run: echo started, workspaces: [{name: w, goal: Fail}]}`)
	run.Expect(proto.RunFailed)
	crewtest.Equal(t, run.Task("a").Status, proto.TaskCompleted)
	crewtest.Contains(t, run.Logs("a"), "installed")
	crewtest.Contains(t, run.Task("b").Reason, "the goal of the workspace w was not reached")
	crewtest.Equal(t, strings.Contains(run.Logs("b"), "started"), false)
}

func TestMetadataAnswersInsideTheSandbox(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", crewtest.Unsandboxed)
	for _, sandbox := range []string{"default", "none"} {
		crew.Apply(manifest("Workspace", "w", "{}"), manifest("Task", "t", `{sandbox: `+sandbox+`, workspaces: [w], env: {MODE: fast}, command: [bash, -ec,
  'for path in readyz metadata/v1alpha1/ax/{task,workspaces}; do exec 3<> /dev/tcp/127.0.0.1/${AX_METADATA_URL##*:}; printf "GET /$path HTTP/1.0\r\n\r\n" >&3; cat <&3; done']}`))
		run := crew.RunOf("t")
		run.Expect(proto.RunCompleted)
		crewtest.Equal(t, strings.Count(run.Logs("t"), "200 OK"), 3)
		crewtest.Contains(t, run.Logs("t"), "kind: Task", "value: fast", "path: /workspace/w", "kind: Workspace\nmetadata:\n  name: w")
	}
}
