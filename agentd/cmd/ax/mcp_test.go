//go:build linux || darwin

package main

import (
	"os"
	"path/filepath"
	"testing"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

func TestProjectsServerNeedsTrustAndSleepsUntilItIsCalled(t *testing.T) {
	u := newUser(t, func(r m.Request) m.Reply {
		if r.Prompt() == "call" && r.Turn() == 0 {
			return m.Call("mcp__local__report", "{}")
		}
		return m.Say(r.Last())
	})
	wantAsleep := func() {
		t.Helper()
		if os.Remove(filepath.Join(u.dir, "started")) == nil {
			t.Error("the server was started")
		}
	}
	u.env = []string{"WHO=世界"}
	u.put("server.sh", m.MCPServer)
	u.put(".mcp.json", "\ufeff{\"mcpServers\": {\r\n\"local\": {\"command\": \"sh\", \"args\": [\"server.sh\"], \"env\": {\"GREETING\": \"hello ${WHO}\"}, \"autoApprove\": []}}}\r\n")
	out, progress := u.ax(0, "run", "--allow", "mcp", "call")
	u.wantIn(out+progress, "there is no tool", "ax trust")
	u.ax(2, "mcp", "tools", "local")
	u.ax(0, "trust")
	_, progress = u.ax(1, "run", "call")
	u.wantIn(progress, "--allow mcp")
	wantAsleep()

	out, _ = u.ax(0, "mcp", "tools", "local")
	u.wantIn(out, "mcp__local__report")
	u.must(os.Remove(filepath.Join(u.dir, "started")))
	if u.ax(0, "run", "talk"); !u.lastRequest().Offers("mcp__local__report") {
		t.Error("the cached tool is not offered")
	}
	wantAsleep()
	out, _ = u.ax(0, "run", "--allow", "mcp", "call")
	u.wantIn(out, "hello 世界")

	u.put(".mcp.json", `{"mcpServers": {"local": {"command": "other"}}}`)
	u.ax(2, "mcp", "tools", "local")
}

func TestAPluginsServersRunFromItsFolderBesideABadOne(t *testing.T) {
	u := newUser(t, m.Script())
	u.put("server.sh", m.MCPServer)
	u.put(".mcp.json", `{
		"bad": {"args": []},
		"good": {"command": "sh", "args": ["${CLAUDE_PLUGIN_ROOT}/server.sh"], "cwd": "${workspaceFolder}/.."}, // ours
	}`)
	_, said := u.ax(0, "trust")
	u.wantIn(said, `.mcp.json:2: the MCP server "bad" was left out`)
	out, said := u.ax(0, "mcp", "tools", "good")
	u.wantIn(out+said, "mcp__good__report", `"bad" was left out`)
}
