package tool

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto/acp"
)

const maxLinks = 40

// A Workspace is the files that tools act on.
type Workspace struct {
	sandbox.FS
	// Root is the workspace's path as commands see it.
	Root string
}

// WorkspaceOf returns the workspace of a sandbox.
func WorkspaceOf(box sandbox.Sandbox) Workspace {
	return Workspace{box.Files(), filepath.ToSlash(box.Path(sandbox.Workspace))}
}

// A Path is a place in the workspace, relative to its root.
type Path struct {
	// Given is the name that the model used, and Real is that with links followed.
	Given, Real string
}

// Need returns what it takes to read or write p.
func (p Path) Need(c permission.Capability) permission.Need {
	return permission.Need{Capability: c, Subject: p.Real, Aliases: []string{p.Given}}
}

// Resolve finds where a name leads, so that rules and leases see one name for
// one file. The file need not exist. Confinement does not rest on this, but on the sandbox.
func (w Workspace) Resolve(name string) (Path, error) {
	outside := fmt.Errorf("%s is outside the workspace, %s", name, w.Root)
	given, ok := w.relative(".", name)
	if first, _, _ := strings.Cut(filepath.ToSlash(name), "/"); !ok || first == "~" || first == "$HOME" || first == "${HOME}" {
		return Path{}, outside
	}
	done, rest := ".", given
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, part)
		if info, err := w.Lstat(next); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		target, err := w.ReadLink(next)
		if err != nil {
			return Path{}, err
		}
		if links++; links > maxLinks {
			return Path{}, fmt.Errorf("%s leads through too many links", name)
		}
		if target, ok = w.relative(done, target); !ok {
			return Path{}, outside
		}
		done, rest = ".", path.Join(target, rest)
	}
	return Path{given, done}, nil
}

func (w Workspace) relative(dir, name string) (string, bool) {
	absolute := filepath.IsAbs(name) || path.IsAbs(name)
	name = filepath.ToSlash(name)
	if absolute {
		rest, ok := strings.CutPrefix(path.Clean(name)+"/", strings.TrimSuffix(w.Root, "/")+"/")
		return cmp.Or(strings.TrimSuffix(rest, "/"), "."), ok
	}
	name = path.Join(dir, name)
	return name, fs.ValidPath(name)
}

// Load reads a regular file of at most limit bytes. Opening a pipe or a device could block for ever.
func Load(fsys fs.FS, name string, limit int64) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder", name)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s has %d bytes, over the limit of %d", name, info.Size(), limit)
	}
	return fs.ReadFile(fsys, name)
}

// Reading plans a call that only reads p.
func (p Path) Reading(title string, kind acp.ToolKind, run func(context.Context, Env) (Result, error)) Plan {
	return Plan{
		Title:      title,
		Kind:       kind,
		Subject:    p.Real,
		Needs:      []permission.Need{p.Need(permission.Read)},
		Effects:    Effects{Scope: Listed, Reads: []string{p.Real}},
		Repeatable: true,
		Run:        run,
	}
}
