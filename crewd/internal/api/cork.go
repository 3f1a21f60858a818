package api

import (
	"bufio"
	"net"
	"net/http"

	"github.com/axcrew/axcrew/proto/cork"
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
	w.conn = &corkedConn{conn, cork.NewWriter(conn, 16<<10)}
	rw.Writer.Reset(w.conn)
	return w.conn, rw, nil
}

// corkedConn can gather the events of a burst into one write.
type corkedConn struct {
	net.Conn
	*cork.Writer
}

func (c *corkedConn) Write(p []byte) (int, error) { return c.Writer.Write(p) }
