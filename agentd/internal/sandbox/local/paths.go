package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// existing returns the absolute path, free of links, of a file that must exist.
func existing(name string) (string, error) {
	if name == "" {
		return "", fs.ErrNotExist
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return hostfs.EvalSymlinks(name)
}

// resolve is like existing, for a file that may be created later.
func resolve(name string) string {
	name, _ = filepath.Abs(name)
	if found, err := existing(name); err == nil {
		return found
	}
	if filepath.Dir(name) == name {
		return name
	}
	parent := resolve(filepath.Dir(name))
	if _, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(name); err == nil && filepath.IsAbs(target) {
			return resolve(target)
		} else if err == nil {
			return filepath.Join(parent, target)
		}
	}
	return filepath.Join(parent, filepath.Base(name))
}

func resolveAll(names []string) (paths []string) {
	for _, name := range names {
		if name != "" {
			paths = append(paths, resolve(name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// beneath returns those of the sorted paths that lie strictly under dir, and
// under no other of them, as slash-separated names relative to dir.
func beneath(dir string, paths []string) (names []string) {
	var taken []string
	for _, p := range paths {
		if p != dir && toolchain.Within(p, dir) && !toolchain.Within(p, taken...) {
			name, _ := filepath.Rel(dir, p)
			names, taken = append(names, filepath.ToSlash(name)), append(taken, p)
		}
	}
	return names
}

// withLinkTargets cleans names, and adds where in the workspace their links lead.
func withLinkTargets(workspace string, names []string) (all []string, err error) {
	for _, name := range names {
		if filepath.IsAbs(name) {
			name, _ = filepath.Rel(workspace, resolve(name))
		}
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("the read-only path %q is not in the workspace", name)
		}
		all = append(all, path.Clean(filepath.ToSlash(name)))
		all = append(all, beneath(workspace, []string{resolve(filepath.Join(workspace, name))})...)
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
