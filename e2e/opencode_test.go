//go:build linux && peers

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestOpencodesApprovedEditArrivesInTheNextTask(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if r.Offers("bash") && r.Turn() == 0 {
			return modeltest.Call("bash", `{"command": "echo mended > a.txt", "description": "Mend it"}`)
		}
		return modeltest.Say("Mended.")
	})
	settings := fmt.Sprintf(`{"model": "scripted/m", "permission": {"bash": "ask"}, "provider": {"scripted":
		{"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q, "apiKey": "none"}, "models": {"m": {}}}}}`, model.URL)
	host, _, _ := strings.Cut(strings.TrimPrefix(model.URL, "http://"), "/")
	bin, err := filepath.Abs("../agentd/internal/peers/node_modules/opencode-linux-x64/bin")
	crewtest.Must(t, err)
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", fmt.Sprintf(`
crew: {egress: []}
agents:
  opencode:
    command: [opencode, acp]
    egress: [%q]
    env: {OPENCODE_CONFIG_CONTENT: %q, OPENCODE_DISABLE_MODELS_FETCH: "1", NO_PROXY: "localhost,127.0.0.1:4096", no_proxy: "localhost,127.0.0.1:4096"}`, host, settings))
	laptop.Env = append(laptop.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	laptop.Connect()

	run := crew.Submit(`
- {name: fix, agent: opencode, prompt: Mend a.txt, check: grep mended a.txt, timeout: 50s}
- {name: next, needs: [fix], run: cat a.txt}`, "--repo", crewtest.NewRepo(t, "a.txt", "broken").Dir)
	asked := run.AwaitApproval(1)
	crewtest.Contains(t, asked.Ask.Detail, "echo mended > a.txt")
	crew.Axcrew("approve", string(asked.RequestID))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("fix").Outputs["result"], "Mended.")
	crewtest.Contains(t, run.Logs("next"), "mended")
}
