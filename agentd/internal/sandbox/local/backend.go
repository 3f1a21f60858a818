// Package local runs sandboxes on this machine, and needs no other program.
//
// A sandbox's first process is the importing program, executed again and
// caught before its main. Importing this package is all that takes.
package local

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// Level is how well this machine can confine commands.
type Level string

// The levels. A machine has the best that works on it.
const (
	// Namespaces gives each sandbox its own files, processes and network.
	Namespaces Level = "namespaces"
	// Landlock restricts files. Commands can connect to the sandbox's own servers, and cannot listen.
	Landlock Level = "landlock"
	// Seatbelt is the sandbox of macOS.
	Seatbelt Level = "seatbelt"
	// None opens only unconfined sandboxes.
	None Level = "none"
)

var errClosed = errors.New("the sandbox is closed")

// Options configure a [Backend].
type Options struct {
	// StateDir holds scratch files and locks, and is hidden from sandboxes. Any
	// number of live back ends may share it, in one process or many.
	StateDir string
	// Hide lists host folders that no sandbox sees. A workspace or mount may lie
	// inside one, and is then the only part of it that shows.
	Hide []string
	// Spares is how many sandboxes are kept ready. One always is, at first.
	Spares int
	// Ration bounds the processes of each sandbox, and of all together, so that
	// one that forks without end leaves room for the others and for this process.
	Ration bool
	// SearchAll has root look for the files that only it can read in all the system's folders, and not just
	// where settings are kept. That takes seconds, once, and is needed only without ID-mapped mounts.
	SearchAll bool
}

// Backend implements [sandbox.Backend].
type Backend struct {
	host *host

	// life is held for reading while a sandbox opens.
	life   sync.RWMutex
	closed bool
	mu     sync.Mutex
	open   map[*box]struct{}

	counting     sync.WaitGroup
	stopCounting context.CancelFunc
}

// New succeeds even where nothing can be confined. It returns once the
// processes of every dead back end that used the same StateDir are gone.
func New(opts Options) (*Backend, error) {
	if opts.StateDir == "" {
		return nil, errors.New("the sandbox needs a state folder")
	}
	opts.Hide = append(slices.Clone(opts.Hide), opts.StateDir)
	h, err := newHost(opts, cgroup.Find())
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox in %s: %w", opts.StateDir, err)
	}
	return newBackendOn(h), nil
}

func newBackendOn(h *host) *Backend {
	ctx, cancel := context.WithCancel(context.Background())
	b := &Backend{host: h, open: map[*box]struct{}{}, stopCounting: cancel}
	b.counting.Go(func() { h.keepCount(ctx, b.sandboxes) })
	return b
}

// Level returns the best level at which a command really ran.
func (b *Backend) Level() Level { return b.host.probed().level }

// Advice says why the level is not the best, and how to fix that. It is empty otherwise.
func (b *Backend) Advice() string { return b.host.probed().advice }

// ProfileCommand returns the line for sh that installs an AppArmor profile for this program, if that is the advice.
func (b *Backend) ProfileCommand() string { return b.host.probed().profile }

// Limitable returns the resources that [sandbox.Limits] can bound here. Open refuses a limit on any other.
func (b *Backend) Limitable() []sandbox.Resource { return b.host.cgroups.Resources() }

// Scratch returns the private folders, such as /tmp, of the open sandboxes whose workspaces are in dir.
func (b *Backend) Scratch(dir string) (folders []string) {
	for _, s := range b.within(dir) {
		folders = append(folders, s.scratch...)
	}
	return folders
}

// Kill ends the processes of the open sandboxes whose workspaces are in dir, with no grace. It does nothing on Windows.
func (b *Backend) Kill(dir string) {
	for _, s := range b.within(dir) {
		s.kill()
	}
}

// Pause holds the processes of every open sandbox still until resume is called. It does nothing on Windows.
func (b *Backend) Pause() (resume func()) {
	paused := b.sandboxes()
	for _, s := range paused {
		s.pause()
	}
	return func() {
		for _, s := range paused {
			s.resume()
		}
	}
}

func (b *Backend) sandboxes() []*box {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Keys(b.open))
}

func (b *Backend) within(dir string) []*box {
	dir = resolve(dir)
	return slices.DeleteFunc(b.sandboxes(), func(s *box) bool { return !toolchain.Within(s.spec.Workspace, dir) })
}

// finding is the result of trying each level.
type finding struct {
	level  Level
	advice string
	// profile is the command line that installs an AppArmor profile, if that is the advice.
	profile string
}

// Open implements [sandbox.Backend].
func (b *Backend) Open(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	b.life.RLock()
	defer b.life.RUnlock()
	if b.closed {
		return nil, errClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	level := None
	if !spec.Unconfined {
		if level = b.Level(); level == None {
			return nil, fmt.Errorf("this device has no sandbox: %s", b.Advice())
		}
	}
	s, err := b.host.open(spec, level)
	if err != nil {
		return nil, fmt.Errorf("open the sandbox: %w", err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open[s] = struct{}{}
	// It is forgotten last of all, so that Close waits for one that is closing.
	s.cleanups = slices.Insert(s.cleanups, 0, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.open, s)
	})
	return s, nil
}

// Close closes every sandbox, and removes the scratch files.
func (b *Backend) Close() error {
	b.life.Lock()
	defer b.life.Unlock()
	if b.closed {
		return nil
	}
	b.closed = true
	var closing sync.WaitGroup
	for _, s := range b.sandboxes() {
		closing.Go(func() { _ = s.Close() })
	}
	closing.Wait()
	b.stopCounting()
	b.counting.Wait()
	return b.host.close()
}
