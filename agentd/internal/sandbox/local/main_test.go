//go:build linux || darwin

package local

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/sandboxtest"
)

var shell = sandboxtest.Shell

// roles are what the test program can be, besides the tests, when ROLE names one.
var roles = map[string]func(args []string) error{
	"dial": func(args []string) error {
		conn, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = conn.Write([]byte("hello"))
		}
		return err
	},
}

func TestMain(m *testing.M) {
	grace = 500 * time.Millisecond
	if role, ok := roles[os.Getenv("ROLE")]; ok {
		if err := role(os.Args[1:]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func newBackend(t testing.TB, opts Options) *Backend {
	t.Helper()
	if opts.StateDir == "" {
		opts.StateDir = t.TempDir()
	}
	b, err := New(opts)
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b
}

// at opens sandboxes at a level, which may be below the back end's own.
func at(b *Backend, level Level) sandboxtest.Opener {
	return func(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
		if spec.Unconfined = level == None; spec.Unconfined || level == b.Level() {
			return b.Open(ctx, spec)
		}
		return b.host.open(spec, level)
	}
}

// eachLevel runs test at each level that confines on this machine, and at those in also.
func eachLevel(t *testing.T, opts Options, test func(*testing.T, Level, sandboxtest.Opener), also ...Level) {
	b := newBackend(t, opts)
	if b.Level() != None {
		also = append(also, b.Level())
	}
	if b.Level() == Namespaces && b.host.try(Landlock) == nil {
		also = append(also, Landlock)
	}
	for _, level := range also {
		t.Run(string(level), func(t *testing.T) { test(t, level, at(b, level)) })
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree makes a folder that holds these files, each with its own name in it.
func tree(t testing.TB, names ...string) string {
	t.Helper()
	dir := resolve(t.TempDir())
	for _, name := range names {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o755))
	}
	return dir
}

func TestContract(t *testing.T) {
	eachLevel(t, Options{Spares: 2}, func(t *testing.T, _ Level, open sandboxtest.Opener) { sandboxtest.Run(t, open) }, None)
}
