package gatewaylink

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/cork"
)

// Dial implements [nats.CustomDialer].
func (l *Link) Dial(_, _ string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(l.open, dialTimeout)
	defer cancel()
	client, transport := *l.client, &corkingTransport{next: cmp.Or(l.client.Transport, http.DefaultTransport)}
	client.Transport = transport
	socket, _, err := websocket.Dial(ctx, l.gateway.URL+proto.LinkPath, &websocket.DialOptions{HTTPClient: &client})
	if err != nil {
		return nil, err
	}
	return socketConn{websocket.NetConn(l.open, socket, websocket.MessageBinary), socket, transport.writer}, nil
}

// corkingTransport puts a cork on the connection that a request upgrades.
type corkingTransport struct {
	next   http.RoundTripper
	writer *cork.Writer
}

func (t *corkingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if conn, upgraded := resp.Body.(io.Writer); upgraded {
		t.writer = cork.NewWriter(conn, 64<<10)
		resp.Body = struct {
			io.ReadCloser
			io.Writer
		}{resp.Body, t.writer}
	}
	return resp, nil
}

// socketConn is a WebSocket as a stream.
type socketConn struct {
	net.Conn
	socket *websocket.Conn
	under  *cork.Writer
}

// Write gathers the pieces in which a message is masked. The socket's deadline does not cover the last of them, so this has its own.
func (c socketConn) Write(p []byte) (int, error) {
	defer time.AfterFunc(requestTimeout, func() { _ = c.Close() }).Stop()
	c.under.Cork()
	n, err := c.Conn.Write(p)
	return n, cmp.Or(err, c.under.Uncork())
}

// Close leaves out the WebSocket handshake, which would wait for a gateway that may be gone.
func (c socketConn) Close() error { return c.socket.CloseNow() }
