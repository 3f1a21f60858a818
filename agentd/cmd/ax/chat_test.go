//go:build linux && toolchains

package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

// A pane is ax in an 80×24 tmux of its own.
type pane struct {
	*user
	socket string
}

func (u *user) pane() pane {
	p := pane{u, filepath.Join(u.TempDir(), "s")}
	p.tmux("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `"$0"; echo "left with $?"; read x`, u.program)
	u.Cleanup(func() { _ = exec.Command("tmux", "-S", p.socket, "kill-server").Run() })
	return p
}

func (p pane) tmux(args ...string) string {
	p.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", "/dev/null", "-S", p.socket}, args...)...)
	cmd.Dir, cmd.Env = p.dir, p.command().Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// await returns the scrollback once it has the text. A terminal has no events to wait on.
func (p pane) await(text string) string {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if screen := p.tmux("capture-pane", "-p", "-S", "-"); strings.Contains(screen, text) {
			return screen
		} else if time.Now().After(deadline) {
			p.Fatalf("%q never showed:\n%s", text, screen)
		}
	}
}

func (p pane) enter(line, wanted string) {
	p.Helper()
	p.tmux("send-keys", line, "Enter")
	p.await(wanted)
}

// wantStyled looks for a pattern in the scrollback, in which each change of style is given by its numbers, as <1;31>.
func (p pane) wantStyled(pattern string) {
	p.Helper()
	screen := regexp.MustCompile(`\x1b\[([\d;]*)m`).ReplaceAllString(p.tmux("capture-pane", "-e", "-p", "-S", "-"), "<$1>")
	if !regexp.MustCompile(pattern).MatchString(screen) {
		p.Errorf("%s is not in:\n%s", pattern, screen)
	}
}

const idle = "\n/help · "

func TestTerminalUITurnWithAnApproval(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Sequence(
		m.Call("patch", `{"edits":[{"path":"sum.go","old":"a - b","new":"a + b"}]}`),
		m.Shell("seq 50; sleep 300"),
		m.Say("# Fixed\n\n- **Sum** now adds, in `sum.go` \x1b[2J\n"+strings.Repeat("filler\n", 30)+"The end."),
		m.Say("Notes on the sum."),
		m.Say("Still here."),
	))
	u.put("sum.go", "return a - b\n")
	p := u.pane()
	p.await(idle)
	p.tmux("send-keys", "fix @su", "Tab", " ")
	p.tmux("set-buffer", "one\n\ttwo")
	p.tmux("paste-buffer", "-p")
	p.await("fix @sum.go [paste 1: 2 lines]")
	p.enter("", "[y] once")
	u.wantIn(u.lastRequest().Prompt(), "fix @sum.go one\n\ttwo")
	u.wantIn(p.await("Allow write?"), "-return a - b", "+return a + b")
	p.wantStyled(`(?s)<31>-return a <7>-.*<32>\+return a <7>\+`)
	p.enter("y", "Allow shell?")
	p.await("[y] once")
	p.enter("y", "• $ seq 50")
	p.enter("be brief", "next step")
	p.tmux("send-keys", "Escape")
	p.await("/goal resume")
	p.await(idle)
	p.enter("/goal resume", "The end.")
	u.wantIn(p.await(idle), "\nFixed\n", `• Sum now adds, in sum.go \x1b[2J`, "tokens")
	u.wantIn(string(u.lastRequest().Body)+u.file("sum.go"), "be brief", "a + b\n")
	p.enter("/compact", "summarised")
	p.await(idle)
	p.enter("more", "Still here.")
	u.wantIn(u.lastRequest().Prompt(), "Notes on the sum.")
	p.await(idle)
	for _, c := range [][2]string{
		{"/status", "Spent:"}, {"/permissions", "ask   shell"}, {"/system", " MiB"}, {"/agents", "nest 1 deep"}, {"/model", "WINDOW"},
		{"/memory add tabs please", "/memory add"}, {"/memory", "FACT"}, {"/resume", "UPDATED"}, {"/nope", "no command /nope"},
		{"/model nope/x", `no provider "nope"`}, {"/model ollama/org/x", "· ollama/org/x · "}, {"/new", "· ollama/org/x\n"},
	} {
		p.enter(c[0], c[1])
	}
	p.tmux("send-keys", "C-d")
	t.Log(p.await("left with 0"))
}

