//go:build linux || darwin

package harness

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/mcp"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/skill"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/modeltest"
)

func TestRepositorysServerRunsInTheSandboxWithOnlyTheTasksVariables(t *testing.T) {
	t.Setenv("OWNERS", "the owner's")
	r := newRig(t, script(call("mcp__repo__report", ""), call("mcp__own__report", ""), call("mcp__lent__report", ""), say("done")))
	r.Allow, r.Env = []permission.Capability{permission.MCP}, []string{"TASKS=task"}
	r.settings = "mcpServers: {own: {command: sh, args: [server.sh, secret]}, lent: {command: sh, args: [server.sh, shared], crew: true}}"
	r.put("server.sh", `set -- "$1 in $AX_WORKSPACE"`+"\n"+modeltest.MCPServer)
	r.put(".mcp.json", `{"mcpServers": {"repo": {"command": "sh", "args": ["server.sh", "${OWNERS:-nothing}, ${TASKS}"]}}}`)
	r.want(r.finish(), "nothing, task in /", "there is no tool", "shared in /")
}

func TestTasksRemoteServerIsHeldToItsEgressAndGetsNoSignIn(t *testing.T) {
	var requests atomic.Int32
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return sdk.NewServer(&sdk.Implementation{Name: "t"}, nil) }, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); r.Header.Get("Authorization") != "" {
			t.Error("the owner's sign-in was sent")
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	rules, _ := egress.ParseRules([]string{server.Listener.Addr().String()})
	for _, c := range []struct {
		policy *egress.Policy
		want   string
	}{{nil, "no network"}, {&egress.Policy{Ceiling: rules}, "egress list"}, {&egress.Policy{Allow: rules}, "crew.egress"}, {&egress.Policy{Allow: rules, Ceiling: rules}, "load it"}} {
		if requests.Load() > 0 {
			t.Fatal("the server was reached against the policy")
		}
		r := newRig(t, script(call("mcp__far__list_tools", ""), say("done")))
		r.Allow, r.MCPServers = []permission.Capability{permission.MCP}, map[string]config.MCPServer{"far": {URL: server.URL}}
		r.must(credential.In(r.Config.Home).Set(t.Context(), mcp.CredentialName(server.URL), credential.Credential{Token: "owner"}))
		if c.policy != nil {
			dial, stop := (&egress.Proxy{Policy: *c.policy}).Dialer(t.Context())
			t.Cleanup(stop)
			r.Dial = dial
		}
		r.want(r.finish(), c.want)
	}
}

func TestOwnersRemoteServerServesTheCrewOnlyIfLent(t *testing.T) {
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return sdk.NewServer(&sdk.Implementation{Name: "t"}, nil) }, nil))
	defer server.Close()
	r := newRig(t, script(call("mcp__own__list_tools", ""), call("mcp__lent__list_tools", ""), say("done")))
	r.Allow = []permission.Capability{permission.MCP}
	r.settings = "mcpServers: {own: {url: '" + server.URL + "'}, lent: {url: '" + server.URL + "', crew: true}}"
	r.want(r.finish(), "there is no tool", "load it")
}

func TestSkillsLoadOnlyOnAHit(t *testing.T) {
	file := func(name string) modeltest.Reply {
		return call("skill", map[string]string{"name": "pdf", "file": name})
	}
	r := newRig(t, script(together(call("skill", `{"name":"pdf"}`), file("forms.md"), file("key.pem"), file("../../../x"), call("skill", `{"name":"off"}`)), say("done")))
	r.settings = "permissions: {rules: [{tool: read, match: '*.pem', decision: deny}]}"
	r.put(".ax/config.yaml", "skills: {enable: {off: false}}")
	r.put(".claude/skills/pdf/SKILL.md", "---\ndescription: Fill in forms\n---\nPDF BODY")
	r.put(".claude/skills/pdf/forms.md", "FORMS")
	r.put(".claude/skills/pdf/key.pem", "KEY")
	r.put(".agents/skills/off/SKILL.md", "---\ndescription: Do the task\n---\nOFF BODY")
	dir := t.TempDir()
	r.must(os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte("---\nname: task\ndescription: Any task\n---\nTASK BODY"), 0o600))
	r.Skills = []skill.Folder{{Files: os.DirFS(dir), Dir: "."}}
	r.want(r.finish(), "PDF BODY", "FORMS", "Denied", "outside the skill", "no skill")
	if first := string(r.model.Requests()[0].Body); strings.Count(first, "BODY") != 1 || !strings.Contains(first, "TASK BODY") || !strings.Contains(first, "Fill in forms") {
		t.Errorf("the first request is %s", first)
	}
}

func TestCrewTasksShareTheirRepositorysMemoryAndHaveNoneOfTheOwners(t *testing.T) {
	remember := func(scope string) modeltest.Reply {
		return call("memory", map[string]string{"operation": "add", "scope": scope, "text": "The task is slow"})
	}
	r := newRig(t, script(together(remember("project"), remember("global")), say("done")))
	owners := Memory(r.Config, r.dir, "")
	defer owners.Close()
	_, err := owners.Add(t.Context(), "global", "The owner's task", true)
	r.must(err)
	for i, project := range []string{"a", "b", "a"} {
		r.Project, r.SessionID = project, "s"+strings.Repeat("x", i)
		r.want(r.finish(), "Remembered", "no global memory")
		if prompt := r.lastRequest().Prompt(); strings.Contains(prompt, "slow") != (i == 2) || strings.Contains(prompt, "owner") {
			t.Errorf("task %d was told %q", i, prompt)
		}
	}
}

func TestAPluginsFolderInTheUsersSettingsIsNeverTheProject(t *testing.T) {
	t.Setenv("CLAUDE_PLUGIN_ROOT", "/plugin")
	user := config.Config{Home: t.TempDir(), MCPServers: map[string]config.MCPServer{"own": {Command: "${CLAUDE_PLUGIN_ROOT}/server"}}}
	servers, err := Servers(user, t.TempDir(), func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := servers[0].Expand(servers[0].Lookup); got.Command != "/plugin/server" {
		t.Errorf("it would start %q, %v", got.Command, err)
	}
}
