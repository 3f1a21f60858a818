package api

import (
	"bufio"
	"net"
	"net/http"
	"sync"
)

// corkingWriter hands the WebSocket library a [corkedConn].
type corkingWriter struct {
	http.ResponseWriter
	conn *corkedConn
}

func (w *corkingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, rw, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	w.conn = &corkedConn{Conn: conn, buffer: bufio.NewWriterSize(conn, 16<<10)}
	rw.Writer.Reset(w.conn)
	return w.conn, rw, nil
}

// corkedConn can gather writes. The WebSocket library flushes every frame,
// which would cost a system call for each event of a burst.
type corkedConn struct {
	net.Conn
	mu     sync.Mutex
	buffer *bufio.Writer
	corked bool
}

func (c *corkedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.corked {
		return c.buffer.Write(p)
	}
	return c.Conn.Write(p)
}

func (c *corkedConn) cork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.corked = true
}

func (c *corkedConn) uncork() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.corked = false
	return c.buffer.Flush()
}
