package api

import (
	"context"
	"slices"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/proto"
)

// ApprovalPath is the parameter of the routes about one approval.
type ApprovalPath struct {
	ID proto.RequestID `path:"request_id"`
}

func (s *server) routeApprovals() {
	s.routeReviews()

	handle(s, route{pattern: "GET /api/permissions", id: "listApprovals", summary: "List pending approvals, oldest first, or others, newest first", right: access.Read},
		func(ctx context.Context, in *struct {
			Paging
			Status string      `query:"status" enum:"pending,decided,all" default:"pending" doc:"Those that are decided are in the order of their ending."`
			Run    proto.RunID `query:"run"`
			Task   string      `query:"task"`
		}) (*body[proto.Page[proto.Approval]], error) {
			switch in.Status {
			case "all":
				return reply(s.Index.Approvals(readmodel.Asker{Run: in.Run, Task: in.Task}, in.forIndex()))
			case "decided":
				return reply(s.Index.Decisions(readmodel.Asker{Run: in.Run, Task: in.Task}, in.forIndex()))
			}
			pending, err := s.Scheduler.PendingApprovals(ctx)
			if err != nil {
				return nil, err
			}
			return pageOf(slices.DeleteFunc(pending, func(a proto.Approval) bool {
				return in.Run != "" && a.RunID != in.Run || in.Task != "" && a.TaskID != in.Task
			}), in.Paging)
		})

	handle(s, route{pattern: "GET /api/permissions/{request_id}", id: "getApproval", summary: "Describe an approval", right: access.Read},
		func(_ context.Context, in *ApprovalPath) (*body[proto.Approval], error) {
			return reply(s.Index.Approval(in.ID))
		})

	handle(s, route{pattern: "POST /api/permissions/{request_id}/resolve", id: "resolveApproval", summary: "Answer an approval; a second answer gets 409", right: access.Approve},
		func(ctx context.Context, in *struct {
			ApprovalPath
			Body proto.Answer
		}) (*body[proto.Approval], error) {
			return reply(s.Scheduler.Resolve(ctx, in.ID, in.Body, actor(ctx)))
		})
}