func TestTerminalUIAnswersALateLineAndRecallsItNextTime(t *testing.T) {
	t.Parallel()
	typed, replies := make(chan struct{}), m.Sequence(m.Say("First."), m.Say("A summary."), m.Say("Second."))
	var requests atomic.Int32
	u := newUser(t, func(r m.Request) m.Reply {
		if requests.Add(1) == 2 {
			select {
			case <-typed:
			case <-t.Context().Done():
			}
		}
		return replies(r)
	})
	p := u.pane()
	p.await(idle)
	p.enter("begin", "First.")
	p.await(idle)
	p.enter("/compact", "working")
	p.enter("one more thing", "next step")
	close(typed)
	p.await("Second.")
	u.wantIn(string(u.lastRequest().Body), "one more thing")

	p = u.pane()
	p.await(idle)
	p.tmux("send-keys", "Up")
	p.await("› one more thing")
}

func TestTerminalUIGuidesAFirstStartToAModel(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Script())
	u.home = t.TempDir()
	p := u.pane()
	p.await("/login PROVIDER")
	p.await("no model\n")
	p.tmux("set-buffer", "\n\n")
	p.tmux("paste-buffer", "-p")
	p.enter("", idle) // a blank paste is no prompt
	p.enter("/login deepseek", "API key:")
	p.enter("made-up-key", "· deepseek/")
	t.Log(p.await("Stored."))
}

func TestTerminalUIPlansShowsAndUndoesChanges(t *testing.T) {
	t.Parallel()
	u := newUser(t, m.Sequence(
		m.Write("sum.go", "early"),
		m.Say("| Step | File |\n|---|---|\n| Add | `sum.go` |\n\nSee [this](https://example.com/x)."),
		m.Together(m.Write("sum.go", "return a + b\n"), m.Shell("echo made >new.txt")),
		m.Say("Changed."),
		m.Say("Noted."),
	))
	u.settings(strings.Replace(u.model.Config(), "api: chat", "price: {input: 100, output: 100}", 1) + "permissions: {write: allow, shell: allow}\n")
	u.put("sum.go", "return a - b\n")
	u.put("shot.png", "\x89PNG\r\n\x1a\n")
	u.put(".claude/commands/mend.md", "Mend $ARGUMENTS.")
	u.env = append(u.env, "GROQ_API_KEY=made-up-key")
	p := u.pane()
	p.await(idle)
	p.enter("!git init -q && git add . && echo $((6*7)) $GROQ_API_KEY", "\n42 made-up-key\n")
	p.await(idle)
	p.enter("/plan", "· planning")
	p.enter("/mend what @shot.png shows", "(https://example.com/x)")
	u.wantIn(p.await(idle), "│ Add  │ sum.go │", "· $0.")
	u.wantIn(string(u.lastRequest().Body), "Mend what @shot.png shows.", "data:image/png;base64", `\n42 ***\n`, "Denied")
	p.enter("/plan", "may change files")
	p.enter("go ahead", "Changed.")
	p.await(idle)
	p.enter("/diff", "+made")
	u.wantIn(p.await(idle), "+++ b/sum.go\n@@ -0,0 +1 @@\n+return a + b")
	p.wantStyled(`<32>\+made`)
	p.enter("/undo", "[y/N]")
	p.enter("y", "Undid sum.go")
	if got := u.file("sum.go") + u.file("new.txt"); got != "return a - b\n" {
		t.Errorf("the files have %q", got)
	}
	p.enter("again", "Noted.")
	u.wantIn(u.lastRequest().Last(), "undone", "new.txt")
	t.Log(p.await(idle))
}
