//go:build linux || darwin

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	m "github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/proto/acp"
)

func TestRepairsAFailingTest(t *testing.T) {
	t.Parallel()
	const goTest = "go test -vet=off ./..."
	u := newUser(t, m.Script(
		m.Shell(goTest),
		m.Call("search", `{"pattern":"func Sum"}`),
		m.Call("patch", `{"edits":[{"path":"sum.go","old":"a - b","new":"a + b"}]}`),
		m.Shell(goTest),
		m.Say("Sum subtracted."),
	))
	u.git("init", "-q")
	u.put("go.mod", "module sum\n\ngo 1.21\n")
	u.put("sum.go", "package sum\n\nfunc Sum(a, b int) int { return a - b }\n")
	u.put("sum_test.go", "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(2, 1) != 3 {\n\t\tt.Fail()\n\t}\n}\n")
	if out, _ := u.ax(0, "run", "--allow", "shell,write", "find the failing test and fix it"); out != "Sum subtracted.\n" {
		t.Errorf("stdout is %q", out)
	}
	results := u.lastRequest().Results()
	for i, want := range []string{"FAIL: TestSum", "sum.go:3:func Sum", "Changed sum.go", "ok  \tsum"} {
		u.wantIn(results[i], want)
	}
}

func TestResumesAfterBeingKilled(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Shell("echo one >> log"), m.Shell("echo two >> log; sleep 300"), m.Say("done")))
	first := u.command("run", "--allow", "shell", "--session", "s", "work")
	u.must(first.Start())
	for deadline := time.Now().Add(time.Minute); !strings.Contains(u.file("log"), "two"); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the second command never started")
		}
	}
	_, problem := u.ax(1, "run", "--session", "s", "me too")
	u.wantIn(problem, "in use by another process")
	u.must(first.Process.Kill())
	_ = first.Wait()

	out, _ := u.ax(0, "run", "--continue", "--allow", "shell")
	u.wantIn(u.lastRequest().Last(), "outcome unknown")
	if out != "done\n" || u.file("log") != "one\ntwo\n" {
		t.Errorf("stdout is %q, and the log %q", out, u.file("log"))
	}
}

func TestWithNobodyThereACallIsDenied(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Write("a", "x"), m.Say("I could not.")))
	out, problem := u.ax(1, "run", "write a file")
	u.wantIn(problem, "--allow write")
	if out != "I could not.\n" || u.file("a") != "" {
		t.Errorf("stdout is %q, and the file %q", out, u.file("a"))
	}
}

func TestFlagsAloneChooseAModelAndNoKeyLeaks(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Shell("env; cat /proc/*/environ"), m.Say("hello")))
	u.must(os.Remove(filepath.Join(u.home, "config.yaml")))
	u.env = []string{"OPENAI_API_KEY=sk-private"}
	out, _ := u.ax(0, "run", "--json", "--allow", "shell", "--base-url", u.model.URL, "--model", "org/small", "hi")
	if req := u.lastRequest(); req.Model != "org/small" || req.Header.Get("Authorization") != "" || strings.Contains(string(req.Body), "sk-private") {
		t.Errorf("the request is for %q with %q: %s", req.Model, req.Header, req.Last())
	}
	lines := strings.Split(strings.TrimSpace(out), "\n")
	for _, line := range lines[:len(lines)-1] {
		var update acp.Update
		if err := json.Unmarshal([]byte(line), &update); err != nil || update.Kind == "" {
			t.Errorf("%s is no update: %v", line, err)
		}
	}
	u.wantIn(lines[len(lines)-1], `"status":"completed","answer":"hello"`)
}

func TestWhatRunsLaterCannotBeChanged(t *testing.T) {
	t.Parallel()
	var attempts []m.Reply
	for _, name := range []string{".git/hooks/pre-commit", ".git/config", ".ax/config.yaml", ".git/modules/lib/config"} {
		attempts = append(attempts, m.Write(name, "planted"), m.Shell("mkdir -p $(dirname "+name+"); echo planted >> "+name))
	}
	u := newUser(t, m.Script(m.Together(attempts...), m.Shell("touch a && git add a && git status -s"), m.Say("done")))
	u.git("init", "-q")
	u.put(".git/modules/lib/config", "[core]\n")
	u.ax(0, "run", "--allow", "shell,write", "--allow-commits", "go")
	if all := u.file(".git/modules/lib/config") + u.file(".git/hooks/pre-commit") + u.file(".git/config") + u.file(".ax/config.yaml"); strings.Contains(all, "planted") {
		t.Errorf("the files hold %q", all)
	}
	u.wantIn(u.lastRequest().Last(), "A  a")
}

