//go:build linux || darwin

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

// build replaces the test program with the real one.
func (u *user) build() {
	u.program = filepath.Join(u.TempDir(), "ax")
	u.Setenv("CGO_ENABLED", "0")
	u.must(exec.Command("go", "build", "-o", u.program, ".").Run())
}

// BenchmarkExtensions compares the median time to the first request in a bare project,
// and in one with 200 skills and 20 MCP servers whose 10 tools each are cached.
func BenchmarkExtensions(b *testing.B) {
	var first time.Time
	u := newUser(b, func(m.Request) m.Reply {
		first = time.Now()
		return m.Say("done")
	})
	u.build()
	dirs, servers := []string{b.TempDir(), u.dir}, ""
	for i := range 200 {
		u.put(fmt.Sprintf(".claude/skills/skill-%d/SKILL.md", i), fmt.Sprintf("---\nname: skill-%d\ndescription: Prepares report %[1]d from "+
			"spreadsheets and sends it to its reviewers. Use when the user mentions quarterly figures, invoices or budgets.\n---\n%s", i, strings.Repeat("A step.\n", 500)))
	}
	var tools []string
	for i := range 10 {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","description":%q,"inputSchema":{"type":"object"}}`, i, strings.Repeat("words ", 80)))
	}
	u.put("server.sh", regexp.MustCompile(`"tools":\[.*\]`).ReplaceAllString(m.MCPServer, `"tools":[`+strings.Join(tools, ",")+`]`))
	for i := range 20 {
		servers += fmt.Sprintf("  s%d: {command: sh, args: [server.sh]}\n", i)
	}
	u.put(".ax/config.yaml", "mcpServers:\n"+servers)
	u.ax(0, "trust")
	for i := range 20 {
		u.ax(0, "mcp", "tools", fmt.Sprint("s", i))
	}
	u.must(os.Remove(filepath.Join(u.dir, "started")))
	var times [4][]float64
	for b.Loop() {
		for i, dir := range dirs {
			u.dir = dir
			cmd, start := u.command("run", "prepare report 7 for the reviewers"), time.Now()
			u.must(cmd.Run())
			times[2+i] = append(times[2+i], (cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()*1000)
			times[i] = append(times[i], first.Sub(start).Seconds()*1000)
		}
	}
	if _, err := os.Stat(filepath.Join(u.dir, "started")); err == nil || !u.lastRequest().Offers("mcp__s0__t0") {
		b.Error("a server was started, or its tools were not offered")
	}
	for i, unit := range []string{"ms/bare", "ms/extended", "cpu-ms/bare", "cpu-ms/extended"} {
		slices.Sort(times[i])
		b.ReportMetric(times[i][b.N/2], unit)
	}
}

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
	u.model.Forget = true
	u.build()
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
