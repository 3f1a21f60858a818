package local

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// Opening is a sandbox that may not be open yet. Its files can be used at once, and the rest waits.
type Opening struct {
	// outline has the files and the spec, and never a process.
	outline *box
	open    func() (sandbox.Sandbox, error)
}

// Start is like [Backend.Open], but returns as soon as it has checked the spec. That must be InPlace, and have no layers.
func (b *Backend) Start(ctx context.Context, spec sandbox.Spec) (*Opening, error) {
	level := Namespaces
	if spec.Unconfined {
		level = None
	}
	outline, err := newBox(spec, level, b.host.hidden)
	if err != nil {
		return nil, fmt.Errorf("open the sandbox: %w", err)
	}
	o := &Opening{outline, sync.OnceValues(func() (sandbox.Sandbox, error) { return b.Open(ctx, spec) })}
	go o.Wait() //nolint:errcheck // Whoever needs the sandbox is told, and Close waits for it.
	return o, nil
}

// Wait returns once the sandbox is open, or with the reason that it cannot be.
func (o *Opening) Wait() error {
	_, err := o.open()
	return err
}

// Files implements [sandbox.Sandbox].
func (o *Opening) Files() sandbox.FS { return o.outline.files }

// Path implements [sandbox.Sandbox].
func (o *Opening) Path(target string) string {
	if target != sandbox.Workspace { // which is in its own place at every level
		if s, err := o.open(); err == nil {
			return s.Path(target)
		}
	}
	return o.outline.Path(target)
}

// Run implements [sandbox.Sandbox].
func (o *Opening) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Exit, error) {
	s, err := o.open()
	if err != nil {
		return sandbox.Exit{}, err
	}
	return s.Run(ctx, cmd)
}

// Dial implements [sandbox.Sandbox].
func (o *Opening) Dial(ctx context.Context, port uint16) (*net.TCPConn, error) {
	s, err := o.open()
	if err != nil {
		return nil, err
	}
	return s.Dial(ctx, port)
}

// Close implements [sandbox.Sandbox].
func (o *Opening) Close() error {
	if s, err := o.open(); err == nil {
		_ = s.Close()
	}
	return o.outline.files.Close()
}
