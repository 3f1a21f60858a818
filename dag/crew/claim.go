package crew

import (
	"slices"

	"github.com/axcrew/axcrew/dag/place"
	"github.com/axcrew/axcrew/proto"
)

const (
	// replyBudget is the task text after which a reply is full. With one more task
	// of the greatest size, all of it escaped, the reply still fits the link.
	replyBudget = 256 << 10
	// replyTasks fills a reply too, so that a device with many slots starts some tasks while it asks for more.
	replyTasks = 256
)

// assign answers a device's claim: first with what was lost on the way to it, then from the queue.
func (c *Crew) assign(d *device) []proto.Assignment {
	var (
		assignments []proto.Assignment
		size        int
	)
	send := func(id place.TaskID) {
		a := c.Run(id.Run).Assignment(id.Name)
		assignments, size = append(assignments, a), size+a.Size()
		d.free--
		if a.Messages.Waiting > 0 {
			c.order(d.holds[a.Attempt])
		}
	}
	full := func() bool { return size >= replyBudget || len(assignments) == replyTasks }
	for len(d.unsent) > 0 && !full() {
		id := d.unsent[0]
		d.unsent = d.unsent[1:]
		if c.stillWanted(d, id) {
			send(place.TaskID{Run: id.Run, Name: id.Task})
			c.order(d.holds[id])
		}
	}

	shares := map[*place.Class]int{}
	var open []*place.Class
	for _, class := range c.queue.Candidates(d.labels) {
		if d.canTake(class) {
			open, shares[class] = append(open, class), c.share(d, class)
		}
	}
	for len(open) > 0 && !full() {
		id, class := c.queue.Take(open)
		r := c.Run(id.Run)
		c.record(r, r.Bind(id.Name, d.id, d.paired.Name, c.now))
		send(id)
		d.noteCached(c.cached(id))
		shares[class]--
		open = slices.DeleteFunc(open, func(class *place.Class) bool { return shares[class] == 0 || !d.hasRoomFor(class) })
	}
	if full() {
		c.wake(d)
	}
	return assignments
}

// stillWanted reports whether an attempt that never reached its device should
// be sent again. One ends here, without starting, if it was stopped meanwhile or its device was downgraded.
func (c *Crew) stillWanted(d *device, id proto.AttemptID) bool {
	if d.holds[id] == nil {
		return false
	}
	r := c.Run(id.Run)
	result := proto.Result{Cause: r.Order(id, d.id).Stop}
	if lack := d.tooOldFor(r.Standing(id.Task).Spec.Sets(d.lacks)); lack != "" {
		result = proto.Result{Cause: proto.CauseSetup, Reason: d.paired.Name + " " + lack}
	}
	if result.Cause != "" {
		c.record(r, r.Report(d.id, proto.Report{Serial: d.serial, Attempt: id, Result: &result}, c.now))
	}
	return result.Cause == ""
}

func (d *device) canTake(class *place.Class) bool {
	return d.online && !d.draining && (class.Needs.Device == "" || class.Needs.Device == d.id) && d.described.Offer.Paused == "" &&
		d.hasRoomFor(class) && class.Needs.MetBy(d.labels, &d.described.Offer) && d.tooOldFor(class.Needs.Features) == ""
}

func (d *device) hasRoomFor(class *place.Class) bool {
	return d.free > 0 && d.used.Plus(class.Needs.Requests).Within(d.described.Offer.Capacity)
}

// share returns how many tasks of a class a device may take at once. It leaves
// as many for each idle device, so that a fan-out spreads over the crew.
func (c *Crew) share(claimant *device, class *place.Class) int {
	takers := 1
	for _, d := range c.roster.Candidates(class) {
		if takers == class.Len() {
			break
		}
		if d != claimant && len(d.holds) == 0 && d.canTake(class) {
			takers++
		}
	}
	return (class.Len() + takers - 1) / takers
}

// reconsider has devices woken afresh for the tasks that may have been counting on one.
func (c *Crew) reconsider(d *device) {
	for _, class := range c.queue.Candidates(d.labels) {
		c.unserved.add(class)
	}
}

// classSet keeps its members in the order of adding.
type classSet struct {
	list []*place.Class
	has  map[*place.Class]bool
}

func (s *classSet) add(class *place.Class) {
	if !s.has[class] {
		s.has[class], s.list = true, append(s.list, class)
	}
}

// wakeForUnserved wakes an idle device for each waiting task, and then busy
// ones until there are slots enough. Work is bound only when a device claims it.
func (c *Crew) wakeForUnserved() {
	for _, class := range c.unserved.list {
		delete(c.unserved.has, class)
		woken, slots, devices := 0, 0, c.warmestFirst(class)
		for _, d := range devices {
			if woken == class.Len() {
				break
			}
			if len(d.holds) == 0 && d.canTake(class) {
				c.wake(d)
				woken, slots = woken+1, slots+d.free
			}
		}
		for _, d := range devices {
			if slots >= class.Len() {
				break
			}
			if len(d.holds) > 0 && d.canTake(class) {
				c.wake(d)
				slots += d.free
			}
		}
	}
	c.unserved.list = nil
}
