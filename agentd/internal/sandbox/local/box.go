package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/layer"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// box implements [sandbox.Sandbox].
type box struct {
	processes
	// spec's host paths are absolute and free of links, and so is the end of each path in ReadOnly.
	spec  sandbox.Spec
	level Level
	// hidden holds absolute paths, free of links.
	hidden []string
	files  *hostfs.FS
	env    []string
	// scratch holds its private folders on the host.
	scratch []string

	sidecars []*box

	closeOnce sync.Once
	cleanups  []func()
}

func newBox(spec sandbox.Spec, level Level, hidden []string) (s *box, err error) {
	if spec.Workspace, err = existing(spec.Workspace); err != nil {
		return nil, fmt.Errorf("workspace: %w", err)
	}
	if info, err := os.Stat(spec.Workspace); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the workspace %s is not a folder", spec.Workspace)
	}
	if level != None && (spec.Workspace == "/" || slices.Contains(hidden, spec.Workspace)) {
		return nil, fmt.Errorf("%s cannot be a workspace: use a project's folder", spec.Workspace)
	}
	if level != Namespaces && len(spec.Root.Layers)+len(spec.Sidecars) > 0 {
		return nil, errors.New("an image needs a sandbox with namespaces")
	}
	spec.Mounts = slices.Clone(spec.Mounts)
	for i, m := range spec.Mounts {
		if !path.IsAbs(m.Target) || path.Clean(m.Target) == "/" {
			return nil, fmt.Errorf("a mount's target must be an absolute path below /, not %q", m.Target)
		}
		spec.Mounts[i].Target = path.Clean(m.Target)
		if spec.Mounts[i].Source, err = existing(m.Source); err != nil {
			return nil, fmt.Errorf("mount %s: %w", m.Target, err)
		}
	}
	if spec.ReadOnly, err = withLinkTargets(spec.Workspace, spec.ReadOnly); err != nil {
		return nil, err
	}
	for _, m := range folders(spec) {
		if level != Namespaces {
			if err := copyLayers(m); err != nil {
				return nil, fmt.Errorf("mount %s: %w", m.Target, err)
			}
		}
	}
	s = &box{spec: spec, level: level, hidden: hidden}
	s.files = hostfs.New(spec.Workspace, spec.ReadOnly, beneath(spec.Workspace, hidden))
	s.onClose(func() { _ = s.files.Close() })
	return s, nil
}

// folders returns the workspace and the mounts.
func folders(spec sandbox.Spec) []sandbox.Mount {
	return append([]sandbox.Mount{{Source: spec.Workspace, Layers: spec.Layers, Target: sandbox.Workspace, Writable: true}}, spec.Mounts...)
}

// copyLayers takes the place of an overlay.
func copyLayers(m sandbox.Mount) error {
	switch {
	case len(m.Layers) == 0:
		return nil
	case m.Spare:
		return layer.Fill(m.Source, m.Layers)
	}
	return layer.Underlay(m.Source, m.Layers)
}

// Path implements [sandbox.Sandbox]. It also takes paths under a target.
func (s *box) Path(target string) string {
	if s.level != Namespaces {
		for _, m := range slices.Backward(s.spec.Mounts) {
			if toolchain.Within(target, m.Target) {
				return filepath.Join(m.Source, strings.TrimPrefix(target, m.Target))
			}
		}
	}
	if (s.level != Namespaces || s.spec.InPlace) && toolchain.Within(target, sandbox.Workspace) {
		return filepath.Join(s.spec.Workspace, strings.TrimPrefix(target, sandbox.Workspace))
	}
	return target
}

// Files implements [sandbox.Sandbox].
func (s *box) Files() sandbox.FS { return s.files }

// Sidecar implements [sandbox.Local].
func (s *box) Sidecar(i int) sandbox.Sandbox { return s.sidecars[i] }

// Close implements [sandbox.Sandbox].
func (s *box) Close() error {
	s.closeOnce.Do(func() {
		for _, side := range s.sidecars {
			side.kill()
			_ = side.Close()
		}
		s.stopAll()
		for _, cleanup := range slices.Backward(s.cleanups) {
			cleanup()
		}
	})
	return nil
}

// onClose has f called when no process is left, and before whatever was added earlier.
func (s *box) onClose(f func()) { s.cleanups = append(s.cleanups, f) }

func (s *box) untilClosed(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() { work(ctx) })
	s.onClose(func() {
		cancel()
		working.Wait()
	})
}

// complete returns cmd with its whole environment and an absolute folder.
func (s *box) complete(cmd sandbox.Command) (sandbox.Command, error) {
	if len(cmd.Argv) == 0 || cmd.Argv[0] == "" {
		return cmd, errors.New("the command is empty")
	}
	workspace := s.Path(sandbox.Workspace)
	if !filepath.IsAbs(cmd.Dir) {
		cmd.Dir = filepath.Join(workspace, cmd.Dir)
	}
	// Programs differ on which of two values they read, so only the last stays.
	pairs := slices.Concat(s.env, []string{"AX_WORKSPACE=" + workspace}, s.spec.Env, cmd.Env)
	index := make(map[string]int, len(pairs))
	cmd.Env = nil
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || strings.ContainsRune(pair, 0) {
			return cmd, fmt.Errorf("the variable %q needs a value without NUL bytes", name)
		}
		if i, seen := index[name]; seen {
			if slices.Contains(toolchain.JavaOptions, name) {
				pair = cmd.Env[i] + " " + value
			}
			cmd.Env[i] = pair
			continue
		}
		index[name] = len(cmd.Env)
		cmd.Env = append(cmd.Env, pair)
	}
	return cmd, nil
}
