//go:build linux && long

package agents

import (
	"fmt"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestCodexByAnEntryRunsACommandWithAKeyThatIsPassedIn(t *testing.T) {
	t.Parallel()
	crew, model := crewtest.Start(t), startModel(t)
	laptop := crew.Pair("laptop", fmt.Sprintf("agents: {codex: {command: [codex-acp], egress: [%q], keys: [OPENAI_API_KEY], files: [.codex/config.toml]}}",
		strings.TrimPrefix(model.url, "http://")))
	laptop.Write(".codex/config.toml", fmt.Sprintf("openai_base_url = %q\nchatgpt_base_url = %q\nanalytics.enabled = false\n"+
		"features = {enable_request_compression = false, plugins = false}\n", model.url+"/v1", model.url))
	laptop.Env = append(laptop.Env, "OPENAI_API_KEY="+key)
	laptop.Connect()
	model.will(codex.shell("echo ran > proof"))
	run := crew.Submit("- {name: fix, agent: codex, prompt: Go, check: grep ran proof}")
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("fix").Usage, proto.Usage{})
}
