package gateway

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/api"
	"github.com/axcrew/axcrew/pairing"
)

const (
	// stallTimeout is how long a request may wait for its client to send a byte, or to take writeStep bytes.
	stallTimeout = time.Minute
	writeStep    = 64 << 10
)

// transfers is the gateway's half of [pairing.Watched]. It says how requests are getting on, and ends those whose clients have stalled.
type transfers struct {
	next    http.Handler
	timeout time.Duration
	byName  sync.Map
}

func (ts *transfers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == pairing.HealthPath {
		// If this node does not have the request, the leader may.
		if t, known := ts.byName.Load(r.Header.Get(pairing.ProgressHeader)); known {
			w.Header().Set(pairing.ProgressHeader, t.(*transfer).progress())
			w.Header().Set("Cache-Control", "no-store")
			api.WriteHealth(w)
			return
		}
	}
	t := &transfer{ResponseWriter: w, conn: http.NewResponseController(w), timeout: ts.timeout}
	if name := r.Header.Get(pairing.TransferHeader); name != "" {
		ts.byName.Store(name, t)
		defer ts.byName.CompareAndDelete(name, t)
	}
	if r.Body != http.NoBody {
		body := &requestBody{ReadCloser: r.Body, transfer: t}
		defer body.ended.Store(true)
		_ = t.conn.SetReadDeadline(t.deadline()) // the server itself reads what a handler leaves
		r = r.WithContext(r.Context())           // a copy, since the server looks at the body that it made
		r.Body = body
	}
	ts.next.ServeHTTP(t, r)
	if r.Header.Get("Upgrade") == "" {
		_ = t.conn.SetWriteDeadline(t.deadline()) // for what is still in the server's buffer
	}
}

// transfer is a request under way, and the writer of its response.
type transfer struct {
	http.ResponseWriter
	conn    *http.ResponseController
	timeout time.Duration
	steps   atomic.Uint64
	// waits counts the reads and writes that are waiting for the client.
	waits atomic.Int32
}

// progress returns a value that stays the same only while the request waits for its client.
func (t *transfer) progress() string {
	if t.waits.Load() == 0 {
		t.steps.Add(1)
	}
	return strconv.FormatUint(t.steps.Load(), 10)
}

func (t *transfer) deadline() time.Time { return time.Now().Add(t.timeout) }

// await starts a wait for the client, and returns the function that ends it.
func (t *transfer) await(setDeadline func(time.Time) error) (done func()) {
	_ = setDeadline(t.deadline()) // which fails only if the connection has
	t.waits.Add(1)
	return func() {
		t.steps.Add(1)
		t.waits.Add(-1)
	}
}

func (t *transfer) Write(p []byte) (written int, err error) {
	for step := range slices.Chunk(p, writeStep) {
		done := t.await(t.conn.SetWriteDeadline)
		n, err := t.ResponseWriter.Write(step)
		done()
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// Flush implements [http.Flusher].
func (t *transfer) Flush() {
	defer t.await(t.conn.SetWriteDeadline)()
	_ = t.conn.Flush() // the next write fails too
}

// Unwrap serves [http.ResponseController].
func (t *transfer) Unwrap() http.ResponseWriter { return t.ResponseWriter }

type requestBody struct {
	io.ReadCloser
	transfer *transfer
	// ended is set once the server reads the connection for its own ends, where a deadline would cancel a request.
	ended atomic.Bool
}

func (b *requestBody) Read(p []byte) (int, error) {
	if b.ended.Load() {
		return b.ReadCloser.Read(p)
	}
	defer b.transfer.await(b.transfer.conn.SetReadDeadline)()
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.ended.Store(true)
	}
	return n, err
}
