package api

import (
	"context"
	"net/http"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/notify"
	"github.com/axcrew/axcrew/proto"
)

func (s *server) routeSchedules() {
	handle(s, route{pattern: "POST /api/schedules/{name}/runs", id: "runSchedule", summary: "Start a Schedule's workflow now", right: access.Operate, status: http.StatusCreated},
		func(ctx context.Context, in *ResourcePath) (*body[proto.Firing], error) {
			return reply(s.Resources.RunSchedule(ctx, in.ref(proto.KindSchedule), actor(ctx)))
		})

	pause := func(paused bool) func(context.Context, *ResourcePath) (*body[proto.Resource], error) {
		return func(ctx context.Context, in *ResourcePath) (*body[proto.Resource], error) {
			saved, err := s.Resources.PauseSchedule(ctx, in.ref(proto.KindSchedule), paused, actor(ctx))
			if err != nil {
				return nil, err
			}
			return reply(s.Resources.Describe(ctx, saved))
		}
	}
	handle(s, route{pattern: "POST /api/schedules/{name}/pause", id: "pauseSchedule", summary: "Keep a Schedule from firing", right: access.Operate}, pause(true))
	handle(s, route{pattern: "POST /api/schedules/{name}/resume", id: "resumeSchedule", summary: "Let a Schedule fire again", right: access.Operate}, pause(false))
}

// NotifierPath is the parameter of the routes about one notifier.
type NotifierPath struct {
	Name string `path:"name" pattern:"^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$"`
}

// A notifier has the gateway call any address, so only admins may set one.
func (s *server) routeNotifiers() {
	handle(s, route{pattern: "GET /api/notifiers", id: "listNotifiers", summary: "List the notifiers, without their URLs and secrets", right: access.Administer},
		paged(func(context.Context) ([]proto.Notifier, error) { return s.notifiers(), nil }))

	handle(s, route{pattern: "PUT /api/notifiers/{name}", id: "saveNotifier", summary: "Have approvals and finished runs posted to a URL", right: access.Administer},
		func(ctx context.Context, in *struct {
			NotifierPath
			Body proto.NotifierSpec
		}) (*body[proto.Notifier], error) {
			spec, err := notify.Check(in.Body)
			if err != nil {
				return nil, err
			}
			return reply(s.Resources.SaveNotifier(ctx, in.Name, spec, actor(ctx)))
		})

	handle(s, route{pattern: "DELETE /api/notifiers/{name}", id: "deleteNotifier", summary: "Delete a notifier", right: access.Administer},
		func(ctx context.Context, in *NotifierPath) (*body[proto.Notifier], error) {
			return reply(s.Resources.DeleteNotifier(ctx, in.Name, actor(ctx)))
		})
}

func (s *server) notifiers() []proto.Notifier {
	all, catalog := []proto.Notifier{}, s.Resources.Catalog()
	for _, saved := range catalog.Notifiers() {
		shown, _ := catalog.Notifier(saved.Name)
		all = append(all, shown)
	}
	return all
}
