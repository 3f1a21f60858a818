package api

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// A device has shellTimeout to answer a call for a shell, and is called again after each shellRecall.
const shellTimeout, shellRecall = 10 * time.Second, time.Second

// meeting is where an operator's socket waits for a device's.
type meeting struct {
	device chan *websocket.Conn
	// over is closed when the operator's request ends.
	over chan struct{}
}

func (s *server) routeShells() {
	handle(s, route{
		pattern: "GET /api/runs/{id}/tasks/{task}/ssh", id: "sshTask", summary: "Run a command in a task that has debug, or forward a port, over a WebSocket", right: access.Operate,
	}, s.openShell)
	handle(s, route{
		pattern: "GET " + proto.ShellPath + "{ticket}", id: "serveShell", summary: "Serve the shell that a device was sent a ticket for", right: access.None,
	}, s.serveShell)
}

func (s *server) openShell(ctx context.Context, in *struct {
	TaskPath
	Command []string `query:"arg,explode" doc:"The program and its arguments. The default is a shell."`
	Rows    uint16   `query:"rows" doc:"With cols, asks for a terminal of that size."`
	Cols    uint16   `query:"cols"`
	Port    uint16   `query:"port" doc:"Forwards this port, in place of a command."`
	Upgrade string   `header:"Upgrade" required:"true"`
}) (*huma.StreamResponse, error) {
	var decided []events.Event
	_, err := s.decide(ctx, in.ID, func(r *dag.Run, now time.Time) (_ []events.Event, err error) {
		decided, err = r.Enter(in.Task, events.TaskEntered{By: actor(ctx), Command: in.Command, Port: in.Port}, now)
		return decided, err
	})
	if err != nil {
		return nil, err
	}
	entered := decided[0]
	return &huma.StreamResponse{Body: func(request huma.Context) {
		r, w := humachi.Unwrap(request)
		ticket, m := rand.Text(), meeting{make(chan *websocket.Conn), make(chan struct{})}
		s.meetings.Store(ticket, m)
		defer s.meetings.Delete(ticket)
		defer close(m.over)
		go s.callUntilTaken(entered.Device, proto.ShellCall{
			Shell:   proto.Shell{Command: in.Command, Rows: in.Rows, Cols: in.Cols, Port: in.Port},
			Attempt: proto.AttemptID{Run: in.ID, Task: in.Task, Number: entered.Attempt}, Ticket: ticket,
		})
		select {
		case <-ctx.Done():
		case <-time.After(shellTimeout):
			WriteError(w, proto.Errorf(proto.CodeConflict, "the task's device does not answer").WithHint("See whether it is online: axcrew get device %s", entered.Device))
		case device := <-m.device:
			if operator, err := websocket.Accept(w, r, nil); err == nil {
				s.join(ctx, operator, device)
			}
		}
	}}, nil
}

// callUntilTaken repeats a call while its ticket waits, since a device that is reconnecting misses it. A ticket opens only one shell.
func (s *server) callUntilTaken(device proto.DeviceID, call proto.ShellCall) {
	for waiting := true; waiting; _, waiting = s.meetings.Load(call.Ticket) {
		s.Link.CallShell(device, call)
		time.Sleep(shellRecall)
	}
}

func (s *server) serveShell(_ context.Context, in *struct {
	Ticket string `path:"ticket"`
}) (*huma.StreamResponse, error) {
	found, waiting := s.meetings.LoadAndDelete(in.Ticket)
	if !waiting {
		return nil, proto.Errorf(proto.CodeNotFound, "no shell waits for this ticket")
	}
	return &huma.StreamResponse{Body: func(request huma.Context) {
		r, w := humachi.Unwrap(request)
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return // Accept has answered
		}
		defer socket.CloseNow()
		m := found.(meeting)
		select {
		case m.device <- socket:
			<-m.over
		case <-m.over:
		}
	}}, nil
}

// join passes messages both ways, until either side leaves or the operator's token stops being valid.
func (s *server) join(ctx context.Context, operator, device *websocket.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	var all sync.WaitGroup
	defer all.Wait()
	defer cancel()
	all.Go(func() { s.watch(ctx, operator, callerOf(ctx).token) })
	all.Go(func() {
		pass(ctx, device, operator)
		_ = device.CloseNow()
	})
	pass(ctx, operator, device)
	_ = operator.Close(websocket.StatusNormalClosure, "")
}

func pass(ctx context.Context, to, from *websocket.Conn) {
	from.SetReadLimit(proto.MaxShellMessage)
	for {
		kind, message, err := from.Read(ctx)
		if err != nil || to.Write(ctx, kind, message) != nil {
			return
		}
	}
}
