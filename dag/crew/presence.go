package crew

import (
	"cmp"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxSilence is how long a device can go unheard before it is unreachable.
	maxSilence = 3*proto.Heartbeat + time.Second
	// redialTimeout replaces maxSilence once a device's connection has closed.
	redialTimeout = time.Second
	// wakeTimeout is how long work waits for a woken device before others are tried.
	wakeTimeout = 500 * time.Millisecond
	// maxLateness is how far past a deadline the gateway can be before it
	// concludes that it was not running, and so could hear nobody.
	maxLateness = 2 * time.Second
)

// presence is whether a device can be reached. It is not in the log: a gateway that starts has heard from nobody.
type presence struct {
	online   bool
	lastSeen time.Time
	// silentSince is the start of the silence that counts against the device.
	// At unreachableAt, unless that is zero, it has lasted too long.
	silentSince, unreachableAt time.Time
	// answerBy is set from when the device is woken until it syncs or that time comes.
	answerBy time.Time
	// deadline is the device's rank in Crew.deviceTimers.
	deadline time.Time
}

// Deadline returns when [Crew.Tick] must be called at the latest, or the zero time.
func (c *Crew) Deadline() (deadline time.Time) {
	if r, ok := c.runTimers.Min(); ok {
		deadline = r.deadline
	}
	if d, ok := c.deviceTimers.Min(); ok {
		deadline = dag.Earliest(deadline, d.deadline)
	}
	if held, ok := c.reservations.timers.Min(); ok {
		deadline = dag.Earliest(deadline, held.until)
	}
	return deadline
}

// Tick sets the time for the decisions that follow, and acts on the deadlines that have passed.
func (c *Crew) Tick(now time.Time) {
	if deadline := c.Deadline(); !deadline.IsZero() && now.Sub(deadline) > maxLateness && now.Sub(c.now) > maxLateness {
		c.Resume(now)
	}
	c.now, c.startedAt = now, cmp.Or(c.startedAt, now)
	c.release()
	for d, ok := c.deviceTimers.Min(); ok && !d.deadline.After(now); d, ok = c.deviceTimers.Min() {
		if d.deadline.Equal(d.unreachableAt) {
			c.markUnreachable(d)
			continue
		}
		d.answerBy, d.free = time.Time{}, 0
		c.setTimer(d)
		c.reconsider(d)
	}
	for r, ok := c.runTimers.Min(); ok && !r.deadline.After(now); r, ok = c.runTimers.Min() {
		c.record(r.Run, r.Expire(now))
	}
}

// Resume starts every device's silence afresh, because the gateway's own downtime must not count against them.
func (c *Crew) Resume(now time.Time) {
	c.now = now
	for _, d := range c.devices {
		if !d.online && len(d.holds) == 0 {
			continue
		}
		d.silentSince, d.unreachableAt = now, now.Add(maxSilence)
		c.setTimer(d)
		for _, id := range inOrder(d.holds) {
			if r := c.Run(id.Run); r.Stalled(id.Task) {
				// A device needs time to find the gateway again, however short lostAfter is.
				c.record(r, r.Stall(id, d.id, d.unreachableAt, now))
			}
		}
	}
}

// Disconnected notes that a connection of a device has closed. It may already have another.
func (c *Crew) Disconnected(id proto.DeviceID) {
	if d := c.byID[id]; d != nil && d.online {
		d.connected = false
		d.unreachableAt = dag.Earliest(d.unreachableAt, c.now.Add(redialTimeout))
		c.setTimer(d)
		c.wake(d)
	}
}

// Seen restores when a device was last heard from.
func (c *Crew) Seen(id proto.DeviceID, at time.Time) {
	if d := c.byID[id]; d != nil {
		d.lastSeen = at
	}
}

func (c *Crew) markOnline(d *device) {
	d.lastSeen, d.silentSince, d.unreachableAt, d.answerBy = c.now, c.now, c.now.Add(maxSilence), time.Time{}
	c.setTimer(d)
	if d.online {
		return
	}
	d.online = true
	c.emit(d.id, events.DeviceOnline{Name: d.paired.Name})
	for _, id := range inOrder(d.holds) {
		r := c.Run(id.Run)
		c.record(r, r.Reconnect(id, d.id, c.now))
	}
}

func (c *Crew) markUnreachable(d *device) {
	d.online, d.greeted, d.free, d.unreachableAt, d.answerBy = false, false, 0, time.Time{}, time.Time{}
	c.setTimer(d)
	c.emit(d.id, events.DeviceUnreachable{Name: d.paired.Name})
	for _, id := range inOrder(d.holds) {
		if r := c.Run(id.Run); !r.Stalled(id.Task) {
			c.record(r, r.Stall(id, d.id, d.silentSince, c.now))
		}
	}
	c.reconsider(d)
}

// wake asks a device to sync, unless it has been asked already.
func (c *Crew) wake(d *device) {
	if d.online && d.answerBy.IsZero() {
		d.answerBy = c.now.Add(wakeTimeout)
		c.setTimer(d)
		c.decided.Wake = append(c.decided.Wake, d.id)
	}
}

func (c *Crew) setTimer(d *device) {
	deadline := dag.Earliest(d.unreachableAt, d.answerBy)
	if deadline.IsZero() {
		c.deviceTimers.Remove(d)
		return
	}
	d.deadline = deadline
	c.deviceTimers.Put(d)
}
