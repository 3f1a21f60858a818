//go:build linux || darwin

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/modeltest"
)

// TestMain lets the test program stand in for ax.
func TestMain(m *testing.M) {
	if os.Getenv("AX_TEST_AS_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

// A user has an AX_HOME, a folder to work in, and a scripted model.
type user struct {
	testing.TB
	model              *modeltest.Server
	program, home, dir string
	env                []string
}

func newUser(t testing.TB, respond modeltest.Responder) *user {
	u := &user{TB: t, model: modeltest.Start(t, respond), home: t.TempDir(), dir: t.TempDir()}
	var err error
	u.program, err = os.Executable()
	u.must(err)
	u.configure("")
	return u
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) configure(more string) {
	u.must(os.WriteFile(filepath.Join(u.home, "config.yaml"), []byte(u.model.Config()+more), 0o600))
}

func (u *user) put(name, content string) {
	name = filepath.Join(u.dir, name)
	u.must(os.MkdirAll(filepath.Dir(name), 0o755))
	u.must(os.WriteFile(name, []byte(content), 0o644))
}

func (u *user) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(data)
}

func (u *user) git(args ...string) {
	u.Helper()
	if out, err := exec.Command("git", append([]string{"-C", u.dir}, args...)...).CombinedOutput(); err != nil {
		u.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.Context(), u.program, args...)
	cmd.Dir, cmd.Env = u.dir, append(append(config.Config{}.WithoutKeys(os.Environ()), "AX_TEST_AS_MAIN=1", "AX_HOME="+u.home), u.env...)
	return cmd
}

// ax runs the program, and checks its exit code.
func (u *user) ax(code int, args ...string) (stdout, stderr string) {
	u.Helper()
	var out, progress bytes.Buffer
	cmd := u.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &progress
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		u.Fatalf("ax %q: %v, want exit code %d\n%s%s", args, err, code, &out, &progress)
	}
	return out.String(), progress.String()
}

func (u *user) lastRequest() modeltest.Request {
	all := u.model.Requests()
	return all[len(all)-1]
}

func (u *user) wantIn(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
