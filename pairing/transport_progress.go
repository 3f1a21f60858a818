package pairing

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A client cannot tell a dead connection from a gateway that is thinking, or from bytes that
// are still in some buffer on the way. So it names each request, and asks after one that is silent.
const (
	// TransferHeader names a request.
	TransferHeader = "Crew-Transfer"
	// ProgressHeader, in a request for [HealthPath], names the request that is asked after. In the
	// response it has a value that changes for as long as that one moves, or is being worked on.
	ProgressHeader = "Crew-Progress"
	// HealthPath is answered by any node that runs.
	HealthPath = "/healthz"
)

// ErrStalled means that a request was abandoned because nothing moved. The gateway may have acted on it.
var ErrStalled = errors.New("the connection has stalled")

const (
	// A request is asked after once it has been silent for askAfter ticks, and abandoned at stallAfter.
	askAfter, stallAfter = 2, 10
	// maxStallAfter bounds how patience grows with an upload that stalls again and again.
	maxStallAfter = 16 * stallAfter
	// smallBody is the most that a Go server reads of a request that it has refused.
	smallBody = 256 << 10
)

// Watched is a transport that trusts what [HTTPClient] does, and abandons with [ErrStalled] a request that makes no progress.
// Time spent waiting for the caller does not count, and neither does a WebSocket's once it is open.
type Watched struct {
	// fresh reuses no connection.
	pooled, fresh *transport
	tick          time.Duration
	// patience has the ticks to allow each upload whose last try stalled, by its path. A proxy
	// that takes in a whole body before it passes that on hides the progress on a slow link.
	patience sync.Map
}

// NewWatched returns a transport for the gateway with the pin.
func NewWatched(pin CertificatePin) *Watched {
	return &Watched{
		pooled: &transport{pin: pin, proxy: http.ProxyFromEnvironment},
		fresh:  &transport{pin: pin, proxy: http.ProxyFromEnvironment, once: true},
		tick:   time.Second,
	}
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (w *Watched) CloseIdleConnections() { w.pooled.CloseIdleConnections() }

// RoundTrip implements [http.RoundTripper].
func (w *Watched) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, end := context.WithCancelCause(req.Context())
	// A node that passes a request on keeps its name, so that any node can be asked after it.
	t := &transfer{name: cmp.Or(req.Header.Get(TransferHeader), rand.Text()), end: end}
	req = req.Clone(ctx)
	req.Header.Set(TransferHeader, t.name)
	patience := stallAfter
	upload := req.Body != nil && req.Body != http.NoBody && (req.ContentLength <= 0 || req.ContentLength > smallBody)
	if upload {
		req.Header.Set("Expect", "100-continue") // or a refusal could be lost with the connection
		req.Body = sentBody{req.Body, t}
		if longer, ok := w.patience.LoadAndDelete(req.URL.Path); ok {
			patience = longer.(int)
		}
	}
	go func() {
		if !w.awaitStall(ctx, t, req.URL, patience) {
			return
		}
		if upload {
			w.patience.Store(req.URL.Path, min(2*patience, maxStallAfter))
		}
		w.CloseIdleConnections() // they may be just as dead
		end(ErrStalled)
	}()

	resp, err := w.pooled.RoundTrip(req)
	if err != nil || resp.StatusCode == http.StatusSwitchingProtocols {
		end(nil)
		return resp, err
	}
	t.withCaller.Add(1)
	resp.Body = receivedBody{resp.Body, t}
	return resp, nil
}

// awaitStall returns false if ctx ends first. It counts ticks rather than time, so a process that was suspended starts afresh.
func (w *Watched) awaitStall(ctx context.Context, t *transfer, target *url.URL, patience int) bool {
	ticker := time.NewTicker(w.tick)
	defer ticker.Stop()
	var (
		answer   chan string // nil unless a question is under way
		progress string
	)
	for silent := 0; silent < patience; {
		select {
		case <-ctx.Done():
			return false
		case latest := <-answer:
			answer = nil
			if latest != "" && latest != progress {
				progress, silent = latest, 0
			}
		case <-ticker.C:
			silent++
			if moved := t.moved.Swap(false); moved || t.withCaller.Load() > 0 {
				silent = 0
			}
			if silent >= askAfter && answer == nil {
				answer = make(chan string, 1)
				go func(answer chan<- string) {
					header, _ := askHealth(ctx, w.fresh, rootOf(target), http.Header{ProgressHeader: {t.name}})
					answer <- header.Get(ProgressHeader)
				}(answer)
			}
		}
	}
	return true
}

// rootOf returns the address of the gateway that a request is for, which a proxy may serve under a path.
func rootOf(target *url.URL) string {
	prefix, _, found := strings.Cut(target.EscapedPath(), "/api/")
	if !found {
		prefix = ""
	}
	return target.Scheme + "://" + target.Host + prefix
}

// askHealth returns the header of a node's answer, or an error if it is not up.
func askHealth(ctx context.Context, via http.RoundTripper, node string, header http.Header) (http.Header, error) {
	// The caller's trace must not take this request for its own.
	untraced, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	req, err := http.NewRequestWithContext(untraced, http.MethodGet, node+HealthPath, nil)
	if err != nil {
		return nil, err
	}
	req.Header = header
	resp, err := via.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if err := ErrorFrom(resp); err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, io.LimitReader(resp.Body, maxReplyBytes)) // which keeps the connection
	return resp.Header, err
}

// transfer is a request, from its start until its response has been read.
type transfer struct {
	name  string
	end   context.CancelCauseFunc
	moved atomic.Bool
	// withCaller is above zero while it is the caller that is waited for.
	withCaller atomic.Int32
}

type sentBody struct {
	io.ReadCloser
	*transfer
}

func (b sentBody) Read(p []byte) (int, error) {
	b.withCaller.Add(1)
	defer b.withCaller.Add(-1)
	defer b.moved.Store(true)
	return b.ReadCloser.Read(p)
}

type receivedBody struct {
	io.ReadCloser
	*transfer
}

func (b receivedBody) Read(p []byte) (int, error) {
	b.moved.Store(true)
	b.withCaller.Add(-1)
	defer b.withCaller.Add(1)
	return b.ReadCloser.Read(p)
}

func (b receivedBody) Close() error {
	defer b.end(nil)
	return b.ReadCloser.Close()
}
