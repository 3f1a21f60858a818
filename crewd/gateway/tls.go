package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	handshakeTimeout = 10 * time.Second
	// tlsHandshakeRecord is the first byte that a TLS client sends.
	tlsHandshakeRecord = 0x16
)

// tlsListener speaks TLS, and also plain HTTP to clients on loopback, so that
// a browser on the gateway's own machine meets no certificate warning.
type tlsListener struct {
	net.Listener
	config   *tls.Config
	accepted chan accepted
	// open ends when the listener is closed.
	open    context.Context
	shut    context.CancelFunc
	workers sync.WaitGroup
}

type accepted struct {
	conn net.Conn
	err  error
}

func newTLSListener(inner net.Listener, config *tls.Config) *tlsListener {
	l := &tlsListener{
		Listener: inner,
		config:   config,
		accepted: make(chan accepted),
	}
	l.open, l.shut = context.WithCancel(context.Background())
	l.workers.Go(l.acceptAll)
	return l
}

func (l *tlsListener) acceptAll() {
	for {
		conn, err := l.Listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			l.offer(accepted{err: err})
		case conn.RemoteAddr().(*net.TCPAddr).IP.IsLoopback():
			l.workers.Go(func() { l.offer(accepted{conn: l.sniff(conn)}) })
		default:
			l.offer(accepted{conn: tls.Server(conn, l.config)})
		}
	}
}

// sniff waits for the client's first byte to see which protocol it speaks.
func (l *tlsListener) sniff(conn net.Conn) net.Conn {
	defer context.AfterFunc(l.open, func() { _ = conn.Close() })()
	peeked := peekedConn{conn, bufio.NewReaderSize(conn, 16)}
	_ = conn.SetReadDeadline(time.Now().Add(handshakeTimeout))
	first, err := peeked.reader.Peek(1)
	_ = conn.SetReadDeadline(time.Time{})
	if err == nil && first[0] != tlsHandshakeRecord {
		return peeked
	}
	return tls.Server(peeked, l.config)
}

func (l *tlsListener) offer(a accepted) {
	select {
	case l.accepted <- a:
	case <-l.open.Done():
		if a.conn != nil {
			_ = a.conn.Close()
		}
	}
}

func (l *tlsListener) Accept() (net.Conn, error) {
	select {
	case a := <-l.accepted:
		return a.conn, a.err
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *tlsListener) Close() error {
	l.shut()
	defer l.workers.Wait()
	return l.Listener.Close()
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
