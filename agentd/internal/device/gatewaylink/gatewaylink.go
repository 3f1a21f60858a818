// Package gatewaylink is a device's connection to its gateway: NATS, through a WebSocket that the device dials.
package gatewaylink

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const (
	dialTimeout    = 10 * time.Second
	requestTimeout = 15 * time.Second
	redialWait     = 250 * time.Millisecond
	maxRedialWait  = time.Second
)

// ErrRefused means that the gateway does not accept the device's key.
var ErrRefused = errors.New("the gateway no longer accepts this device: it has been revoked, or the gateway's data was replaced\n" +
	"Run ax crew unpair, then pair again with a new code")

// Gateway says where a device connects, and as whom.
type Gateway struct {
	URL string                 `json:"url"`
	Pin pairing.CertificatePin `json:"pin,omitempty"`
	// Nodes lists the other addresses of a gateway that has several.
	Nodes  string         `json:"nodes,omitempty"`
	Device proto.DeviceID `json:"device_id"`
}

// Link keeps dialling for as long as it is open.
type Link struct {
	gateway Gateway
	client  *http.Client
	conn    *nats.Conn
	wake    chan struct{}
	shells  chan proto.ShellCall
	// request is the memory of the last one, for the next to use.
	request []byte
	// open ends when the link is closed.
	open  context.Context
	close context.CancelFunc

	mu sync.Mutex
	// trouble is why there is no connection.
	trouble error
	// abort ends the request that is under way.
	abort context.CancelFunc
}

// Open starts connecting. It does not fail because the gateway is away.
func Open(ctx context.Context, client *http.Client, gateway Gateway, key pairing.Key) (*Link, error) {
	l := &Link{gateway: gateway, client: client, wake: make(chan struct{}, 1), abort: func() {}}
	l.shells = make(chan proto.ShellCall)
	l.open, l.close = context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, l.close)() // the first dial can take a while
	connected := func(*nats.Conn) { l.signal() }
	failed := func(_ *nats.Conn, err error) { l.fail(err) }
	var err error
	l.conn, err = nats.Connect("gateway",
		nats.SetCustomDialer(l), nats.SkipHostLookup(), nats.IgnoreDiscoveredServers(), nats.Timeout(dialTimeout),
		nats.Nkey(key.Public(), key.Sign), nats.CustomInboxPrefix(proto.Down(gateway.Device)+".reply"),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.CustomReconnectDelay(func(tries int) time.Duration { return min(time.Duration(tries)*redialWait, maxRedialWait) }),
		nats.ReconnectBufSize(-1), // the outbox does the redelivering
		nats.PingInterval(proto.Heartbeat), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(requestTimeout),
		nats.ConnectHandler(connected), nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(failed), nats.ReconnectErrHandler(failed),
		nats.ErrorHandler(func(conn *nats.Conn, _ *nats.Subscription, err error) { failed(conn, err) }),
	)
	if err == nil {
		_, err = l.conn.Subscribe(proto.WakeSubject(gateway.Device), func(*nats.Msg) { l.signal() })
	}
	if err == nil {
		_, err = l.conn.Subscribe(proto.ShellSubject(gateway.Device), l.takeShell)
	}
	if err != nil {
		l.Close()
		return nil, fmt.Errorf("connect to %s: %w", gateway.URL, err)
	}
	return l, nil
}

func (l *Link) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if errors.Is(err, nats.ErrAuthorization) {
		err = ErrRefused
		l.signal()
	}
	if !errors.Is(l.trouble, ErrRefused) {
		l.trouble = err
	}
	l.abort()
}

func (l *Link) signal() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// Wake gets a signal when the gateway wants a sync, and when the link comes up or is refused.
func (l *Link) Wake() <-chan struct{} { return l.wake }

// Sync makes one request, which must be the only one under way. It fails at
// once if there is no connection. A refusal is a [*proto.Error], or [ErrRefused].
func (l *Link) Sync(ctx context.Context, sync proto.Sync) (proto.SyncReply, error) {
	var reply proto.SyncReply
	data, err := proto.AppendSync(l.request[:0], sync)
	if err != nil {
		return reply, err
	}
	l.request = data
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	l.mu.Lock()
	l.abort = cancel
	l.mu.Unlock()

	msg, err := l.conn.RequestWithContext(ctx, proto.SyncSubject(l.gateway.Device), data)
	if err != nil {
		connected := l.conn.IsConnected()
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.trouble != nil && !connected {
			err = l.trouble
		}
		return reply, err
	}
	if err := json.Unmarshal(msg.Data, &reply); err != nil {
		return reply, fmt.Errorf("read the gateway's reply: %w", err)
	}
	if reply.Error != nil {
		return reply, reply.Error
	}
	return reply, nil
}

// Close hangs up.
func (l *Link) Close() {
	l.close()
	if l.conn != nil {
		l.conn.Close()
	}
	l.client.CloseIdleConnections()
}
