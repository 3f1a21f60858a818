package resources

import (
	"context"
)

// Files of more than largeFile bytes are read one at a time, since each can take a lot of memory.
const largeFile = 256 << 10

// AwaitPlanning waits for the turn to read a file of manifests. The caller calls done once it has let go of the result.
func (s *Store) AwaitPlanning(ctx context.Context, fileBytes int) (done func(), err error) {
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
