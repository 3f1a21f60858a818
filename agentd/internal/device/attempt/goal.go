package attempt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/proto"
)

// goalTimeout bounds the work on one workspace's goal.
const goalTimeout = 10 * time.Minute

// reachGoals has the agent prepare each workspace that has a goal. The session skips those that it has reached before.
func (a *Attempt) reachGoals(ctx context.Context, h *harness.Harness) error {
	for _, w := range a.Task.Workspaces {
		if goal, _ := h.Session.Goal("goal " + w.Name); w.Goal == "" || goal.Status == session.Superseded {
			continue
		}
		text := fmt.Sprintf("Prepare the workspace in %s for a task that comes next. Its goal:\n\n%s", a.workspace.PathIn(a.box, w.Path), w.Goal)
		bounded, cancel := context.WithTimeout(ctx, goalTimeout)
		_, err := h.Run(bounded, session.Prompt{Key: "goal " + w.Name, Text: text})
		cancel()
		if err != nil && errors.Is(bounded.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("it took more than %s", proto.Duration(goalTimeout))
		}
		if err != nil {
			return report.Failf(proto.CauseSetup, "the goal of the workspace %s was not reached: %v", w.Name, err)
		}
	}
	return nil
}
