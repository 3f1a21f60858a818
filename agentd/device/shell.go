package device

import (
	"context"
	"slices"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/proto"
)

// maxLingering bounds the sandboxes that outlive their tasks. The oldest makes room.
const maxLingering = 16

// serveShells answers the gateway's calls for shells, until the attempts must stop.
func (d *daemon) serveShells() {
	for {
		select {
		case <-d.work.Done():
			return
		case call := <-d.link.Shells():
			d.shells.Go(func() { d.serveShell(call) })
		}
	}
}

func (d *daemon) serveShell(call proto.ShellCall) {
	socket, err := d.link.DialShell(d.work, call.Ticket)
	if err != nil {
		d.log.Warn("cannot serve a shell", "attempt", call.Attempt, "error", err)
		return
	}
	defer socket.CloseNow()
	d.mu.Lock()
	a := d.running[call.Attempt]
	d.mu.Unlock()
	last := proto.ShellError.With([]byte(attempt.ErrNoSandbox.Error()))
	if a != nil {
		d.log.Info("serving a shell", "attempt", call.Attempt)
		last = a.Shell(d.work, call.Shell, socket)
	}
	if socket.Write(d.work, websocket.MessageBinary, last) == nil {
		_ = socket.Close(websocket.StatusNormalClosure, "")
	}
}

// linger keeps an attempt's sandbox for shells.
func (d *daemon) linger(a *attempt.Attempt) {
	ctx, evict := context.WithCancel(d.work)
	defer evict()
	d.mu.Lock()
	// They all stay equally long, so those that have left are among the oldest.
	if d.lingering = append(d.lingering, evict); len(d.lingering) > maxLingering {
		d.lingering[0]()
		d.lingering = slices.Delete(d.lingering, 0, 1)
	}
	d.mu.Unlock()
	a.Linger(ctx)
}
