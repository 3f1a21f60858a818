// Package tunnel carries many TCP connections over one stream. Each is a CONNECT request
// of HTTP/2, whose flow control keeps a connection that nobody reads from holding up the rest.
package tunnel

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	// maxConnections is how many are open at once. Others wait for their turn.
	maxConnections = 256
	// window is how much of one connection may be on its way.
	window = 256 << 10
	// maxFrame keeps each write within one message of a shell's socket.
	maxFrame = 32 << 10
	// cutTrailer says why the far end has cut a connection short.
	cutTrailer = "Crew-Cut"
)

func settings() (*http.Protocols, *http.HTTP2Config) {
	var only http.Protocols
	only.SetUnencryptedHTTP2(true)
	return &only, &http.HTTP2Config{
		MaxConcurrentStreams: maxConnections, StrictMaxConcurrentRequests: true, MaxReadFrameSize: maxFrame,
		MaxReceiveBufferPerStream: window, MaxReceiveBufferPerConnection: maxConnections * window, SendPingTimeout: 30 * time.Second,
	}
}

// Tunnel is the end that makes connections. It is safe for concurrent use.
type Tunnel struct{ conn *http.ClientConn }

// Open takes over a stream whose other end is given to [Serve].
func Open(ctx context.Context, stream net.Conn) (*Tunnel, error) {
	transport := http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return stream, nil }}
	transport.Protocols, transport.HTTP2 = settings()
	conn, err := transport.NewClientConn(ctx, "http", "task:0")
	if err != nil {
		return nil, err
	}
	return &Tunnel{conn}, nil
}

// Works reports whether the stream is still open.
func (t *Tunnel) Works() bool { return t.conn.Err() == nil }

// Close ends the stream, and every connection.
func (t *Tunnel) Close() error { return t.conn.Close() }

// Carry joins local to a new connection at the far end, and closes it when that ends. It fails only if none could be made, or a [Relay] has cut it.
func (t *Tunnel) Carry(ctx context.Context, local net.Conn) error {
	defer local.Close()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Scheme: "http", Host: "task:0"}, Header: http.Header{}, Body: outgoing{local}, ContentLength: -1}
	response, err := t.conn.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		return errors.New(strings.TrimSpace(string(reason)))
	}
	_, _ = io.Copy(local, response.Body) // Either side may hang up at any time.
	if reason := response.Trailer.Get(cutTrailer); reason != "" {
		if tcp, ok := local.(*net.TCPConn); ok {
			_ = tcp.SetLinger(0) // A reset keeps the reader from taking a part for the whole.
		}
		return errors.New(reason)
	}
	return nil
}

// outgoing is what a connection sends. A request closes its body before all of the response has been read, so that ends only the reading.
type outgoing struct{ net.Conn }

func (o outgoing) Close() error { return o.SetReadDeadline(time.Now()) }

// Relay copies what a far connection sends. If it cuts that short, its error is told to the other end.
type Relay func(to io.Writer, far net.Conn) error

// Serve makes a connection with dial for each that the other end asks for, until the stream closes or ctx ends.
func Serve(ctx context.Context, stream net.Conn, dial func(context.Context) (*net.TCPConn, error), relay Relay) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := http.Server{ //nolint:gosec // The stream has a single client, who has been let in.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if far, err := dial(r.Context()); err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
			} else {
				join(w, r, far, relay)
			}
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				stop()
			}
		},
	}
	server.Protocols, server.HTTP2 = settings()
	_ = server.Serve(&oneStream{ctx: ctx, next: stream, addr: stream.LocalAddr()})
	_ = server.Close()
}

func join(w http.ResponseWriter, r *http.Request, far *net.TCPConn, relay Relay) {
	var sending sync.WaitGroup
	defer sending.Wait()
	defer r.Body.Close()
	defer far.Close()
	defer context.AfterFunc(r.Context(), func() { _ = far.Close() })()
	sending.Go(func() {
		_, _ = io.Copy(far, r.Body)
		_ = far.CloseWrite()
	})
	out := flushing{w}
	if _, err := out.Write(nil); err != nil { // which sends the status
		return
	}
	if err := relay(out, far); err != nil {
		w.Header().Set(http.TrailerPrefix+cutTrailer, err.Error())
	}
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.w).Flush())
}

// oneStream is a listener that yields one connection, and then waits for its context to end.
type oneStream struct {
	ctx  context.Context
	next net.Conn
	addr net.Addr
}

func (l *oneStream) Accept() (conn net.Conn, err error) {
	if conn, l.next = l.next, nil; conn != nil {
		return conn, nil
	}
	<-l.ctx.Done()
	return nil, net.ErrClosed
}

func (l *oneStream) Addr() net.Addr { return l.addr }
func (*oneStream) Close() error     { return nil }
