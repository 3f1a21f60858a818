package local

import (
	"context"
	"os"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
)

// essentials are the variables without which Windows programs do not work.
var essentials = []string{
	"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "TMP", "USERPROFILE",
	"APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE",
}

// host needs no state: Windows ends a job when the process that holds it ends.
type host struct {
	hidden  []string
	cgroups *cgroup.Tree
}

func newHost(opts Options, cgroups *cgroup.Tree) (*host, error) {
	return &host{hidden: resolveAll(opts.Hide), cgroups: cgroups}, nil
}

func (*host) probed() finding {
	return finding{None, "Windows has no sandbox. Run this device in WSL 2, or let it take unconfined tasks with crew.allowUnsandboxed."}
}

func (h *host) open(spec sandbox.Spec, level Level) (*box, error) {
	// There are no cgroups, so this refuses any limit.
	if _, err := h.cgroups.Create("", spec.Limits); err != nil {
		return nil, err
	}
	s, err := newBox(spec, level, h.hidden)
	if err != nil {
		return nil, err
	}
	s.env = []string{"HOME=" + os.Getenv("USERPROFILE"), "TMPDIR=" + os.TempDir()}
	for _, name := range essentials {
		if value, ok := os.LookupEnv(name); ok {
			s.env = append(s.env, name+"="+value)
		}
	}
	return s, nil
}

func (*host) close() error { return nil }

func (*host) keepCount(context.Context, func() []*box) {}
