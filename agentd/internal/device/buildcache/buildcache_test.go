//go:build linux

package buildcache

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/proto"
)

// A rig is a device whose tasks get overlays or, if unconfined, copies.
type rig struct {
	*testing.T
	store      *repocache.Cache
	backend    *local.Backend
	unconfined bool
}

func eachWay(t *testing.T, test func(*rig)) {
	backend, err := local.New(local.Options{StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer backend.Close()
	for name, unconfined := range map[string]bool{"confined": false, "unconfined": true} {
		t.Run(name, func(t *testing.T) { test(&rig{t, repocache.New(t.TempDir()), backend, unconfined}) })
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open(dir string) *Cache {
	c, err := Open(r.store, proto.Repo{URL: "x"}, proto.RoleAdmin, dir)
	r.must(err)
	return c
}

// expect runs a script in the cache's folder, in a new sandbox.
func (r *rig) expect(c *Cache, script, want string) {
	r.Helper()
	box, err := r.backend.Open(r.Context(), sandbox.Spec{Workspace: r.TempDir(), Mounts: c.Mounts(), Unconfined: r.unconfined})
	r.must(err)
	defer box.Close()
	var out strings.Builder
	exit, err := box.Run(r.Context(), sandbox.Command{Argv: []string{"sh", "-ec", "cd $XDG_CACHE_HOME; " + script}, Env: c.Env(box, true), Stdout: &out})
	if got := strings.Join(strings.Fields(out.String()), " "); err != nil || exit.Code != 0 || got != want {
		r.Fatalf("%s: got %q (%v, %v), want %q", script, got, exit, err, want)
	}
}

// task is one that succeeds.
func (r *rig) task(script, want string) {
	r.Helper()
	c := r.open(r.TempDir())
	defer c.Close()
	r.expect(c, script, want)
	c.Share()
}

const list = "find . ! -type d | sort"

func TestOnlyProductsOfASharedLayerAreSeenLater(t *testing.T) {
	eachWay(t, func(r *rig) {
		r.task(`mkdir -p go-build cargo/registry/cache cargo/registry/src npm/_logs huggingface; ln -s go-build go-mod; mkfifo go-build/pipe; echo built > go-build/a
touch cargo/registry/src/patched cargo/registry/cache/b cargo/credentials.toml cargo/config.toml npm/_logs/log huggingface/token; chmod 0 go-build/a go-build npm/_logs .`, "")
		failed := r.open(r.TempDir())
		r.expect(failed, "rm -r cargo; touch go-build/c; chmod 600 go-build/a; echo spoilt > go-build/a", "")
		failed.Close()
		r.task(list+"; cat go-build/a", "./cargo/registry/cache/b ./go-build/a built")
	})
}

func TestDeletionsLastThroughMergesWhileAnOlderTaskKeepsItsView(t *testing.T) {
	eachWay(t, func(r *rig) {
		r.task("mkdir -p go-build/d; touch go-build/d/old go-build/gone", "")
		older := r.open(r.TempDir())
		r.task("rm -r go-build/d go-build/gone; mkdir go-build/d; touch go-build/d/new go-build/n", "")
		for i := range mergeAt {
			r.task("wc -l < go-build/n; echo >> go-build/n", fmt.Sprint(i))
		}
		r.task(list, "./go-build/d/new ./go-build/n")
		r.expect(older, list, "./go-build/d/old ./go-build/gone")
		older.Close()
		if left, _ := os.ReadDir(older.entry.Dir); len(left) >= mergeAt {
			r.Errorf("%d layers are left", len(left))
		}
	})
}

func TestTaskKeepsItsOwnLayerAcrossSandboxesAndRestarts(t *testing.T) {
	eachWay(t, func(r *rig) {
		r.task("mkdir go-build; touch go-build/a", "")
		dir := r.TempDir()
		c := r.open(dir)
		r.expect(c, "touch mine; rm go-build/a", "")
		r.expect(c, list, "./mine")
		c.Close()
		c = r.open(dir)
		defer c.Close()
		r.expect(c, list, "./mine")
	})
}

func TestCacheThatIsAlwaysInUseStillGivesWay(t *testing.T) {
	eachWay(t, func(r *rig) {
		r.task("mkdir go-build; touch go-build/a", "")
		long := r.open(r.TempDir())
		defer long.Close()
		r.must(r.store.Shed(func() bool { return false }))
		r.task(list, "")
		r.expect(long, list, "./go-build/a")
	})
}

func TestCacheThatTasksWroteToDirectlyIsDropped(t *testing.T) {
	eachWay(t, func(r *rig) {
		c := r.open(r.TempDir())
		defer c.Close()
		old := filepath.Join(filepath.Dir(c.entry.Dir), c.Project())
		r.must(os.MkdirAll(filepath.Join(old, "cargo"), 0o700))
		r.must(r.store.Sweep(time.Now(), 1<<30))
		if _, err := os.Stat(old); err == nil {
			r.Error("it is still there")
		}
	})
}
