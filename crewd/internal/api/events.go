package api

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

// maxEventPageBytes ends a page of events early when they are large.
const maxEventPageBytes = 8 << 20

// An event is served as the log has it, without being decoded.
type event []byte

func (e event) MarshalJSON() ([]byte, error) { return e, nil }

// Selection is the parameters that choose events.
type Selection struct {
	After  string      `query:"after" pattern:"^[0-9]{1,19}$" patternDescription:"an event's seq" doc:"Only events with a greater seq."`
	Run    proto.RunID `query:"run"`
	Task   string      `query:"task"`
	Kinds  []string    `query:"kind,explode" doc:"Kinds, or prefixes such as task.*; repeated, or with commas between."`
	Except []string    `query:"except,explode" doc:"Kinds to leave out, written in the same way."`
}

func (s *server) routeEvents() {
	handle(s, route{pattern: "GET /api/events", id: "listEvents", summary: "List events, oldest first", right: access.Read}, s.listEvents)
	handle(s, route{pattern: "GET /api/frames", id: "streamFrames", summary: "Download the events so far, with output as bytes", right: access.Read}, s.streamFrames)
	handle(s, route{
		pattern: "GET /api/ws", id: "subscribe", summary: "Follow events over a WebSocket, one to a text frame",
		right: access.Read, status: http.StatusSwitchingProtocols,
	}, s.subscribe)
}

// filter checks a selection against the log. Without a cursor, it selects a run's events from the first, and others after start.
func (s *server) filter(ctx context.Context, in Selection, start uint64) (feed.Filter, error) {
	filter := feed.Filter{Run: in.Run, Task: in.Task, Kinds: splitKinds(in.Kinds), Except: splitKinds(in.Except)}
	if in.After != "" {
		var err error
		filter.After, err = strconv.ParseUint(in.After, 10, 64)
		if err != nil {
			return filter, badCursor(in.After)
		}
	}
	if in.Run != "" {
		if err := s.Scheduler.CheckRun(ctx, in.Run); err != nil {
			return filter, err
		}
	}
	if in.After == "" && in.Run == "" {
		filter.After = start
	}
	return filter, s.Feed.Check(filter)
}

func splitKinds(lists []string) []string {
	return strings.FieldsFunc(strings.Join(lists, ","), func(r rune) bool { return r == ',' })
}

func (s *server) listEvents(ctx context.Context, in *struct {
	Selection
	Paging
}) (*body[proto.Page[event]], error) {
	if in.Cursor != "" {
		in.After = in.Cursor
	}
	filter, err := s.filter(ctx, in.Selection, s.Feed.Horizon())
	if err != nil {
		return nil, err
	}
	page, size := proto.Page[event]{Items: []event{}}, 0
	var last uint64
	for record, err := range s.Feed.History(ctx, filter) {
		if err != nil {
			return nil, err
		}
		if len(page.Items) == in.Limit || size > maxEventPageBytes {
			page.Next = strconv.FormatUint(last, 10)
			break
		}
		// A copy does not keep the rest of its commit in memory.
		page.Items, size, last = append(page.Items, bytes.Clone(record.JSON())), size+len(record.JSON()), record.Seq
	}
	return reply(page, nil)
}
