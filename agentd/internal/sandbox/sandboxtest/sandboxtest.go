// Package sandboxtest holds the tests that every back end must pass. They need
// only a POSIX shell and the usual small programs inside the sandbox.
package sandboxtest

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// Opener opens a sandbox on spec, having set whatever the back end under test needs.
type Opener func(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error)

// Run runs the whole suite. One test waits out the back end's grace period.
func Run(t *testing.T, open Opener) {
	for name, test := range map[string]func(*Box){
		"exit codes":                        exitCodes,
		"output":                            output,
		"input":                             input,
		"environment":                       environment,
		"folders":                           folders,
		"commands that cannot start":        cannotStart,
		"commands at once":                  concurrent,
		"nothing waits for a person":        noPrompts,
		"background processes":              background,
		"cancel ends only its own tree":     cancelEndsTree,
		"a process that ignores TERM":       stubborn,
		"close ends a command":              closeEndsCommand,
		"files are shared with commands":    sharedFiles,
		"files keep their modes and links":  modesAndLinks,
		"files lead nowhere else":           noWayOut,
		"files that would block are denied": specialFiles,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(Open(t, open, sandbox.Spec{Env: []string{"FROM=spec", "BOTH=spec"}}))
		})
	}
}

// Box is a sandbox that fails its test on any error.
type Box struct {
	sandbox.Sandbox
	t testing.TB
}

// Open opens a sandbox for the length of a test, on an empty workspace unless spec has one.
func Open(t testing.TB, open Opener, spec sandbox.Spec) *Box {
	t.Helper()
	if spec.Workspace == "" {
		spec.Workspace = t.TempDir()
	}
	s, err := open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return &Box{s, t}
}

// Shell returns the command that runs script, with args as $1 and so on.
func Shell(script string, args ...string) sandbox.Command {
	return sandbox.Command{Argv: append([]string{"sh", "-ec", script, "sh"}, args...)}
}

// Try returns what cmd printed, trimmed, and how it ended.
func (b *Box) Try(cmd sandbox.Command) (string, sandbox.Exit) {
	b.t.Helper()
	var out strings.Builder
	cmd.Stdout = &out
	exit, err := b.Run(b.t.Context(), cmd)
	if err != nil {
		b.t.Errorf("%q: %v", cmd.Argv, err)
		exit.Code = -1
	}
	return strings.TrimSpace(out.String()), exit
}

// Prints checks that cmd succeeds and prints want.
func (b *Box) Prints(want string, cmd sandbox.Command) {
	b.t.Helper()
	if got, exit := b.Try(cmd); got != want || exit.Code != 0 {
		b.t.Errorf("%q printed %q and exited with %d, want %q and 0", cmd.Argv, got, exit.Code, want)
	}
}

// Fails checks that a script's programs exist, and that it fails.
func (b *Box) Fails(script string, args ...string) {
	b.t.Helper()
	if got, exit := b.Try(Shell(script, args...)); exit.Code == 0 || exit.Code == 127 {
		b.t.Errorf("%q %q printed %q and exited with %d, want a failure", script, args, got, exit.Code)
	}
}

// Start runs cmd until it has printed a line. It returns that, and a function that waits for its end.
func (b *Box) Start(ctx context.Context, cmd sandbox.Command) (line string, wait func() sandbox.Exit) {
	b.t.Helper()
	r, w := io.Pipe()
	cmd.Stdout = w
	done := make(chan sandbox.Exit, 1)
	go func() {
		exit, err := b.Run(ctx, cmd)
		if err != nil {
			exit.Code = -1
		}
		_ = w.CloseWithError(err)
		done <- exit
	}()
	line, err := bufio.NewReader(r).ReadString('\n')
	if err != nil {
		b.t.Fatalf("%q printed no line: %v", cmd.Argv, err)
	}
	go io.Copy(io.Discard, r) //nolint:errcheck // It ends with the command.
	return strings.TrimSpace(line), func() sandbox.Exit { return <-done }
}
