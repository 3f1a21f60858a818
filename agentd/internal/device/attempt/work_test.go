package attempt

import (
	"context"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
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
func (stoppedActor) Suspend() error                                                { return nil }
func (stoppedActor) Close() error                                                  { return nil }

func (s stoppedActor) Run(context.Context, sandbox.Command) (sandbox.Exit, error) {
	return sandbox.Exit{Code: s.code}, nil
}

func (s stoppedActor) Collect(context.Context) error {
	s.stopDaemon()
	return context.Canceled
}

// Were it a success, the files of before the task could pass for its work.
func TestFilesThatWereNotFetchedAreFetchedByTheNextDaemonAndAreNoSuccess(t *testing.T) {
	for _, code := range []int{0, 1} {
		ctx, stop := context.WithCancel(t.Context())
		device := &Device{Device: workspace.Device{Dir: t.TempDir()}, Outbox: discard{}, Cluster: stoppedActor{code: code, stopDaemon: stop}}
		a := New(ctx, device, &proto.Assignment{Task: proto.TaskSpec{Image: "image", Command: []string{"true"}}})
		var e ending
		if err := a.setUp(); err != nil {
			t.Fatal(err)
		}
		if err := a.work(ctx, &e); err == nil || !e.Uncollected {
			t.Errorf("after exit code %d: %v, %+v", code, err, e)
		}
	}
}

type discard struct{}

func (discard) Post(proto.Report) {}
func (discard) Save() error       { return nil }
func (discard) AwaitRoom() bool   { return true }
