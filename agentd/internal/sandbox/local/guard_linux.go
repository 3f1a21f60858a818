package local

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// guard keeps paths in a workspace from being changed, created, or moved away.
type guard struct {
	s     *box
	names []string
	// pinned holds the files that have a mount on them, by name. While one is
	// open, the disk cannot give its number to a file that replaces it.
	pinned map[string]*os.File
}

func newGuard(s *box) (*guard, error) {
	g := &guard{s: s, names: slices.Concat(s.spec.ReadOnly, beneath(s.spec.Workspace, s.hidden)), pinned: map[string]*os.File{}}
	if len(g.names) == 0 {
		return g, nil
	}
	users, err := lock(s.spec.Workspace, 0, syscall.LOCK_SH)
	if err != nil {
		return nil, fmt.Errorf("lock the workspace: %w", err)
	}
	s.onClose(func() {
		defer unlock(users)
		g.forget()
		if syscall.Flock(int(users.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			g.removePlaceholders()
		}
	})
	return g, g.addPlaceholders()
}

// install returns the steps that first guard the paths. Hidden ones have been masked already.
func (g *guard) install() []guest.Step {
	if len(g.names) == 0 {
		return nil
	}
	g.s.prepare = g.renew
	steps := slices.DeleteFunc(g.pins(), func(step guest.Step) bool { return step.Kind != guest.Pin })
	return append(steps, guest.Step{Kind: guest.Reserve})
}

// renew guards again what was replaced from outside, as git does with its
// config: the mount goes with the file that it was on.
func (g *guard) renew() error {
	if err := g.addPlaceholders(); err != nil {
		return err
	}
	steps := g.pins()
	if len(steps) == 0 {
		return nil
	}
	_, err := g.s.guest.call(&guest.Message{Op: guest.Setup, Steps: steps})
	if err != nil {
		g.forget()
	}
	return err
}

// pins returns the steps for the files that have no mount on them yet.
func (g *guard) pins() (steps []guest.Step) {
	for _, name := range g.names {
		g.walk(name, func(part string, info fs.FileInfo, last bool) {
			if known, err := g.pinned[part].Stat(); info == nil || err == nil && os.SameFile(known, info) {
				return
			}
			_ = g.pinned[part].Close()
			g.pinned[part], _ = os.OpenFile(g.onHost(part), unix.O_PATH|unix.O_NOFOLLOW, 0)
			step := guest.Step{Kind: guest.Pin, Path: path.Join(g.s.Path(sandbox.Workspace), part)}
			if info.IsDir() && slices.Contains(g.s.hidden, g.onHost(part)) {
				step.Kind, step.Source, step.Flags = guest.Mount, "tmpfs", unix.MS_RDONLY
			} else if last {
				step.Flags = guest.ReadOnly
			}
			steps = append(steps, step)
		})
	}
	return steps
}

func (g *guard) forget() {
	for _, file := range g.pinned {
		_ = file.Close()
	}
	clear(g.pinned)
}

// walk visits each folder on the way to name, and last the first part that is
// name itself, a placeholder, not a folder, or missing, in which case info is nil.
func (g *guard) walk(name string, visit func(part string, info fs.FileInfo, last bool)) {
	part := ""
	for element := range strings.SplitSeq(name, "/") {
		part = path.Join(part, element)
		info, err := os.Lstat(g.onHost(part))
		last := err != nil || part == name || !info.IsDir() || info.Mode() == placeholderMode
		if visit(part, info, last); last {
			return
		}
	}
}

func (g *guard) onHost(name string) string { return filepath.Join(g.s.spec.Workspace, name) }
