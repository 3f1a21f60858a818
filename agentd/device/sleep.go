package device

import (
	"context"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/awake"
)

// awakeCheck is how often the daemon looks at whether the machine must stay awake.
const awakeCheck = 10 * time.Second

// contact is when the gateway last confirmed what the device holds.
type contact struct {
	// at is read by the monotonic clock, which stands still during sleep, and wall by one that does not.
	at, wall time.Time
	// renewed is closed when at changes.
	renewed chan struct{}
}

func (d *daemon) renewContact(at time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	close(d.contact.renewed)
	d.contact = contact{at, at.Round(0), make(chan struct{})}
}

// confirm holds up an agent's next tool call if the machine has slept since the
// last contact, until the gateway has had the chance to say that the task has
// moved on. A device that is merely cut off goes on working.
func (d *daemon) confirm(ctx context.Context) error {
	for {
		d.mu.Lock()
		last := d.contact
		d.mu.Unlock()
		if slept := wallSince(last.wall) - time.Since(last.at); slept < staleAfter {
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

func (d *daemon) stayAwake() {
	if !d.Config.Crew.AllowSleep {
		awake.While(d.work, time.Tick(awakeCheck), d.working, d.log)
	}
}

func (d *daemon) working() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, a := range d.running {
		if a.Working() {
			return true
		}
	}
	return false
}
