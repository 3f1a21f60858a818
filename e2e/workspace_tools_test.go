//go:build linux

package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestWorkspacesServersAndSkillsReachTheAgent(t *testing.T) {
	t.Parallel()
	remote := sdk.NewServer(&sdk.Implementation{Name: "far"}, nil)
	remote.AddTool(&sdk.Tool{Name: "lookup", InputSchema: map[string]any{"type": "object"}}, nil)
	far := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return remote }, nil))
	t.Cleanup(far.Close)
	host, port, _ := net.SplitHostPort(far.Listener.Addr().String())

	model := modeltest.Start(t, modeltest.Script(
		modeltest.Call("mcp__near__report", struct{}{}), modeltest.Call("mcp__far__list_tools", struct{}{}),
		modeltest.Call("skill", map[string]string{"name": "release"}), modeltest.Say("Done.")))
	crew := crewtest.Start(t)
	crew.Join("laptop", model.Config()+"crew: {egress: [127.0.0.1], "+testRepositories+"}\npermissions: {mcp: allow}")
	repo := crewtest.NewRepo(t, "server.sh", modeltest.MCPServer, "know-how/release/SKILL.md", "---\ndescription: Ship it\n---\nTag first.")
	crew.Apply(manifest("Gateway", "g", allowing(host, port)), manifest("Workspace", "w", fmt.Sprintf(`{git: [{repo: %q, dir: .}], skills: {path: /know-how},
  mcp: {servers: [{name: near, command: sh, args: [server.sh, greetings]}, {name: far, endpoint: %q}]}}`, repo.Dir, far.URL)))
	crew.Submit("- {name: a, prompt: Do it, workspaces: [w], gateway: g}").Expect(proto.RunCompleted)
	for i, want := range []string{"greetings", "lookup", "Tag first."} {
		crewtest.Contains(t, lastResults(model)[i], want)
	}
}
