//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const codexConfig = `model = "scripted"
model_provider = "test"
approval_policy = "never"
sandbox_mode = "workspace-write"
allow_login_shell = false
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
model_providers.test = { name = "test", base_url = "%s/v1", wire_api = "responses" }
`

// BenchmarkCodex is BenchmarkLoop of agentd/cmd/ax, for Codex CLI's native program and the Responses API.
func BenchmarkCodex(b *testing.B) {
	var first, replied time.Time
	var toFirst, inRounds time.Duration
	var turn, rounds int
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/responses" {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		if turn == 0 {
			first = time.Now()
		} else {
			inRounds += time.Since(replied)
			var request struct{ Input []struct{ Output string } }
			if err := json.Unmarshal(body, &request); err != nil || !strings.HasSuffix(request.Input[len(request.Input)-1].Output, "\nhello\n") {
				b.Errorf("round %d gave %v, %+v", turn, err, request)
			}
		}
		item := fmt.Sprintf(`{"type":"function_call","call_id":"call%d","name":"exec_command","arguments":"{\"cmd\":\"echo hello\"}"}`, turn)
		if turn++; turn > rounds || b.Failed() {
			item = `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"done"}]}`
		}
		replied = time.Now()
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, `data: {"type":"response.output_item.done","item":%s}`+"\n\n"+`data: {"type":"response.completed","response":{"id":"r%d"}}`+"\n\n", item, turn)
	}))
	defer model.Close()
	program, home, project := installed(b, "@openai/codex-linux-*/vendor/*/bin/codex"), b.TempDir(), b.TempDir()
	must(b, os.WriteFile(filepath.Join(home, "config.toml"), fmt.Appendf(nil, codexConfig, model.URL), 0o600))
	run(b, exec.Command("git", "init", "--quiet", project))
	env := []string{"HOME=" + home, "CODEX_HOME=" + home, "TMPDIR=" + b.TempDir(), "PATH=" + os.Getenv("PATH")}
	session := func(n int) *exec.Cmd {
		cmd := exec.Command(program, "exec", "go")
		cmd.Dir, cmd.Env, turn, rounds, inRounds = project, env, 0, n, 0
		run(b, cmd)
		equal(b, "requests", turn, rounds+1)
		return cmd
	}
	session(1) // The first one sets up its home.
	var peak int64
	var allRounds time.Duration
	for b.Loop() {
		start := time.Now()
		cmd := session(100)
		allRounds += inRounds
		toFirst += first.Sub(start)
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	b.ReportMetric(toFirst.Seconds()*1000/float64(b.N), "ms/first-request")
	b.ReportMetric(allRounds.Seconds()*1000/float64(b.N*rounds), "ms/shell-round")
	b.ReportMetric(float64(peak)/1024, "MiB-peak")
}
