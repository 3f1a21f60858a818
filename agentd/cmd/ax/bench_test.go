//go:build linux || darwin

package main

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

// BenchmarkLoop times the real program over 100 sandboxed, checkpointed shell
// rounds. A round runs from the model's having its reply to its having read the next request.
func BenchmarkLoop(b *testing.B) {
	const rounds = 100
	var first, replied time.Time
	var toFirst, inRounds time.Duration
	u := newUser(b, func(r m.Request) m.Reply {
		if r.Turn() == 0 {
			first = time.Now()
		} else {
			inRounds += time.Since(replied)
			if r.Last() != "hello\n" {
				b.Errorf("the command gave %q", r.Last())
			}
		}
		if replied = time.Now(); r.Turn() == rounds {
			return m.Say("done")
		}
		return m.Shell("echo hello")
	})
	u.model.Forget, u.program = true, filepath.Join(b.TempDir(), "ax")
	b.Setenv("CGO_ENABLED", "0")
	u.must(exec.Command("go", "build", "-o", u.program, ".").Run())
	u.git("init", "-q")
	var peak int64
	for b.Loop() {
		cmd, start := u.command("run", "--allow", "shell", "go"), time.Now()
		u.must(cmd.Run())
		toFirst += first.Sub(start)
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	if runtime.GOOS == "darwin" { // It counts bytes, not KiB.
		peak >>= 10
	}
	b.ReportMetric(toFirst.Seconds()*1000/float64(b.N), "ms/first-request")
	b.ReportMetric(inRounds.Seconds()*1000/float64(b.N*rounds), "ms/shell-round")
	b.ReportMetric(float64(peak)/1024, "MiB-peak")
}
