package attempt

import (
	"sync"
	"time"
)

// countdown calls a function once enough time has passed. Time does not count
// while it is paused, nor, because Go's timers stand still then, while the machine sleeps.
type countdown struct {
	mu     sync.Mutex
	timer  *time.Timer
	left   time.Duration
	since  time.Time
	pauses int
}

func startCountdown(d time.Duration, expire func()) *countdown {
	return &countdown{timer: time.AfterFunc(d, expire), left: d, since: time.Now()}
}

// stop is a pause that is never resumed.
func (c *countdown) stop() { c.pause() }

// pause stops the count until it, and every other pause, is resumed.
func (c *countdown) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses++; c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.since)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.pauses--; c.pauses == 0 {
			c.since = time.Now()
			c.timer.Reset(c.left)
		}
	}
}

// Working reports whether the attempt's timeout is counting: it has started, has not ended, and waits for no person.
func (a *Attempt) Working() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.clock != nil && a.clock.counting()
}

func (c *countdown) counting() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pauses == 0
}
