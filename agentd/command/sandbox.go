package command

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/egress"
	"github.com/axcrew/axcrew/agentd/internal/kernel"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
)

// protected holds what would run later, outside the sandbox, if a command changed it.
var protected = []string{".git/hooks", ".git/config", filepath.Dir(config.ProjectFile)}

// An ownSandbox has a back end to itself.
type ownSandbox struct {
	sandbox.Sandbox
	backend *local.Backend
}

func (s ownSandbox) Close() error { return s.backend.Close() }

// openSandbox confines commands to the current folder. They reach the public hosts that allow agrees to.
func (p place) openSandbox(ctx context.Context, unconfined bool, out *printer, allow func(context.Context, string) bool) (sandbox.Sandbox, error) {
	backend, err := local.New(local.Options{StateDir: filepath.Join(p.config.Home, "sandbox"), Hide: p.private()})
	if err != nil {
		return nil, err
	}
	spec := sandbox.Spec{Workspace: p.dir, InPlace: true, UserCaches: true, ReadOnly: protected, Unconfined: unconfined}
	if root := kernel.RepositoryRoot(p.dir); root != p.dir {
		spec.Mounts = []sandbox.Mount{{Source: root, Target: root}}
	}
	if !unconfined && backend.Level() != local.Landlock {
		public, _ := egress.ParseRules([]string{"*"})
		spec.Egress = &egress.Proxy{
			Policy:  egress.Policy{Ceiling: public},
			Ask:     func(ctx context.Context, t egress.Target) bool { return allow(ctx, t.String()) },
			Refused: func(r egress.Refusal) { out.notice(fmt.Sprintf("a command was kept from connecting to %s", r.Target)) },
		}
	}
	box, err := backend.Open(ctx, spec)
	if err != nil {
		_ = backend.Close()
		return nil, fmt.Errorf("%w\nTo run commands with all your own rights instead, pass --no-sandbox", err)
	}
	return ownSandbox{box, backend}, nil
}

// private lists the folders that hold the keys and tokens of ax and of a gateway.
func (p place) private() []string {
	dirs := []string{p.config.Home, os.Getenv("AXCREW_HOME")}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, filepath.Join(home, ".axcrew"))
	}
	return dirs
}
