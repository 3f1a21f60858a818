package api

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

// keepAlive is how often a subscriber is pinged, so that proxies keep a quiet socket open.
const keepAlive = 20 * time.Second

func (s *server) subscribe(ctx context.Context, in *struct {
	Selection
	Frames bool `query:"frames" doc:"Send each task.output as a binary message, written as in /api/frames."`
}) (*huma.StreamResponse, error) {
	filter, err := s.filter(ctx, in.Selection, s.Feed.Head().Seq)
	return &huma.StreamResponse{Body: func(request huma.Context) {
		r, w := humachi.Unwrap(request)
		if r.Header.Get("Upgrade") == "" {
			WriteError(w, proto.Errorf(proto.CodeInvalid, "this route is a WebSocket").WithHint("For plain HTTP, use /api/events."))
			return
		}
		w.Header().Set("Crew-Seq", strconv.FormatUint(filter.After, 10))
		corked := &corkingWriter{ResponseWriter: w}
		socket, err := websocket.Accept(corked, r, &websocket.AcceptOptions{OriginPatterns: []string{s.origin()}})
		if err != nil {
			return // Accept has answered
		}
		defer socket.CloseNow()

		ctx, cancel := context.WithCancel(socket.CloseRead(ctx))
		var watcher sync.WaitGroup
		watcher.Go(func() { s.watch(ctx, socket, callerOf(ctx).token) })
		s.send(ctx, socket, corked.conn, filter, in.Frames)
		cancel()
		watcher.Wait()
	}}, err
}

// send writes events until the socket or ctx ends. A subscriber that does not read just holds its place.
func (s *server) send(ctx context.Context, socket *websocket.Conn, conn *corkedConn, filter feed.Filter, frames bool) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for record, err := range s.Feed.Follow(ctx, filter, func() bool { return conn.Uncork() == nil }) {
		if err != nil {
			if !errors.Is(err, context.Canceled) && proto.CodeOf(err) == "" { // when it reconnects, it is told of a refusal
				s.Logger.Error("cannot serve a subscriber", "error", err)
			}
			return
		}
		conn.Cork()
		kind, message := websocket.MessageBinary, []byte(record.Frame)
		if !frames || !record.Frame.HasOutput() {
			kind, message = websocket.MessageText, record.JSON()
		}
		// Closing the connection ends a write, which is far cheaper than a context for each.
		if socket.Write(context.Background(), kind, message) != nil {
			return
		}
	}
}

// watch keeps a subscription alive, and closes it when its token stops being valid.
func (s *server) watch(ctx context.Context, socket *websocket.Conn, token proto.Token) {
	var expired <-chan time.Time
	if !token.ExpiresAt.IsZero() {
		expired = time.After(time.Until(token.ExpiresAt))
	}
	revoked, pings := s.Access.Revoked(token.ID), time.Tick(keepAlive)
	var pinging sync.WaitGroup
	defer pinging.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-revoked:
			_ = socket.Close(websocket.StatusPolicyViolation, "the token has been revoked")
			return
		case <-expired:
			_ = socket.Close(websocket.StatusPolicyViolation, "the token has expired")
			return
		case <-pings:
			pinging.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, keepAlive)
				defer cancel()
				_ = socket.Ping(ctx) // a dead peer is found by TCP
			})
		}
	}
}
