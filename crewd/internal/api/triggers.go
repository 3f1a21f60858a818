package api

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

// A token has the gateway call a Trigger's address, so only admins may give one.
func (s *server) routeTriggers(router chi.Router) {
	handle(s, route{pattern: "PUT /api/triggers/{name}/token", id: "connectTrigger", summary: "Give a Trigger its forge's token, and get its webhook", right: access.Administer},
		func(ctx context.Context, in *struct {
			ResourcePath
			Body proto.TriggerLogin
		}) (*body[proto.Webhook], error) {
			return reply(s.Triggers.Connect(ctx, in.ref(proto.KindTrigger), in.Body, actor(ctx)))
		})
	router.Post(proto.HooksPath+"{name}", func(w http.ResponseWriter, r *http.Request) {
		ref := ResourcePath{chi.URLParam(r, "name"), r.URL.Query().Get("atespace")}.ref(proto.KindTrigger)
		if err := s.Triggers.Webhook(ref, r.Header, r.Body); err != nil {
			WriteError(w, s.public(r.Context(), err))
			return
		}
		w.WriteHeader(http.StatusAccepted)
	})
}
