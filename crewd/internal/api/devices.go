package api

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

type devicePath struct {
	Device string `path:"device" doc:"An ID or a name."`
}

func (s *server) routeDevices() {
	handle(s, route{pattern: "GET /api/devices", id: "listDevices", summary: "List devices in the order of pairing", right: access.Read},
		paged(s.Scheduler.ListDevices))

	handle(s, route{pattern: "POST /api/devices/{device}/revoke", id: "revokeDevice", summary: "Cut a device off for good", right: access.Administer},
		func(ctx context.Context, in *devicePath) (*body[proto.Device], error) {
			return reply(s.Scheduler.Revoke(ctx, in.Device, actor(ctx)))
		})

	handle(s, route{pattern: "POST /api/devices/{device}/drain", id: "drainDevice", summary: "Give a device no more work", right: access.Administer},
		func(ctx context.Context, in *devicePath) (*body[proto.Device], error) {
			return reply(s.Scheduler.SetDraining(ctx, in.Device, true, actor(ctx)))
		})

	handle(s, route{pattern: "POST /api/devices/{device}/undrain", id: "undrainDevice", summary: "Give a drained device work again", right: access.Administer},
		func(ctx context.Context, in *devicePath) (*body[proto.Device], error) {
			return reply(s.Scheduler.SetDraining(ctx, in.Device, false, actor(ctx)))
		})
}
