// Package sleep is [time.Sleep] that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For waits for d, and returns false if ctx ends first.
func For(ctx context.Context, d time.Duration) (completed bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
