package scheduler

import (
	"context"
	"time"
)

const (
	// Files of more than largeFile bytes are read one at a time, since each can take a lot of memory.
	largeFile = 256 << 10
	// planningRetry is how often a Schedule that is due looks for its turn.
	planningRetry = 100 * time.Millisecond
)

// AwaitPlanning waits for the turn to read a file of manifests. The caller calls done once it has let go of the result.
func (s *Scheduler) AwaitPlanning(ctx context.Context, fileBytes int) (done func(), err error) {
	if fileBytes <= largeFile {
		return func() {}, nil
	}
	select {
	case s.planning <- struct{}{}:
		return func() { <-s.planning }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// tryPlanning is [Scheduler.AwaitPlanning] for the loop, which must not wait.
func (s *Scheduler) tryPlanning(fileBytes int) (done func(), ok bool) {
	if fileBytes <= largeFile {
		return func() {}, true
	}
	select {
	case s.planning <- struct{}{}:
		return func() { <-s.planning }, true
	default:
		return nil, false
	}
}
