package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	handshakeTimeout = 30 * time.Second
	maxEventBytes    = 64 << 20
)

// Subscribe yields history and then live events, each once and in order, and
// resumes from its cursor whenever the connection is lost. It ends when the loop
// does, or with an error: ctx's, a refusal, or an outage past [Client.RetryFor].
func (c *Client) Subscribe(ctx context.Context, filter Filter) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		s := subscription{client: c, filter: filter, yield: yield}
		if err := s.run(ctx); err != nil {
			yield(events.Event{}, err)
		}
	}
}

type subscription struct {
	client *Client
	// filter.After is the cursor.
	filter Filter
	yield  func(events.Event, error) bool
	// heard is set whenever bytes arrive.
	heard atomic.Bool
}

func (s *subscription) run(ctx context.Context) error {
	if s.filter.After == Now && s.filter.Run != "" {
		status, err := s.client.Status(ctx)
		if err != nil {
			return err
		}
		s.filter.After = status.Seq
	}
	for {
		var conn *websocket.Conn
		err := s.client.persist(ctx, true, func(ctx context.Context) (err error) {
			conn, err = s.dial(ctx)
			return err
		})
		if err != nil {
			return err
		}
		if resume, err := s.receive(ctx, conn); !resume {
			return err
		}
		if !sleep.For(ctx, firstPause) {
			return ctx.Err()
		}
	}
}

func (s *subscription) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	c, query := s.client, s.filter.query()
	query.Set("frames", "true")
	conn, resp, err := websocket.Dial(ctx, c.address("/api/ws", query), &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: c.header()})
	if err != nil && resp != nil {
		if refusal := pairing.ErrorFrom(resp); refusal != nil {
			return nil, refusal
		}
		return nil, proto.Errorf(proto.CodeInternal, "the server did not open a WebSocket: %v", err).
			WithHint("A proxy in front of the gateway must pass on the Upgrade header.")
	}
	if err != nil {
		return nil, err
	}
	if s.filter.After == Now {
		if s.filter.After, err = strconv.ParseUint(resp.Header.Get("Crew-Seq"), 10, 64); err != nil {
			conn.CloseNow()
			return nil, proto.Errorf(proto.CodeInternal, "the server did not say where its events start").
				WithHint("A proxy in front of the gateway must pass on the Crew-Seq header.")
		}
	}
	conn.SetReadLimit(maxEventBytes)
	return conn, nil
}

// receive yields what one connection brings, and reports whether another should follow it.
func (s *subscription) receive(ctx context.Context, conn *websocket.Conn) (resume bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	var watchdog sync.WaitGroup
	watchdog.Go(func() {
		s.awaitSilence(ctx, conn)
		conn.CloseNow()
	})
	defer watchdog.Wait()
	defer cancel()

	var frame bytes.Buffer
	for {
		frame.Reset()
		// The watchdog ends a read. A context for each would cost more than the read does.
		_, r, err := conn.Reader(context.Background())
		if err == nil {
			_, err = frame.ReadFrom(noticing{r, &s.heard})
		}
		switch {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case frame.Len() >= maxEventBytes:
			return false, fmt.Errorf("the event after %d is larger than %d bytes", s.filter.After, maxEventBytes)
		case err != nil:
			// If the token was revoked, the next dial is refused in the gateway's own words.
			return true, nil
		}
		e, err := events.Frame(frame.Bytes()).Event()
		if err != nil {
			return false, fmt.Errorf("cannot read the event after %d: %w", s.filter.After, err)
		}
		if s.filter.After = e.Seq; !s.yield(e, nil) {
			return false, nil
		}
	}
}

// awaitSilence returns once ctx is done or the link is dead: nothing has come, not even the answer to a ping.
func (s *subscription) awaitSilence(ctx context.Context, conn *websocket.Conn) {
	for sleep.For(ctx, s.client.pingInterval) {
		if s.heard.Swap(false) {
			continue
		}
		pingCtx, cancel := context.WithTimeout(ctx, s.client.pingInterval)
		err := conn.Ping(pingCtx)
		cancel()
		if err != nil && !s.heard.Load() {
			return
		}
	}
}

// noticing sets a flag on each read, so that a large event on a slow link is not taken for silence.
type noticing struct {
	io.Reader
	heard *atomic.Bool
}

func (n noticing) Read(p []byte) (int, error) {
	defer n.heard.Store(true)
	return n.Reader.Read(p)
}
