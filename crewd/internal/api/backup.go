package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/axcrew/axcrew/crewd/internal/access"
)

func (s *server) routeBackup() {
	handle(s, route{pattern: "GET /api/backup", id: "getBackup", summary: "Download all of the gateway's data, its keys included", right: access.Administer},
		func(ctx context.Context, _ *none) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(response huma.Context) {
				response.SetHeader("Content-Type", "application/gzip")
				// A backup that breaks off lacks its end, which is how its reader knows.
				if err := s.Backup(ctx, response.BodyWriter()); err != nil && ctx.Err() == nil {
					s.Logger.Error("backup failed", "error", err)
				}
			}}, nil
		})
}
