package local

import (
	"context"
	"errors"
	"net"
	"os"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
)

// essentials are the variables without which Windows programs do not work.
var essentials = []string{
	"PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "TEMP", "TMP", "USERPROFILE",
	"APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE",
	"PROGRAMW6432", "USERNAME", "HOMEDRIVE", "HOMEPATH", "NUMBER_OF_PROCESSORS", "OS", "PSMODULEPATH",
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
	return finding{level: None, advice: "Windows has no sandbox, so a task here is unconfined: it has all your rights. " +
		"This device takes one only if it says `sandbox: none`, and you set crew.allowUnsandboxed. In WSL 2, ax has the full sandbox."}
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
	if spec.Metadata != nil {
		l, err := new(net.ListenConfig).Listen(context.Background(), "tcp4", "127.0.0.1:0")
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.untilClosed(func(ctx context.Context) { _ = spec.Metadata.Serve(ctx, l) }) // If it fails, connections to it do.
		s.env = append(s.env, "AX_METADATA_URL=http://"+l.Addr().String())
	}
	return s, nil
}

func (*host) close() error { return nil }

func (*host) keepCount(context.Context, func() []*box) {}
