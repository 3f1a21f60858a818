package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// Only what exists can be mounted on, so a missing path gets a placeholder for
// as long as any sandbox guards the workspace. Placeholders are known by their
// looks, and so are cleared away after a crash too.
const (
	// An empty folder, which git does not list.
	placeholderMode = fs.ModeDir | fs.ModeSticky | 0o700
	// But tools take a folder named .git for a repository. That one is a link to nowhere.
	placeholderTarget = "/proc/held-by-the-ax-sandbox"
)

// guard keeps paths in a workspace from being changed, created, or moved away.
type guard struct {
	s     *box
	names []string
	// pinned holds the files that have a mount on them, by name.
	pinned map[string]fs.FileInfo
}

func newGuard(s *box) (*guard, error) {
	g := &guard{s: s, names: slices.Concat(s.spec.ReadOnly, beneath(s.spec.Workspace, s.hidden)), pinned: map[string]fs.FileInfo{}}
	if len(g.names) == 0 {
		return g, nil
	}
	users, err := lock(s.spec.Workspace, 0, syscall.LOCK_SH)
	if err != nil {
		return nil, fmt.Errorf("lock the workspace: %w", err)
	}
	s.onClose(func() {
		defer unlock(users)
		if syscall.Flock(int(users.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			g.removePlaceholders()
		}
	})
	return g, g.addPlaceholders()
}

// install returns the steps that first guard the paths.
func (g *guard) install() []guest.Step {
	if len(g.names) == 0 {
		return nil
	}
	g.s.prepare = g.renew
	return append(g.pins(), guest.Step{Kind: guest.Reserve})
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
		clear(g.pinned)
	}
	return err
}

// pins returns the steps for the files that are not pinned yet.
func (g *guard) pins() (steps []guest.Step) {
	for _, name := range g.names {
		g.walk(name, func(part string, info fs.FileInfo, last bool) {
			if info == nil || sameFile(g.pinned[part], info, last) {
				return
			}
			g.pinned[part] = info
			step := guest.Step{Kind: guest.Pin, Path: path.Join(g.s.Path(sandbox.Workspace), part)}
			if last {
				step.Flags = guest.ReadOnly
			}
			steps = append(steps, step)
		})
	}
	return steps
}

// sameFile does not trust a file's number alone, which the disk soon uses again.
func sameFile(a, b fs.FileInfo, last bool) bool {
	return a != nil && os.SameFile(a, b) && (!last || a.Sys().(*syscall.Stat_t).Ctim == b.Sys().(*syscall.Stat_t).Ctim)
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

func (g *guard) addPlaceholders() (err error) {
	for _, name := range g.names {
		g.walk(name, func(part string, info fs.FileInfo, _ bool) {
			if info != nil {
				return
			}
			var failure error
			if path.Base(part) == ".git" {
				failure = os.Symlink(placeholderTarget, g.onHost(part))
			} else {
				failure = os.Mkdir(g.onHost(part), placeholderMode)
			}
			if failure != nil && !errors.Is(failure, fs.ErrExist) && !beyondReach(filepath.Dir(g.onHost(part)), failure) {
				err = fmt.Errorf("protect %s: %w", name, failure)
			}
		})
	}
	return err
}

// beyondReach says whether a command, too, would fail to create a file in dir.
func beyondReach(dir string, failure error) bool {
	var stat syscall.Stat_t
	return errors.Is(failure, syscall.EROFS) ||
		errors.Is(failure, fs.ErrPermission) && syscall.Stat(dir, &stat) == nil && int(stat.Uid) != os.Geteuid()
}

func (g *guard) removePlaceholders() {
	for _, name := range g.names {
		g.walk(name, func(part string, info fs.FileInfo, _ bool) {
			if target, _ := os.Readlink(g.onHost(part)); target == placeholderTarget || info != nil && info.Mode() == placeholderMode {
				_ = os.Remove(g.onHost(part)) // A folder stays if the user has put something in it.
			}
		})
	}
}

func (g *guard) onHost(name string) string { return filepath.Join(g.s.spec.Workspace, name) }
