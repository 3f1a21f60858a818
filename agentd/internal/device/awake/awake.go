// Package awake keeps a machine from falling asleep in the middle of its work.
package awake

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// While keeps the machine awake from the second tick in a row at which it is
// working until the first at which it is not, so that short tasks cost nothing.
// It returns when ctx ends.
func While(ctx context.Context, ticks <-chan time.Time, working func() bool, logger *slog.Logger) {
	var (
		holders sync.WaitGroup
		warn    sync.Once
		streak  int
		release = func() {}
	)
	defer holders.Wait()
	defer func() { release() }()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !working() {
			release()
			streak = 0
		} else if streak++; streak == 2 {
			released := make(chan struct{})
			release = sync.OnceFunc(func() { close(released) })
			holders.Go(func() {
				if err := hold(released); err != nil {
					warn.Do(func() { logger.Info("cannot keep this machine awake while it works", "error", err) })
				}
			})
		}
	}
}
