package attempt

import (
	"context"
	"errors"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// stoppedActor is a cluster with one sandbox, whose daemon stops while its files are being fetched.
type stoppedActor struct {
	sandbox.Remote
	code       int
	stopDaemon func()
}

func (s stoppedActor) Open(context.Context, sandbox.Spec) (sandbox.Sandbox, error) { return s, nil }
func (stoppedActor) Discard(string) error                                          { return nil }
func (stoppedActor) Path(target string) string                                     { return target }
func (stoppedActor) Stop()                                                         {}
func (stoppedActor) Close() error                                                  { return nil }

func (s stoppedActor) Run(context.Context, sandbox.Command) (sandbox.Exit, error) {
	return sandbox.Exit{Code: s.code}, nil
}

func (s stoppedActor) Collect(ctx context.Context) error {
	s.stopDaemon()
	return ctx.Err()
}

// Were it a failure, the next daemon would hand on the files of before the task as its work.
func TestStopWhileFilesAreFetchedIsAnInterruption(t *testing.T) {
	for _, code := range []int{0, 1} {
		ctx, stop := context.WithCancel(t.Context())
		device := &Device{Dir: t.TempDir(), Outbox: &outbox{}, Cluster: stoppedActor{code: code, stopDaemon: stop}, Confirm: func(context.Context) error { return nil }}
		a := New(ctx, device, &proto.Assignment{Task: proto.TaskSpec{Image: "image", Command: []string{"true"}}})
		if err := a.prepare(); err != nil {
			t.Fatal(err)
		}
		if _, err := a.work(ctx, &proto.Result{}); !errors.Is(err, context.Canceled) {
			t.Errorf("after exit code %d: %v", code, err)
		}
	}
}
