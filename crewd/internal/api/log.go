package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
)

func (s *server) routeLogs() {
	handle(s, route{pattern: "GET /api/runs/{id}/tasks/{task}/log", id: "getLog", summary: "Download what an attempt has printed so far", right: access.Read}, s.logOfAttempt)
}

func (s *server) logOfAttempt(ctx context.Context, in *attemptPath) (*huma.StreamResponse, error) {
	_, number, err := s.findAttempt(ctx, in)
	if err == nil {
		err = s.Scheduler.CheckRun(ctx, in.ID)
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		response.SetHeader("Content-Type", plainText)
		response.SetHeader("X-Content-Type-Options", "nosniff")
		for record, err := range s.Feed.History(ctx, feed.Filter{Run: in.ID, Task: in.Task, Kinds: []string{string(events.TaskOutput{}.Kind())}}) {
			var e events.Event
			if err == nil {
				e, err = record.Frame.Event()
			}
			if output, ok := e.Payload.(events.TaskOutput); ok && e.Attempt == number {
				_, err = response.BodyWriter().Write(output.Bytes())
			}
			if err != nil {
				panic(http.ErrAbortHandler) // or the reader would take a part for the whole
			}
		}
	}}, err
}
