// Package crew schedules all of a gateway's runs over its devices.
//
// Like package dag, it is pure. Its methods decide, and pile up [Decisions];
// the caller commits those to the log, and only then acts on them or on
// anything that a method returned. If the commit fails, the Crew is ahead of
// the log and must be thrown away.
package crew

import (
	"cmp"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/internal/heap"
	"github.com/axcrew/axcrew/dag/place"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Crew is the unfinished runs and the paired devices.
type Crew struct {
	// startedAt is the first time that it was told.
	now, startedAt time.Time

	runs      map[proto.RunID]*liveRun
	runTimers *heap.Set[*liveRun]
	pending   map[proto.RequestID]*dag.Run

	devices      []*device // in the order of pairing
	byID         map[proto.DeviceID]*device
	roster       place.Roster[*device]
	deviceTimers *heap.Set[*device]

	queue *place.Queue
	holds map[place.TaskID]*hold
	// reservations has the ready agents that wait for the device with their session.
	reservations reservations
	// lines has the unfinished runs of each concurrency group, and moved the groups in which a turn may be due.
	lines map[line][]*dag.Run
	moved []line
	// unserved has the classes for which devices may have to be woken.
	unserved classSet
	// scarce has the features that any device has lacked. Only those divide tasks into classes.
	scarce []proto.Feature

	decided Decisions
	touched map[*dag.Run]bool
}

type liveRun struct {
	heap.Seat
	*dag.Run
	deadline time.Time
}

// hold is an attempt on a device.
type hold struct {
	attempt  proto.AttemptID
	device   *device
	requests proto.Capacity
	// told is how much of the attempt's order has been sent since the device's last hello.
	told proto.Told
}

// Decisions is what has been decided since the last call of [Crew.Drain].
type Decisions struct {
	Events []events.Event
	// Runs are those that the events are about.
	Runs []*dag.Run
	// Approvals are those that were asked or answered.
	Approvals []proto.Approval
	// Wake lists the devices that should sync at once.
	Wake []proto.DeviceID
}

// New returns a crew without runs or devices. Restore it with [Crew.Apply] and
// [Crew.Adopt], in that order, and then call [Crew.Resume].
func New() *Crew {
	return &Crew{
		runs:         map[proto.RunID]*liveRun{},
		pending:      map[proto.RequestID]*dag.Run{},
		byID:         map[proto.DeviceID]*device{},
		queue:        place.NewQueue(),
		holds:        map[place.TaskID]*hold{},
		unserved:     classSet{has: map[*place.Class]bool{}},
		roster:       place.NewRoster[*device](),
		touched:      map[*dag.Run]bool{},
		reservations: newReservations(),
		lines:        map[line][]*dag.Run{},
		runTimers: heap.New(func(a, b *liveRun) bool {
			return cmp.Or(a.deadline.Compare(b.deadline), cmp.Compare(a.ID(), b.ID())) < 0
		}),
		deviceTimers: heap.New(func(a, b *device) bool {
			return cmp.Or(a.deadline.Compare(b.deadline), cmp.Compare(a.id, b.id)) < 0
		}),
	}
}

// Drain returns the decisions made so far, and forgets the runs that have ended.
func (c *Crew) Drain() Decisions {
	c.giveTurns()
	c.wakeForUnserved()
	decided := c.decided
	for _, r := range decided.Runs {
		if r.Ended() {
			delete(c.runs, r.ID())
		}
	}
	c.decided, c.touched = Decisions{}, map[*dag.Run]bool{}
	return decided
}

// Run returns a run that is unfinished, or ended since the last [Crew.Drain]. Otherwise it returns nil.
func (c *Crew) Run(id proto.RunID) *dag.Run {
	if r := c.runs[id]; r != nil {
		return r.Run
	}
	return nil
}

// Adopt takes charge of a run that was restored from the log.
func (c *Crew) Adopt(r *dag.Run) {
	c.track(r)
	for name := range r.Names() {
		c.trackTask(r, name)
	}
	for _, a := range r.Approvals() {
		if a.Status == proto.ApprovalPending {
			c.pending[a.RequestID] = r
		}
	}
}

// Submit starts a run.
func (c *Crew) Submit(id proto.RunID, planned events.RunPlanned) *dag.Run {
	r, decided := dag.Start(id, planned, c.now)
	c.record(r, decided)
	c.cancelEarlier(r)
	return r
}

// Request makes a decision on a run for a person, or refuses to.
type Request func(r *dag.Run, now time.Time) ([]events.Event, error)

// Decide lets a request act on a run, which may be one that has ended.
func (c *Crew) Decide(r *dag.Run, request Request) error {
	decided, err := request(r, c.now)
	c.record(r, decided)
	return err
}

// record notes a run's decision, and brings the crew's own indexes in line with it.
func (c *Crew) record(r *dag.Run, decided []events.Event) {
	if len(decided) == 0 {
		return
	}
	c.decided.Events = append(c.decided.Events, decided...)
	if !c.touched[r] {
		c.touched[r], c.decided.Runs = true, append(c.decided.Runs, r)
	}
	c.track(r)
	for _, e := range decided {
		switch p := e.Payload.(type) {
		case events.TaskReady, events.TaskStarted, events.TaskRetrying, events.TaskSuspended,
			events.TaskCompleted, events.TaskFailed, events.TaskCancelled:
			if h := c.trackTask(r, e.Task); h != nil && e.Serial == 0 {
				c.order(h) // it was not the device that ended the attempt
			}
		case events.RunRetried:
			c.trackAgain(r, p.Tasks)
		case events.RunRevised:
			c.trackAgain(r, p.Tasks)
		case events.PermissionRequested:
			c.pending[p.RequestID] = r
			c.decided.Approvals = append(c.decided.Approvals, r.Approval(p.RequestID))
		case events.PermissionResolved:
			c.decided.Approvals = append(c.decided.Approvals, r.Approval(p.RequestID))
			delete(c.pending, p.RequestID)
			c.order(c.holds[place.TaskID{Run: e.Run, Name: e.Task}])
		case events.TaskStopping, events.AgentSteered, events.TaskGathered, events.TaskSuspending, events.TaskResuming:
			c.order(c.holds[place.TaskID{Run: e.Run, Name: e.Task}])
		}
	}
}

// trackAgain follows tasks that are pending again. One may have been taken from a silent device.
func (c *Crew) trackAgain(r *dag.Run, names []string) {
	for _, name := range names {
		c.queue.Remove(place.TaskID{Run: r.ID(), Name: name}) // it may be ready again already, with other needs
		c.order(c.trackTask(r, name))
	}
}

func (c *Crew) track(r *dag.Run) {
	c.trackLine(r)
	live := c.runs[r.ID()]
	if live == nil {
		live = &liveRun{Run: r}
		c.runs[r.ID()] = live
	}
	if deadline := r.Deadline(); deadline.IsZero() {
		c.runTimers.Remove(live)
	} else {
		live.deadline = deadline
		c.runTimers.Put(live)
	}
}

// trackTask makes the queue and the holds agree with where a task stands. It
// returns the hold that this released, if any.
func (c *Crew) trackTask(r *dag.Run, name string) (released *hold) {
	id, standing := place.TaskID{Run: r.ID(), Name: name}, r.Standing(name)
	if !standing.Ready {
		c.queue.Remove(id)
		c.reservations.drop(id)
	} else if c.queue.ClassOf(id) == nil {
		needs := place.NeedsOf(standing.Spec, r.Submitter, c.hasCluster)
		needs.Features, needs.Device = standing.Spec.Sets(c.scarce), c.reserve(id, standing)
		c.unserved.add(c.queue.Add(id, needs, standing.Spec.Priority, standing.Position))
	}

	h := c.holds[id]
	switch {
	case h != nil && standing.Holder == "":
		delete(c.holds, id)
		delete(h.device.holds, h.attempt)
		h.device.used = h.device.used.Minus(h.requests)
		return h
	case h == nil && standing.Holder != "":
		h = &hold{attempt: standing.Attempt, device: c.byID[standing.Holder], requests: place.NeedsOf(standing.Spec, r.Submitter, c.hasCluster).Requests}
		c.holds[id], h.device.holds[h.attempt] = h, h
		h.device.used = h.device.used.Plus(h.requests)
	}
	return nil
}

// order sees to it that the device of a hold, if there is one, learns where its attempt stands.
func (c *Crew) order(h *hold) {
	if h != nil {
		h.device.uninformed[h.attempt] = true
		c.wake(h.device)
	}
}
