// Package progress tells a person how a long transfer is going, and says nothing of a short one.
//
// A context carries the meter, so that the code which moves the bytes needs to know nothing of who is watching.
package progress

import (
	"context"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

type key struct{}

type meter struct {
	mu sync.Mutex
	// moved counts bytes, of the total that has been announced so far.
	moved, total int64
	// said is git's own account, while it has one.
	said string
}

// Watch has tell say what is being done and how far it has got, at each interval in which
// something is on its way under the returned context. It does so until stop returns.
func Watch(ctx context.Context, what string, every time.Duration, tell func(string)) (_ context.Context, stop func()) {
	m, done := &meter{}, make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for ticks := time.Tick(every); ; {
			select {
			case <-done:
				return
			case <-ticks:
				if state := m.state(); state != "" {
					tell(what + ": " + state)
				}
			}
		}
	})
	return context.WithValue(ctx, key{}, m), func() { close(done); watching.Wait() }
}

func meterOf(ctx context.Context) *meter {
	if m, watched := ctx.Value(key{}).(*meter); watched {
		return m
	}
	return &meter{}
}

func (m *meter) state() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.moved < m.total {
		return humanize.Bytes(uint64(m.moved)) + " of " + humanize.Bytes(uint64(m.total))
	}
	return m.said
}

func (m *meter) add(moved, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.moved, m.total = m.moved+moved, m.total+total
}

// Reader counts what is read of r, which has size bytes. Closing it gives up on the rest, and leaves r open.
func Reader(ctx context.Context, r io.Reader, size int64) io.ReadCloser {
	counted := &reader{Reader: r, meter: meterOf(ctx), left: max(size, 0)}
	counted.meter.add(0, counted.left)
	return counted
}

type reader struct {
	io.Reader
	meter *meter
	// left is under the meter's lock, since an HTTP client closes a body while it is being read.
	left int64
}

func (r *reader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	counted := min(int64(n), r.left)
	r.meter.moved, r.left = r.meter.moved+counted, r.left-counted
	return n, err
}

func (r *reader) Close() error {
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	r.meter.total, r.left = r.meter.total-r.left, 0
	return nil
}

// Git takes the standard error of a git that was given --progress.
func Git(ctx context.Context) io.Writer { return gitLines{meterOf(ctx)} }

type gitLines struct{ *meter }

// Write keeps the last line if it ends in a carriage return, as one does that git means to write over.
func (g gitLines) Write(p []byte) (int, error) {
	text, unfinished := strings.CutSuffix(string(p), "\r")
	g.mu.Lock()
	defer g.mu.Unlock()
	g.said = ""
	if unfinished {
		g.said = strings.TrimSpace(text[strings.LastIndexAny(text, "\r\n")+1:])
	}
	return len(p), nil
}
