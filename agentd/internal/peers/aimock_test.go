//go:build linux && peers

package peers

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
)

const fixtures = `{"fixtures": [
	{"match": {"hasToolResult": true}, "response": {"content": "Both are written."}},
	{"match": {"userMessage": "write"}, "response": {"toolCalls": [
		{"name": "shell", "arguments": {"command": "printf 你好 > a"}},
		{"name": "filesystem", "arguments": {"operation": "write", "path": "b", "content": ", world"}}]}}]}`

func TestAToolRoundInEachOfAimocksFormats(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "fixtures.json")
	must(t, os.WriteFile(file, []byte(fixtures), 0o600))
	serve(t, "4010", "llmock", "--port", "4010", "--fixtures", file, "--chunk-size", "7")
	backend, err := local.New(local.Options{StateDir: t.TempDir()})
	must(t, err)
	defer backend.Close()
	for provider, path := range map[string]string{"deepseek": "/v1", "openai": "/v1", "anthropic": "", "google": "", "bedrock": ""} {
		t.Run(provider, func(t *testing.T) {
			box, err := backend.Open(t.Context(), sandbox.Spec{Workspace: t.TempDir()})
			must(t, err)
			defer box.Close()
			k, err := harness.ForTask(harness.Options{
				Config: config.Config{Home: t.TempDir()},
				Model:  config.Choice{Provider: provider, BaseURL: "http://127.0.0.1:4010" + path, Key: "any"},
			}, harness.Task{Sandbox: box})
			must(t, err)
			defer k.Close()
			answer, err := k.Run(t.Context(), session.Prompt{Text: "write two files"})
			must(t, err)
			a, _ := box.Files().ReadFile("a")
			b, _ := box.Files().ReadFile("b")
			if answer != "Both are written." || string(a)+string(b) != "你好, world" {
				t.Errorf("got %q, with the files %q and %q", answer, a, b)
			}
		})
	}
}