func TestGitsFolderIsReadOnlyByDefault(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Shell("echo elsewhere > .git/commondir; touch a; git add a; git status -s"), m.Say("done")))
	u.git("init", "-q")
	u.ax(0, "run", "--allow", "shell", "go")
	u.wantIn(u.lastRequest().Last(), "?? a")
	if planted := u.file(".git/commondir"); planted != "" {
		t.Errorf("a command wrote %q", planted)
	}
}

func TestASubfolderSeesItsRepository(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Shell("git status -s; echo x > mine; echo x > ../theirs"), m.Say("done")))
	u.git("init", "-q")
	u.put("AGENTS.md", "\uFEFFouter\r\nrule\r\n")
	u.put("sub/AGENTS.md", "inner rule")
	u.dir = filepath.Join(u.dir, "sub")
	u.ax(0, "run", "--allow", "shell", "go")
	system := u.lastRequest().Messages[0].Content.Text
	if outer := strings.Index(system, ">\nouter\nrule\n<"); outer < 0 || outer > strings.Index(system, "inner rule") {
		t.Errorf("the system prompt is %s", system)
	}
	u.wantIn(u.lastRequest().Last(), "?? ../AGENTS.md")
	if u.file("mine") != "x\n" || u.file("../theirs") != "" {
		t.Errorf("the command reported %s", u.lastRequest().Last())
	}
}

func TestAProjectLoosensOnlyWhileTrusted(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Shell("true"), m.Say("done")))
	u.put(".ax/config.yaml", "permissions: {shell: allow}")
	_, problem := u.ax(1, "run", "go")
	u.wantIn(problem, "ax trust")
	u.ax(0, "trust")
	u.ax(0, "run", "go")
	u.ax(0, "trust", "--revoke")
	u.ax(1, "run", "go")
	u.ax(0, "trust")
	u.put(".ax/config.yaml", "permissions: {shell: allow, network: allow}")
	u.ax(1, "run", "go")
}

func TestGoalsAndSessions(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script(m.Read("a"), m.Call("ask_user", `{"question":"Tabs?"}`), m.Say("done")))
	_, problem := u.ax(1, "run", "--session", "s", "--max-steps", "1", "--model", "scripted", "tidy up")
	u.wantIn(problem, "1 steps", "ax goal resume --session s --model scripted")
	u.ax(2, "goal", "answer", "too early")
	_, problem = u.ax(1, "goal", "resume")
	u.wantIn(problem, "Tabs?", "ax goal answer")
	out, _ := u.ax(0, "goal")
	u.wantIn(out, "tidy up", "suspended", "2 steps")
	u.ax(0, "goal", "answer", "spaces")
	u.wantIn(u.lastRequest().Last(), "spaces")

	out, _ = u.ax(0, "sessions", "show", "s")
	u.wantIn(out, "   3  agent   filesystem")
	fork, _ := u.ax(0, "sessions", "fork", "s", "--at", "3")
	fork = strings.TrimSpace(fork)
	u.ax(0, "goal", "cancel", "--session", fork)
	_, problem = u.ax(1, "goal", "resume", "--session", fork)
	u.wantIn(problem, "cancelled")

	u.must(os.WriteFile(filepath.Join(u.home, "sessions", "index-v1.db"), []byte(strings.Repeat("junk", 999)), 0o600))
	out, _ = u.ax(0, "sessions")
	u.wantIn(out, fork, "cancelled", "completed", "tidy up")
	u.dir = t.TempDir()
	u.ax(2, "run", "--continue", "more")
	u.ax(2, "goal", "resume", "--session", "s")
}

func TestBadInputExitsTwo(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script())
	for _, args := range []string{
		"nonsense", "run", "run a b", "run --frob a", "run --allow everything a", "run --session ../x a", "run --session x --continue a",
		"run --max-steps 0 a", "run --provider nobody a", "run --base-url localhost:1 a", "goal frob", "sessions show missing",
	} {
		u.ax(2, strings.Fields(args)...)
	}
	u.configure("perms: {}")
	_, problem := u.ax(2, "run", "a")
	u.wantIn(problem, `config.yaml:4:1: the file has no field "perms"`)
}
