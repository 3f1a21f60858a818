//go:build linux || darwin

package local

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

// holdPipe leaves behind a process that ignores TERM, has no parent or session
// in common with the command, and holds the named pipe "held" open.
const holdPipe = `exec 3>held; (trap "" TERM; $(command -v setsid) sleep 300 &); exec 3>&-`

// watchPipe makes that pipe in dir, and returns a function that says whether anything holds it.
func watchPipe(t *testing.T, dir string) (held func() bool) {
	must(t, syscall.Mkfifo(dir+"/held", 0o600))
	fd, err := syscall.Open(dir+"/held", syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(t, err)
	t.Cleanup(func() { _ = syscall.Close(fd) })
	return func() bool {
		_, err := syscall.Read(fd, make([]byte, 1))
		return errors.Is(err, syscall.EAGAIN)
	}
}

func TestNothingOutlivesClose(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, _ Level, open sandboxtest.Opener) {
		dir := t.TempDir()
		held := watchPipe(t, dir)
		box := sandboxtest.Open(t, open, sandbox.Spec{Workspace: dir})
		box.Prints("ok", shell(holdPipe+"; echo ok"))
		if !held() {
			t.Fatal("the background process ended with its command")
		}
		if must(t, box.Close()); held() {
			t.Error("the background process outlived the sandbox")
		}
	}, None)
}

func init() {
	roles["daemon"] = func(args []string) error {
		b, err := New(Options{StateDir: args[0], Spares: 2})
		if err != nil {
			return err
		}
		b.Level()
		s, err := at(b, Level(args[1]))(context.Background(), sandbox.Spec{Workspace: args[2]})
		if err != nil {
			return err
		}
		cmd := shell(holdPipe + `; echo started; sleep 300`)
		cmd.Stdout = os.Stdout
		_, err = s.Run(context.Background(), cmd)
		return err
	}
}

func TestNothingOutlivesAKilledDaemon(t *testing.T) {
	eachLevel(t, Options{}, func(t *testing.T, level Level, _ sandboxtest.Opener) {
		state, dir := t.TempDir(), t.TempDir()
		held := watchPipe(t, dir)
		daemon := exec.CommandContext(t.Context(), os.Args[0], state, string(level), dir)
		daemon.Env = append(os.Environ(), "ROLE=daemon")
		out, err := daemon.StdoutPipe()
		must(t, err)
		must(t, daemon.Start())
		if line, _ := bufio.NewReader(out).ReadString('\n'); line != "started\n" {
			t.Fatalf("the daemon printed %q", line)
		}
		if must(t, newBackend(t, Options{StateDir: state}).Close()); !held() {
			t.Fatal("a second back end disturbed a live one")
		}
		must(t, daemon.Process.Kill())
		_ = daemon.Wait()

		restarted := newBackend(t, Options{StateDir: state})
		if held() {
			t.Error("New returned while a process of the killed daemon lived")
		}
		must(t, restarted.Close())
		if left := listing(t, state); !slices.Equal(left, []string{"."}) {
			t.Errorf("the state folder still holds %q", left)
		}
	}, None)
}

func TestClosingTheBackendEndsItsSandboxes(t *testing.T) {
	b := newBackend(t, Options{})
	_, wait := sandboxtest.Open(t, at(b, b.Level()), sandbox.Spec{}).Start(t.Context(), shell("echo; exec sleep 300"))
	must(t, b.Close())
	if exit := wait(); exit.Code != 143 {
		t.Errorf("the command exited with %d", exit.Code)
	}
	if _, err := b.Open(t.Context(), sandbox.Spec{Workspace: t.TempDir(), Unconfined: true}); !errors.Is(err, errClosed) {
		t.Errorf("Open after Close gives %v", err)
	}
}
