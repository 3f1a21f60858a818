// Package devicelink is the gateway's end of the connection with its devices.
package devicelink

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/coder/websocket"
	"github.com/nats-io/nats.go"

	"github.com/axcrew/axcrew/crewd/internal/broker"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// Server carries NATS over WebSocket, and turns devices' messages into calls.
type Server struct {
	*broker.Broker
	Signer *pairing.Signer
	// Nodes gives [proto.SyncReply.Nodes].
	Nodes func() string
}

// Wake asks a device to sync. If the message is lost, the device's heartbeat makes up for it.
func (s Server) Wake(id proto.DeviceID) { _ = s.Devices.Publish(proto.WakeSubject(id), nil) }

// CallShell asks a device to serve a shell. The message is lost if the device is not connected.
func (s Server) CallShell(id proto.DeviceID, call proto.ShellCall) {
	data, _ := json.Marshal(call)
	_ = s.Devices.Publish(proto.ShellSubject(id), data)
}

// Serve starts passing what devices say to the scheduler, until ctx ends.
func (s Server) Serve(ctx context.Context, to *scheduler.Scheduler) error {
	closings, err := s.OnDisconnect(func(id proto.DeviceID) { to.Disconnected(ctx, id) })
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = closings.Unsubscribe() })
	requests, err := s.Devices.Subscribe(proto.SyncSubject("*"), func(msg *nats.Msg) {
		// NATS has checked the subject against the sender's key, but not the reply subject.
		id := proto.DeviceID(strings.Split(msg.Subject, ".")[1])
		if !strings.HasPrefix(msg.Reply, proto.Down(id)+".") {
			return
		}
		reply := func(reply proto.SyncReply) {
			for _, a := range reply.Assignments {
				s.addPass(a, id)
			}
			reply.Nodes = s.Nodes()
			data, _ := json.Marshal(reply)
			_ = msg.Respond(data) // a device that gets no reply asks again
		}
		sync, err := proto.ParseSync(msg.Data)
		// Of another version's request only the version has to be read, and the scheduler answers that.
		if err != nil && (sync.Hello == nil || sync.Hello.Version == proto.Version) {
			reply(proto.SyncReply{Error: proto.Errorf(proto.CodeInvalid, "the gateway cannot read this device's request: %v", err).
				WithHint("Run the same version of ax and axcrew.")})
			return
		}
		to.Sync(ctx, id, sync, reply)
	})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = requests.Unsubscribe() })
	return s.Devices.Flush()
}

// addPass lets a device reach the objects that an assignment needs.
func (s Server) addPass(a proto.Assignment, device proto.DeviceID) {
	if a.Handover == nil {
		return
	}
	pass := pairing.Pass{Attempt: a.Attempt, Device: device, Submitter: a.Submitter.Token}
	for _, repo := range a.Handover.Repos {
		if repo.Source != nil {
			pass.Lineage = repo.Source.Lineage
		}
	}
	a.Handover.Token, _ = s.Signer.SignPass(pass) // without one, the attempt fails and says so
}

// Sockets joins each WebSocket to the broker, which then challenges the device for its key. They all close when ctx ends.
// The handler returns at once: its deep stack would be a tenth of what a connected device costs.
func (s Server) Sockets(ctx context.Context) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		socket, err := websocket.Accept(w, r, nil)
		if err != nil {
			return // Accept has answered
		}
		inner, err := s.Dial()
		if err != nil {
			_ = socket.CloseNow()
			return
		}
		outer := websocket.NetConn(ctx, socket, websocket.MessageBinary)
		go func() {
			relay(inner, outer)
			_ = inner.Close()
		}()
		go func() {
			relay(outer, inner)
			_ = socket.CloseNow()
		}()
	}
}

// relay copies until either side fails. Unlike [io.Copy], it has a large buffer
// only once it needs one, since most of a large crew's devices say little.
func relay(to io.Writer, from io.Reader) {
	const smallest, largest = 1 << 10, 64 << 10
	for buffer := make([]byte, smallest); ; {
		n, err := from.Read(buffer)
		if n > 0 {
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
		if err != nil {
			return
		}
		if n == len(buffer) && n < largest {
			buffer = make([]byte, 2*n)
		}
	}
}
