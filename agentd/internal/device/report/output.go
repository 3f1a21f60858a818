package report

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto"
)

const (
	// Of an attempt's output, the first headBytes and the last tailBytes are kept.
	headBytes = 32 << 20
	tailBytes = 256 << 10

	chunkBytes = 16 << 10
	// chunkDelay is how long text waits for more, so that a line is not an event for each write.
	chunkDelay = 20 * time.Millisecond
)

// output sends what an attempt prints to the outbox. What there is no room for
// passes through the tail, and a marker stands for what falls off that.
type output struct {
	reporter *Reporter
	end      *Tail

	// mu guards masked, which leads to add, and is nil once the output is closed.
	mu     sync.Mutex
	masked io.WriteCloser

	sent int
	tail [][]byte
	// tailSize and dropped are in bytes.
	tailSize, dropped int
}

// Output returns the writer for what the task prints. It is safe for concurrent use, and must be closed.
// From then on it drops what is written, and end, unless it is nil, has the end of what was before.
func (r *Reporter) Output(end *Tail) io.WriteCloser {
	o := &output{reporter: r, end: end}
	o.masked = r.Secrets.MaskWriter(&chunker{emit: o.add})
	return o
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.masked == nil {
		return len(p), nil
	}
	return o.masked.Write(p)
}

func (o *output) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	err := o.masked.Close()
	o.masked = nil
	o.flushTail()
	return err
}

func (o *output) add(chunk []byte) {
	if o.end != nil {
		_, _ = o.end.Write(chunk)
	}
	o.tail, o.tailSize = append(o.tail, chunk), o.tailSize+len(chunk)
	if o.sent < headBytes && o.reporter.outbox.AwaitRoom() {
		o.flushTail()
	}
	for o.tailSize > tailBytes {
		oldest := len(o.tail[0])
		o.tail, o.tailSize, o.dropped = o.tail[1:], o.tailSize-oldest, o.dropped+oldest
	}
}

func (o *output) flushTail() {
	if o.dropped > 0 {
		o.reporter.Post(proto.Report{Output: fmt.Appendf(nil, "\n[… %d bytes of output left out …]\n", o.dropped)})
	}
	for _, chunk := range o.tail {
		o.reporter.Post(proto.Report{Output: chunk})
	}
	o.sent, o.tail, o.tailSize, o.dropped = o.sent+o.tailSize, nil, 0, 0
}

// chunker gathers writes into chunks of a useful size, and never cuts a character in two.
type chunker struct {
	// emit gets each chunk to keep, one at a time, and none after Close.
	emit func([]byte)

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer
}

func (c *chunker) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = append(c.pending, p...)
	rest := c.pending
	for len(rest) >= chunkBytes {
		rest = c.cut(rest, wholeRunes(rest[:chunkBytes]))
	}
	c.pending = append(c.pending[:0], rest...)
	if c.timer == nil && len(rest) > 0 {
		c.timer = time.AfterFunc(chunkDelay, c.flush)
	}
	return len(p), nil
}

func (c *chunker) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer, c.pending = nil, c.cut(c.pending, wholeRunes(c.pending))
}

func (c *chunker) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
	}
	c.pending = c.cut(c.pending, len(c.pending))
	return nil
}

// cut emits the first n bytes of text, and returns the rest.
func (c *chunker) cut(text []byte, n int) []byte {
	if n > 0 {
		c.emit(slices.Clone(text[:n]))
	}
	return text[n:]
}

// wholeRunes returns the length of text without an unfinished character at its end.
func wholeRunes(text []byte) int {
	for i := len(text) - 1; i >= max(len(text)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(text[i]) {
			if utf8.FullRune(text[i:]) {
				break
			}
			return i
		}
	}
	return len(text)
}
