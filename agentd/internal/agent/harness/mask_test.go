//go:build linux || darwin

package harness

import (
	"fmt"
	"strings"
	"testing"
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
