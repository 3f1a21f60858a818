package attempt

import (
	"context"
	"errors"
	"time"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/agentd/internal/device/debugshell"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// debugStay is how long a `debug` task's sandbox outlives its command.
const debugStay = time.Hour

// ErrNoSandbox means that there is nothing to run a shell in.
var ErrNoSandbox = errors.New("the task has no sandbox now. It has one while it runs, and for an hour after, unless it was stopped or its device restarted")

// admitShells says which sandbox shells run in from now on, if the task allows them.
func (a *Attempt) admitShells(box *taskBox) {
	if box == nil || !a.Task.Debug {
		a.shells.Store(nil)
	} else {
		a.shells.Store(new(*box))
	}
}

// Linger keeps a `debug` task's sandbox for a while after [Attempt.Run], unless ctx ends, and then removes it.
func (a *Attempt) Linger(ctx context.Context) {
	sleep.For(ctx, debugStay)
	_ = a.shells.Swap(nil).Close()
	a.cleanUp()
}

// Lingers reports whether [Attempt.Run] has left a sandbox for [Attempt.Linger].
func (a *Attempt) Lingers() bool { return a.shells.Load() != nil }

// Shell runs an operator's command in the task's sandbox, and returns the socket's last message.
func (a *Attempt) Shell(ctx context.Context, shell proto.Shell, socket *websocket.Conn) []byte {
	box := a.shells.Load()
	if box == nil {
		return proto.ShellError.With([]byte(ErrNoSandbox.Error()))
	}
	return debugshell.Serve(ctx, box, a.reporter.Secrets, shell, socket)
}
