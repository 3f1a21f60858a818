package substrate

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync"
	"sync/atomic"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate/wire"
)

// box implements [sandbox.Remote].
type box struct {
	backend   *Backend
	spec      sandbox.Spec
	processes wire.ProcessServiceClient
	files     wire.FileSystemServiceClient
	// id starts those of its commands, which count up.
	id       string
	commands atomic.Int64

	// stopped ends when no more commands may run. running is held for reading by each that does.
	stopped  context.Context
	stop     context.CancelFunc
	running  sync.RWMutex
	stopOnce sync.Once

	leaveOnce sync.Once
}

func newBox(b *Backend, spec sandbox.Spec) *box {
	ref, guest := b.ref(spec.Name), b.router
	guest.actor = ref.Atespace + "/" + ref.Name
	s := &box{backend: b, spec: spec, processes: wire.NewProcessServiceClient(guest), files: wire.NewFileSystemServiceClient(guest), id: rand.Text()}
	s.stopped, s.stop = context.WithCancel(context.Background())
	return s
}

// Path implements [sandbox.Sandbox].
func (*box) Path(target string) string { return target }

// Files implements [sandbox.Sandbox].
func (s *box) Files() sandbox.FS { return files{s, sandbox.Workspace} }

// Dial implements [sandbox.Sandbox].
func (*box) Dial(context.Context, uint16) (*net.TCPConn, error) {
	return nil, errors.New("a port cannot be forwarded from a task on Agent Substrate")
}

// FilesAt implements [sandbox.Remote].
func (s *box) FilesAt(dir string) (sandbox.FS, error) { return files{s, dir}, nil }

// Stop implements [sandbox.Remote].
func (s *box) Stop() {
	s.stopOnce.Do(func() {
		s.stop()
		s.running.Lock()
		defer s.running.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		defer cancel()
		_ = s.endTree(ctx, s.id) // whatever is left ends with the actor
	})
}

// Close implements [sandbox.Sandbox].
func (s *box) Close() (err error) {
	s.leaveOnce.Do(func() {
		s.Stop()
		err = s.backend.Discard(s.spec.Name)
	})
	return err
}

// Suspend implements [sandbox.Remote]. No call follows it, since the router would wake the actor for one.
func (s *box) Suspend() (err error) {
	s.leaveOnce.Do(func() {
		s.Stop()
		ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
		defer cancel()
		err = s.backend.suspend(ctx, s.backend.ref(s.spec.Name))
	})
	return err
}
