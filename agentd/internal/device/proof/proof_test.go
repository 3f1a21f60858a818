//go:build linux || darwin

package proof

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
)

func newBackend(t testing.TB) (*local.Backend, string) {
	dir := t.TempDir()
	backend, err := local.New(local.Options{StateDir: filepath.Join(dir, "state"), Hide: []string{dir}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = backend.Close() })
	return backend, dir
}

func TestThisMachinePasses(t *testing.T) {
	backend, dir := newBackend(t)
	p := Make(t.Context(), backend, filepath.Join(dir, "trial"))
	if p.Err() != nil || p.Level() != backend.Level() || p.Level() == local.None || !p.Holds(Commits, Proxies) {
		t.Errorf("%s of %s: %v", p.Level(), backend.Level(), p.Err())
	}
}

func TestAHomeThatShowsMeansNoSandbox(t *testing.T) {
	t.Setenv("HOME", "/etc")
	backend, dir := newBackend(t)
	if p := Make(t.Context(), backend, filepath.Join(dir, "trial")); p.Level() != local.None || p.Holds(KeepsFiles) || !p.Holds(Runs, KeepsNet) {
		t.Errorf("%s: %v", p.Level(), p.Err())
	}
}

func TestAnUnconfinedCommandIsSeenToGetOut(t *testing.T) {
	backend, dir := newBackend(t)
	spec := sandbox.Spec{Workspace: t.TempDir(), Unconfined: true}
	outside, err := listenOutside(t.Context(), &spec)
	if err = errors.Join(err, os.WriteFile(dir+"/private", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	defer outside.Close()
	box, err := backend.Open(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	seen := look(t.Context(), box, request{outside.Addr().String(), []string{dir + "/private"}})
	if seen[KeepsFiles] == "" || seen[KeepsNet] == "" || seen[Proxies] == "" || seen.failure(Listens) != nil {
		t.Errorf("it saw %q", seen)
	}
}

func BenchmarkMake(b *testing.B) {
	backend, dir := newBackend(b)
	for b.Loop() {
		Make(b.Context(), backend, filepath.Join(dir, "trial"))
	}
}
