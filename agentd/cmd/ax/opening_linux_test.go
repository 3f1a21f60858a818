package main

import (
	"os"
	"strings"
	"syscall"
	"testing"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

// heldUp returns a user whose sandbox cannot open until the model has been asked, and has done something first.
func heldUp(t *testing.T, first func(dir string)) *user {
	locks := make(chan *os.File, 1)
	u := newUser(t, func(r m.Request) m.Reply {
		if r.Turn() > 0 {
			return m.Say(r.Last())
		}
		lock := <-locks
		first(lock.Name())
		_ = lock.Close()
		return m.Shell("echo ran")
	})
	lock, err := os.Open(u.dir)
	u.must(err)
	u.must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	locks <- lock
	return u
}

func TestTheModelIsAskedWhileTheSandboxOpens(t *testing.T) {
	t.Parallel()
	u := heldUp(t, func(string) {})
	if out, err := u.command("run", "--allow", "shell", "go").Output(); err != nil || strings.TrimSpace(string(out)) != "ran" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestASandboxThatFailsToOpenEndsTheRun(t *testing.T) {
	t.Parallel()
	u := heldUp(t, func(dir string) { _ = os.Remove(dir) })
	if out, err := u.command("run", "--allow", "shell", "go").CombinedOutput(); err == nil || !strings.Contains(string(out), "pass --no-sandbox") {
		t.Errorf("got %q, %v", out, err)
	}
}
