package crew

import (
	"cmp"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/internal/heap"
	"github.com/axcrew/axcrew/dag/place"
	"github.com/axcrew/axcrew/proto"
)

// reservedFor is how long an agent waits for the device that has its session. Any other has to rebuild that from the log.
const reservedFor = time.Minute

// A reservation keeps a ready task for one device. It is not in the log, since the choice of device is an input.
type reservation struct {
	heap.Seat
	id     place.TaskID
	device *device
	until  time.Time
}

type reservations struct {
	byTask map[place.TaskID]*reservation
	timers *heap.Set[*reservation]
}

func newReservations() reservations {
	return reservations{map[place.TaskID]*reservation{}, heap.New(func(a, b *reservation) bool {
		return cmp.Or(a.until.Compare(b.until), cmp.Compare(a.id.Run, b.id.Run), cmp.Compare(a.id.Name, b.id.Name)) < 0
	})}
}

func (s reservations) drop(id place.TaskID) {
	if held := s.byTask[id]; held != nil {
		delete(s.byTask, id)
		s.timers.Remove(held)
	}
}

// reserve returns the device that a ready task is kept for, if any. The time that the device has been away or drained already counts.
func (c *Crew) reserve(id place.TaskID, standing dag.Standing) proto.DeviceID {
	c.reservations.drop(id)
	d := c.byID[standing.Prefers]
	if d == nil || d.revoked {
		return ""
	}
	since := standing.ReadyAt
	if !d.online {
		since = dag.Earliest(since, d.lastSeen)
	}
	if d.draining {
		since = dag.Earliest(since, d.drainedAt)
	} else if since.Before(c.startedAt) { // no device is away while there is no gateway
		since = c.startedAt
	}
	held := &reservation{id: id, device: d, until: since.Add(reservedFor)}
	if !held.until.After(c.now) {
		return ""
	}
	c.reservations.byTask[id] = held
	c.reservations.timers.Put(held)
	return d.id
}

// release opens to every device the tasks whose reservations are over.
func (c *Crew) release() {
	var over []*reservation
	for held, ok := c.reservations.timers.Min(); ok && !held.until.After(c.now); held, ok = c.reservations.timers.Min() {
		c.reservations.drop(held.id)
		over = append(over, held)
	}
	for _, held := range over {
		c.queue.Remove(held.id)
		c.trackTask(c.Run(held.id.Run), held.id.Name)
	}
}

// forfeit ends a device's reservations.
func (c *Crew) forfeit(d *device) {
	for _, held := range c.reservations.byTask {
		if held.device == d {
			held.until = c.now
			c.reservations.timers.Put(held)
		}
	}
	c.release()
}
