package app

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/proto"
)

const (
	dialTimeout = 15 * time.Second
	// pollTimeout ends a quiet poll before the web view gives up on it.
	pollTimeout   = 20 * time.Second
	maxEventBytes = 64 << 20
	// maxUnread is how many events wait for the page. Past it, the gateway holds the place.
	maxUnread = 256
)

// streams relays WebSockets, which Wails cannot serve. The page polls each for
// what has arrived, and resumes from its cursor when one ends, as it does in a browser.
type streams struct {
	byID sync.Map
}

type stream struct {
	// events is closed when the socket has ended.
	events chan json.RawMessage
	stop   context.CancelFunc
}

var errStreamEnded = proto.Errorf(proto.CodeGone, "the stream has ended")

// openStream subscribes with the request's query, and returns the path to poll.
func (a *App) openStream(r *http.Request) (any, error) {
	g, err := a.gateways.current()
	if err != nil {
		return nil, err
	}
	dialing, cancel := context.WithTimeout(r.Context(), dialTimeout)
	defer cancel()
	socket, _, err := websocket.Dial(dialing, g.URL+"/api/ws?"+r.URL.RawQuery, &websocket.DialOptions{HTTPClient: g.http, HTTPHeader: g.header()})
	if err != nil {
		return nil, g.unreachable(err)
	}
	socket.SetReadLimit(maxEventBytes)
	ctx, stop := context.WithCancel(context.Background())
	id, s := rand.Text(), &stream{make(chan json.RawMessage, maxUnread), stop}
	a.streams.byID.Store(id, s)
	go s.fill(ctx, socket)
	return "/desktop/streams/" + id, nil
}

func (s *stream) fill(ctx context.Context, socket *websocket.Conn) {
	defer close(s.events)
	defer socket.CloseNow()
	for {
		_, event, err := socket.Read(ctx)
		if err != nil {
			return
		}
		s.events <- event
	}
}

// end closes the socket, and waits for its reader.
func (s *stream) end() {
	s.stop()
	for open := true; open; {
		_, open = <-s.events
	}
}

// next waits for an event, and returns it with those that have arrived behind it.
func (ss *streams) next(r *http.Request) (any, error) {
	found, ok := ss.byID.Load(r.PathValue("id"))
	if !ok {
		return nil, errStreamEnded
	}
	events, batch := found.(*stream).events, []json.RawMessage{}
	timeout := time.After(pollTimeout)
	for more := true; more; more = len(events) > 0 && len(batch) < maxUnread {
		select {
		case event, open := <-events:
			if !open {
				return nil, errStreamEnded
			}
			batch = append(batch, event)
		case <-timeout:
			return batch, nil
		}
	}
	return batch, nil
}

func (ss *streams) close(r *http.Request) (any, error) {
	if found, ok := ss.byID.LoadAndDelete(r.PathValue("id")); ok {
		found.(*stream).end()
	}
	return nil, nil
}

func (ss *streams) closeAll() {
	for id, found := range ss.byID.Range {
		ss.byID.Delete(id)
		found.(*stream).end()
	}
}
