package api

import (
	"context"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/resources"
	"github.com/axcrew/axcrew/proto"
)

// TaskPath is the parameters of the routes about one task.
type TaskPath struct {
	RunPath
	Task string `path:"task"`
}

func (s *server) routeTasks() {
	setSuspended := func(suspended bool) func(context.Context, *TaskPath) (*body[proto.RunSummary], error) {
		return func(ctx context.Context, in *TaskPath) (*body[proto.RunSummary], error) {
			return reply(s.decide(ctx, in.ID, resources.SwitchTask(in.Task, suspended, actor(ctx))))
		}
	}
	handle(s, route{
		pattern: "POST /api/runs/{id}/tasks/{task}/suspend", id: "suspendTask", summary: "Stop a task, keep its workspace and free its slot", right: access.Operate,
	}, setSuspended(true))
	handle(s, route{
		pattern: "POST /api/runs/{id}/tasks/{task}/resume", id: "resumeTask", summary: "Let a suspended task go on", right: access.Operate,
	}, setSuspended(false))
}
