package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

type health struct {
	Status string `json:"status"`
}

// WriteHealth answers /healthz for a node that has no leader, and so no API.
func WriteHealth(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(health{"ok"})
}

func (s *server) routeStatus() {
	s.routeNodes()

	handle(s, route{pattern: "GET /healthz", id: "getHealth", summary: "Say that the process is up", right: access.None},
		func(context.Context, *none) (*body[health], error) { return reply(health{"ok"}, nil) })

	handle(s, route{pattern: "GET /readyz", id: "getReadiness", summary: "Say whether the scheduler answers", right: access.None},
		func(ctx context.Context, _ *none) (*body[health], error) {
			_, err := s.Scheduler.Status(ctx)
			return reply(health{"ok"}, err)
		})

	handle(s, route{pattern: "GET /api/status", id: "getStatus", summary: "Describe the gateway and the caller", right: access.Read},
		func(ctx context.Context, _ *none) (*body[proto.Status], error) {
			status, err := s.Scheduler.Status(ctx)
			status.Version, status.URL, status.Pin = proto.Release(), s.URL, string(s.Pin)
			status.StartedAt, status.You, status.Nodes = s.startedAt, actor(ctx), s.Cluster.Nodes(ctx)
			return reply(status, err)
		})
}
