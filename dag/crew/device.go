package crew

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/axcrew/axcrew/dag/internal/heap"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

type device struct {
	heap.Seat
	id        proto.DeviceID
	paired    events.DevicePaired
	pairedAt  time.Time
	described events.DeviceDescribed
	// labels are the described ones, overruled by those fixed at pairing.
	labels            proto.Labels
	draining, revoked bool
	drainedAt         time.Time

	holds map[proto.AttemptID]*hold
	used  proto.Capacity
	// cached has what its latest tasks have needed, oldest first.
	cached []string

	presence
	contact
}

// Apply takes an event about a device, when it is decided and when the log is read back.
func (c *Crew) Apply(e events.Event) {
	d := c.byID[e.Device]
	switch p := e.Payload.(type) {
	case events.DevicePaired:
		d = &device{id: e.Device, paired: p, pairedAt: e.Time, labels: p.Labels, holds: map[proto.AttemptID]*hold{}}
		d.uninformed = map[proto.AttemptID]bool{}
		c.devices, c.byID[d.id] = append(c.devices, d), d
		c.roster.Add(d)
		c.roster.Relabel(d, nil, d.labels)
	case events.DeviceDescribed:
		before := d.labels
		d.described, d.labels = p, proto.Labels{}
		maps.Copy(d.labels, p.Labels)
		maps.Copy(d.labels, d.paired.Labels)
		c.roster.Relabel(d, before, d.labels)
	case events.DeviceDraining:
		d.draining, d.drainedAt = true, e.Time
	case events.DeviceUndrained:
		d.draining = false
	case events.DeviceRevoked:
		d.revoked, d.online = true, false
		c.deviceTimers.Remove(d)
	}
}

func (c *Crew) emit(id proto.DeviceID, p events.Payload) {
	e := events.Event{Time: c.now, Device: id, Payload: p}
	c.Apply(e)
	c.decided.Events = append(c.decided.Events, e)
}

// Pair adds a device. Tasks find a device by its name, so a name that is in use is refused.
func (c *Crew) Pair(id proto.DeviceID, paired events.DevicePaired) (proto.Device, error) {
	for _, d := range c.devices {
		switch {
		case d.paired.PublicKey == paired.PublicKey:
			return proto.Device{}, proto.Errorf(proto.CodeConflict, "this key has been paired before").
				WithHint("Run ax crew unpair, then pair again with the same code.")
		case d.paired.Name == paired.Name && !d.revoked:
			return proto.Device{}, proto.Errorf(proto.CodeConflict, "the crew already has a device named %q", paired.Name).
				WithHint("Pair with the same code and another --name, or first run: axcrew revoke %s", d.id)
		}
	}
	c.emit(id, paired)
	return c.byID[id].view(), nil
}

// FreeName returns name, with a number added if a device has it already.
func (c *Crew) FreeName(name string) string {
	taken := map[string]bool{}
	for _, d := range c.devices {
		taken[d.paired.Name] = !d.revoked
	}
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free
}

// Revoke cuts a device off, and gives up on what it was running.
func (c *Crew) Revoke(ref string, by proto.Actor) (proto.Device, error) {
	d, err := c.find(ref)
	if err != nil {
		return proto.Device{}, err
	}
	if !d.revoked {
		c.emit(d.id, events.DeviceRevoked{By: by})
		c.abandonAll(d, proto.CauseLost, fmt.Sprintf("outcome unknown: %s was revoked by %s", d.paired.Name, by.Name))
		c.forfeit(d)
		c.reconsider(d)
	}
	return d.view(), nil
}

// SetDraining stops or resumes giving a device work.
func (c *Crew) SetDraining(ref string, draining bool, by proto.Actor) (proto.Device, error) {
	d, err := c.find(ref)
	switch {
	case err != nil:
		return proto.Device{}, err
	case draining == d.draining:
	case draining:
		c.emit(d.id, events.DeviceDraining{By: by})
	default:
		c.emit(d.id, events.DeviceUndrained{By: by})
	}
	c.reconsider(d)
	return d.view(), nil
}

// find looks a device up by ID or by name. Of those that have had a name, the newest has it.
func (c *Crew) find(ref string) (*device, error) {
	if d := c.byID[proto.DeviceID(ref)]; d != nil {
		return d, nil
	}
	for _, d := range slices.Backward(c.devices) {
		if d.paired.Name == ref {
			return d, nil
		}
	}
	return nil, proto.Errorf(proto.CodeNotFound, "there is no device %q", ref).WithHint("List them with: axcrew get devices")
}

func (c *Crew) abandonAll(d *device, cause proto.Cause, reason string) {
	for _, id := range inOrder(d.holds) {
		r := c.Run(id.Run)
		c.record(r, r.Abandon(id, d.id, events.TaskStopping{Cause: cause, Reason: reason}, c.now))
	}
}

// inOrder returns a map's attempts in an order that is the same every time.
func inOrder[V any](attempts map[proto.AttemptID]V) []proto.AttemptID {
	return slices.SortedFunc(maps.Keys(attempts), func(a, b proto.AttemptID) int {
		return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Task, b.Task), cmp.Compare(a.Number, b.Number))
	})
}

// hasCluster reports whether any device that may still take work has a Substrate cluster.
func (c *Crew) hasCluster() bool {
	return slices.ContainsFunc(c.devices, func(d *device) bool { return d.described.Offer.Substrate && !d.revoked })
}
