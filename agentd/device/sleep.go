package device

import (
	"context"
	"time"
)

// contact is when the gateway last confirmed what the device holds.
type contact struct {
	at time.Time
	// renewed is closed when at changes.
	renewed chan struct{}
}

func (d *daemon) renewContact(at time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	close(d.contact.renewed)
	d.contact = contact{at, make(chan struct{})}
}

// confirm holds up an agent's next tool call if the machine has slept since the
// last contact, until the gateway has had the chance to say that the task has
// moved on. A device that is merely cut off goes on working.
func (d *daemon) confirm(ctx context.Context) error {
	for {
		d.mu.Lock()
		last := d.contact
		d.mu.Unlock()
		// The monotonic clock stands still during sleep, and the wall clock does not.
		if slept := wallSince(last.at) - time.Since(last.at); slept < staleAfter {
			return context.Cause(ctx)
		}
		select {
		case <-last.renewed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func wallSince(t time.Time) time.Duration { return time.Now().Round(0).Sub(t.Round(0)) }
