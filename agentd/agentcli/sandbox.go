package agentcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
)

// protected lists what would run later, outside the sandbox, if a command changed
// it. Git finds settings by way of its index and other files too, so only with
// the user's leave is it narrowed to the usual places.
func (p place) protected(allowCommits bool) []string {
	if !allowCommits {
		return []string{".git", filepath.Dir(config.ProjectFile)}
	}
	paths := []string{".git/hooks", ".git/config", filepath.Dir(config.ProjectFile)}
	submodules, _ := doublestar.Glob(os.DirFS(p.dir), ".git/modules/{*,*/*,*/*/*}/config", doublestar.WithFilesOnly())
	for _, settings := range submodules {
		paths = append(paths, settings, path.Join(path.Dir(settings), "hooks"))
	}
	return paths
}

// reachable is every public host, and the private ones that a rule of the user's allows by name.
func (p place) reachable() []egress.Rule {
	hosts, _ := egress.ParseRules([]string{"*"})
	for _, r := range p.config.Permissions.Rules {
		if r.Tool == string(permission.Network) && r.Decision == permission.Allow {
			named, _ := egress.ParseRules([]string{r.Match}) // A pattern that names no host adds none.
			hosts = append(hosts, named...)
		}
	}
	return hosts
}

// An ownSandbox has a back end to itself.
type ownSandbox struct {
	*local.Opening
	backend *local.Backend
}

func (s *ownSandbox) Close() error { return errors.Join(s.Opening.Close(), s.backend.Close()) }

func (s *ownSandbox) Wait() error { return withoutSandbox(s.Opening.Wait()) }

func withoutSandbox(err error) error {
	if err != nil {
		return fmt.Errorf("%w\nTo run commands with all your own rights instead, pass --no-sandbox", err)
	}
	return nil
}

// startSandbox confines commands to the current folder. They reach the hosts that allow agrees to.
func (p place) startSandbox(ctx context.Context, w *work, notice func(string), allow func(context.Context, string) bool) (*ownSandbox, error) {
	if !w.noSandbox && p.holdsHome() {
		return nil, fmt.Errorf("an agent in %s could read and change all of your home folder, with its keys and logins\nStart it in a project's folder", p.dir)
	}
	backend, err := local.New(local.Options{StateDir: filepath.Join(p.config.Home, "sandbox"), Hide: p.private()})
	if err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Workspace: p.dir, InPlace: true, UserCaches: true, ReadOnly: p.protected(w.allowCommits), Unconfined: w.noSandbox}
	root := harness.RepositoryRoot(p.dir)
	mayCommit := w.allowCommits && root == p.dir
	spec.HomeFiles, spec.Mounts = p.gitFiles(ctx), gitMounts(ctx, root, mayCommit)
	if !mayCommit && !w.noSandbox {
		divertLFS(&spec, root)
	}
	if root != p.dir {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: root, Target: root})
	}
	spec.Mounts = append(spec.Mounts, harness.SkillMounts(p.config, p.dir)...)
	if !w.noSandbox {
		proxy := &egress.Proxy{
			Policy:  egress.Policy{Ceiling: p.reachable()},
			Ask:     func(ctx context.Context, t egress.Target) bool { return allow(ctx, t.String()) },
			Refused: func(r egress.Refusal) { notice(fmt.Sprintf("a command was kept from connecting to %s", r.Target)) },
		}
		proxy.Lead(&spec, proxy.Policy.Ceiling)
	}
	box, err := backend.Start(ctx, spec)
	if err != nil {
		_ = backend.Close()
		return nil, withoutSandbox(err)
	}
	return &ownSandbox{box, backend}, nil
}

// holdsHome reports whether the current folder is the user's home, or lies above it.
func (p place) holdsHome() bool {
	home, _ := os.UserHomeDir()
	home, _ = filepath.EvalSymlinks(home)
	rest, err := filepath.Rel(p.dir, home)
	return err == nil && filepath.IsLocal(rest)
}

// private lists the folders that hold the keys and tokens of ax and of a gateway.
func (p place) private() []string {
	dirs := []string{p.config.Home, os.Getenv("AXCREW_HOME")}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, filepath.Join(home, ".axcrew"))
	}
	return dirs
}
