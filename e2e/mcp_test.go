//go:build linux

package e2e_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestAnMCPClientDrivesARunAndApprovesNothing(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", shellAgent(t).Config())
	repo := crewtest.NewRepo(t, "notes", "old\n",
		".ax/workflows/gated.yaml", crewtest.Workflow("- {name: gate, approval: Ship?}\n- {name: careful, prompt: $ true, permissions: {shell: ask}}"),
		".ax/workflows/broken.yaml", crewtest.Workflow("- {name: test, run: echo expected 4; false}"))
	sh(t, crew.Machine, repo, "echo mine >> notes")
	server := exec.Command(crewtest.Program("axcrew"), "mcp")
	server.Dir, server.Env = repo.Dir, crew.Env
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(crew.Context(), &mcp.CommandTransport{Command: server}, nil)
	crewtest.Must(t, err)
	defer session.Close()
	try := func(tool, arguments string, fails bool) string {
		t.Helper()
		result, err := session.CallTool(crew.Context(), &mcp.CallToolParams{Name: tool, Arguments: crewtest.Decode[any](t, arguments)})
		crewtest.Must(t, err)
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError != fails {
			t.Fatalf("%s %s: %s", tool, arguments, text)
		}
		return text
	}
	call := func(tool, arguments string) string { t.Helper(); return try(tool, arguments, false) }
	const last = `{"run": "last"}`

	var names []string
	for tool, err := range session.Tools(crew.Context(), nil) {
		crewtest.Must(t, err)
		names = append(names, tool.Name)
	}
	crewtest.Equal(t, strings.Join(slices.Sorted(slices.Values(names)), " "), "cancel diff follow list pull reply start")

	crewtest.Contains(t, call("start", `{"prompt": "ask Which colour?"}`), "your changes to notes")
	crewtest.Contains(t, call("follow", last), "Which colour?", "Answer it with reply")
	crewtest.Contains(t, call("reply", `{"run": "last", "text": "blue"}`), "answered")
	crewtest.Contains(t, call("follow", last), `"completed"`, "It printed: blue")
	crewtest.Contains(t, call("reply", `{"run": "last", "text": "$ echo theirs >> notes"}`), "revised")
	crewtest.Contains(t, call("follow", last), `"changed_files":true`)
	crewtest.Contains(t, call("diff", last), `\n mine\n+theirs`)
	crewtest.Contains(t, call("pull", last), "axcrew/run_")
	crewtest.Contains(t, call("pull", `{"run": "last", "apply": true}`), `["notes"]`)
	crewtest.Equal(t, sh(t, crew.Machine, repo, "cat notes"), "old\nmine\ntheirs")

	call("start", `{"workflow": "broken"}`)
	crewtest.Contains(t, call("follow", last), "exit code 1", "expected 4")
	crewtest.Contains(t, try("start", `{"workflow": "../x.yaml"}`, true), "not a path")

	call("start", `{"workflow": "gated"}`)
	id, err := crew.Client.FindRun(t.Context(), "last")
	crewtest.Must(t, err)
	run := crew.RunWithID(string(id))
	run.AwaitApproval(2)
	crewtest.Contains(t, call("follow", last), "Ship?", "Only a person can answer")
	for n := range 2 {
		try("reply", `{"run": "`+string(run.AwaitApproval(n+1).RequestID)+`", "text": "yes"}`, true)
	}
	crewtest.Contains(t, try("reply", `{"run": "last", "task": "gate", "text": "yes"}`, true), "not an agent")
	crewtest.Contains(t, call("reply", `{"run": "last", "task": "careful", "text": "yes"}`), "steered")
	crewtest.Equal(t, len(run.Events("permission.resolved")), 0)
	call("cancel", last)
	run.Expect(proto.RunCancelled)
	crewtest.Contains(t, call("list", "{}"), "ask Which colour?", "cancelled")
}
