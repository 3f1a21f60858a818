// Package cork gathers small writes. The WebSocket library flushes every
// frame, and a client's every 4 KiB, which would cost a system call each.
package cork

import (
	"bufio"
	"io"
	"sync"
)

// Writer passes writes on at once, unless it is corked. It is safe for concurrent use.
type Writer struct {
	to     io.Writer
	mu     sync.Mutex
	buffer *bufio.Writer
	corked bool
}

// NewWriter returns a writer that gathers up to size bytes while it is corked.
func NewWriter(to io.Writer, size int) *Writer {
	return &Writer{to: to, buffer: bufio.NewWriterSize(to, size)}
}

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.corked {
		return w.buffer.Write(p)
	}
	return w.to.Write(p)
}

// Cork starts gathering.
func (w *Writer) Cork() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.corked = true
}

// Uncork writes what has been gathered, and gathers no more.
func (w *Writer) Uncork() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.corked = false
	return w.buffer.Flush()
}
