package attempt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/kernel"
	"github.com/axcrew/axcrew/agentd/internal/session"
	"github.com/axcrew/axcrew/proto"
)

// goalPatience bounds the work on one workspace's goal.
const goalPatience = 10 * time.Minute

// reachGoals has the agent prepare each workspace that has a goal. The session skips those that it has reached before.
func (a *Attempt) reachGoals(ctx context.Context, k *kernel.Kernel) error {
	for _, w := range a.Task.Workspaces {
		if w.Goal == "" {
			continue
		}
		text := fmt.Sprintf("Prepare the workspace in %s for a task that comes next. Its goal:\n\n%s", a.layout.inBox(a.box, w.Path), w.Goal)
		bounded, cancel := context.WithTimeout(ctx, goalPatience)
		_, err := k.Run(bounded, session.Prompt{Key: "goal " + w.Name, Text: text})
		if cancel(); err != nil && errors.Is(bounded.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("it took more than %s", proto.Duration(goalPatience))
		}
		if err != nil {
			return failf(proto.CauseSetup, "the goal of the workspace %s was not reached: %v", w.Name, err)
		}
	}
	return nil
}
