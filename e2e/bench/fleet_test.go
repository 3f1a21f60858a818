//go:build linux

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// joinFleet connects n stand-ins for devices, d0 and on, which have a rack label that ten of them share.
// They pair and use the link as real ones do, but live in this process, and report success without running anything.
func joinFleet(b *testing.B, crew *crewtest.Crew, n int) (leave func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var joining errgroup.Group
	var working sync.WaitGroup
	leave = func() { cancel(); working.Wait() }
	b.Cleanup(leave)
	joining.SetLimit(32)
	for i := range n {
		joining.Go(func() error {
			d := &standIn{ctx: ctx, url: crew.Credentials.URL}
			if err := d.join(crew, fmt.Sprint("d", i), proto.Labels{"rack": fmt.Sprint("r", i/10)}); err != nil {
				return err
			}
			working.Go(d.work)
			return nil
		})
	}
	crewtest.Must(b, joining.Wait())
	return leave
}

type standIn struct {
	ctx    context.Context
	url    string
	id     proto.DeviceID
	conn   *nats.Conn
	wake   chan *nats.Msg
	serial proto.Serial
	hello  proto.Hello
	// results wait for the next request.
	results []proto.Report
}

// Dial implements [nats.CustomDialer].
func (d *standIn) Dial(_, _ string) (net.Conn, error) {
	socket, _, err := websocket.Dial(d.ctx, d.url+proto.LinkPath, nil)
	if err != nil {
		return nil, err
	}
	return websocket.NetConn(d.ctx, socket, websocket.MessageBinary), nil
}

func (d *standIn) join(crew *crewtest.Crew, name string, labels proto.Labels) error {
	invitation, err := crew.Client.Invite(d.ctx, proto.InvitationRequest{Labels: labels})
	if err != nil {
		return err
	}
	code, _ := pairing.ParseCode(invitation.Code) // the gateway refuses a bad code or key
	key, _ := pairing.NewKey()
	admission, err := pairing.Redeem(d.ctx, code, proto.Redemption{Name: name, PublicKey: key.Public()})
	if err != nil {
		return err
	}
	d.id, d.wake = admission.Device.ID, make(chan *nats.Msg, 1)
	d.conn, err = nats.Connect("gateway", nats.SetCustomDialer(d), nats.SkipHostLookup(), nats.Nkey(key.Public(), key.Sign), nats.NoReconnect(),
		nats.Timeout(time.Minute), nats.PingInterval(2*proto.Heartbeat), nats.CustomInboxPrefix(proto.Down(d.id)+".reply"),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})) // a second wake is dropped, as it should be
	if err != nil {
		return err
	}
	if _, err := d.conn.ChanSubscribe(proto.WakeSubject(d.id), d.wake); err != nil {
		return err
	}
	d.hello = proto.Hello{Version: proto.Version, Features: proto.Features(), Journal: name, Labels: proto.Labels{"os": "linux"}, Offer: proto.Offer{Slots: 4, Sandbox: "stand-in"}}
	return d.sync(&d.hello)
}

// work ends at the first failure, and the gateway then lists the device as unreachable.
func (d *standIn) work() {
	defer d.conn.Close()
	for {
		if len(d.results) == 0 {
			select {
			case <-d.ctx.Done():
			case <-d.wake:
			case <-time.After(proto.Heartbeat):
			}
		}
		if d.sync(nil) != nil {
			return
		}
	}
}

func (d *standIn) sync(hello *proto.Hello) error {
	d.serial++
	request, _ := json.Marshal(proto.Sync{Serial: d.serial, Daemon: "stand-in", Hello: hello, Reports: d.results, Free: d.hello.Offer.Slots})
	msg, err := d.conn.RequestWithContext(d.ctx, proto.SyncSubject(d.id), request)
	if err != nil {
		return err
	}
	var reply proto.SyncReply
	switch err := json.Unmarshal(msg.Data, &reply); {
	case err != nil:
		return err
	case reply.Error != nil:
		return reply.Error
	case reply.NeedHello:
		d.hello.Holding = nil
		for _, r := range d.results {
			d.hello.Holding = append(d.hello.Holding, r.Attempt)
		}
		return d.sync(&d.hello)
	}
	d.results = nil
	for _, a := range reply.Assignments {
		d.serial++
		d.results = append(d.results, proto.Report{Serial: d.serial, Attempt: a.Attempt, Result: &proto.Result{}})
	}
	return nil
}
