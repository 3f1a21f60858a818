package attempt

import (
	"context"
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/proto"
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

// remaining is negative once the time is up.
func (c *countdown) remaining() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses > 0 {
		return c.left
	}
	return c.left - time.Since(c.since)
}

func (a *Attempt) timeout() time.Duration { return a.Task.Timeout.Or(proto.DefaultTimeout) }

// startClock counts down what earlier daemons have left of the timeout.
func (a *Attempt) startClock() {
	timedOut := report.Failf(proto.CauseTimeout, "timed out after %s", proto.Duration(a.timeout()))
	left := a.timeout() - a.record.get().Used
	if left <= 0 {
		a.stop(timedOut)
	}
	a.clock.Store(startCountdown(left, func() {
		// Stopping takes time, and a daemon that dies meanwhile must not leave an agent with any.
		if a.record.get().Phase == working {
			_ = a.record.save(func(r *record) { r.Used = a.timeout() })
		}
		a.stop(timedOut)
	}))
}

func (a *Attempt) saveTime() {
	_ = a.record.save(func(r *record) { r.Used = max(r.Used, a.timeout()-a.clock.Load().remaining()) })
}

// keepSavingTime bounds what a crash gives back of the timeout to a hundredth, or to ten seconds, until ctx ends.
func (a *Attempt) keepSavingTime(ctx context.Context) {
	for tick := time.Tick(min(max(a.timeout()/100, 100*time.Millisecond), 10*time.Second)); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if a.clock.Load().counting() {
			a.saveTime()
		}
	}
}

// Working reports whether the attempt's timeout is counting: it has started, has not ended, and waits for no person.
func (a *Attempt) Working() bool {
	clock := a.clock.Load()
	return clock != nil && clock.counting()
}

func (c *countdown) counting() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pauses == 0
}
