//go:build linux || darwin

package harness

import (
	"fmt"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/modeltest"
)

func TestNoCutLeavesPartOfASecret(t *testing.T) {
	const secret = "Zq9Zq8Zq7Zq6Zq5Zq4Zq3Zq2Zq1Zq0"
	r := newRig(t, script(together(
		call("search", map[string]string{"pattern": "needle"}),
		call("patch", map[string]any{"edits": []map[string]string{{"path": "long", "old": "first\nneedle and more", "new": "x"}}}),
		shellCall("for i in $(seq 50); do cat many; done"),
		shellCall("curl -x"+strings.Repeat(secret, 9)),
	), say("Done.")))
	r.settings = "permissions: {rules: [{tool: shell, match: 'curl *', decision: deny}]}"
	r.Mask = strings.NewReplacer(secret, "***").Replace
	r.put("long", "first\nneedle "+strings.Repeat(secret+" ", 50))
	r.put("many", strings.Repeat(secret+" ", 1000))
	shown := fmt.Sprint(r.finish())
	if i := strings.Index(shown, "Zq"); i >= 0 {
		t.Errorf("the model was shown %.40q", shown[i:])
	}
}

func TestInstructionsAndDescriptionsAreMaskedBeforeTheyAreCut(t *testing.T) {
	const secret = "Zq9Zq8Zq7Zq6Zq5Zq4Zq3Zq2Zq1Zq0"
	long := strings.Repeat(secret, 200)
	r := newRig(t, script(call("mcp__repo__list_tools", ""), say("Done.")))
	r.Allow, r.Mask = []permission.Capability{permission.MCP}, strings.NewReplacer(secret, "***").Replace
	r.put("AGENTS.md", strings.Repeat(long, 20))
	r.put(".ax/skills/task/SKILL.md", "---\ndescription: "+long+"\n---\nDo it.")
	r.put("server.sh", strings.Replace(modeltest.MCPServer, "Reports", long, 1))
	r.put(".mcp.json", `{"mcpServers": {"repo": {"command": "sh", "args": ["server.sh"], "description": "`+long+`"}}}`)
	r.finish()
	shown := fmt.Sprintf("%+v", r.lastRequest())
	if i := strings.Index(shown, "Zq"); i >= 0 || !strings.Contains(shown, "mcp__repo__report") {
		t.Errorf("the model was shown %.80q", shown[max(i-40, 0):])
	}
}
