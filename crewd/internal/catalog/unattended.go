package catalog

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Schedule returns where a Schedule stands.
func (c *Catalog) Schedule(ref proto.Ref) events.ScheduleMoved { return c.schedules[ref] }

// Author returns who last applied or resumed a Schedule or a Trigger.
func (c *Catalog) Author(ref proto.Ref) proto.Actor { return c.authors[ref] }

// Unpaused yields the state of each Schedule that is not paused, in no order.
func (c *Catalog) Unpaused() iter.Seq[events.ScheduleMoved] {
	return func(yield func(events.ScheduleMoved) bool) {
		for ref, state := range c.schedules {
			if _, exists := c.entries[ref]; exists && !state.Paused && !yield(state) {
				return
			}
		}
	}
}

// NextDue returns the earliest time that any Schedule waits for, or zero.
func (c *Catalog) NextDue() (earliest time.Time) {
	for state := range c.Unpaused() {
		earliest = dag.Earliest(earliest, state.Next)
	}
	return earliest
}

// ScheduleStatus describes a Schedule, apart from how its runs have fared.
func (c *Catalog) ScheduleStatus(ref proto.Ref) *proto.ResourceStatus {
	state := c.schedules[ref]
	status := &proto.ResourceStatus{Phase: proto.PhaseScheduled, ID: state.Run, Next: state.Next, History: slices.Clone(state.History), Conditions: []proto.Condition{}}
	status.Author = c.authors[ref]
	if state.Paused {
		status.Phase, status.Reason = proto.PhasePaused, state.Reason
	}
	return status
}

// Notifiers returns them all, by name.
func (c *Catalog) Notifiers() (all []events.NotifierSaved) {
	for _, name := range slices.Sorted(maps.Keys(c.notifiers)) {
		all = append(all, c.notifiers[name])
	}
	return all
}

// Notifier returns what may be shown of a notifier.
func (c *Catalog) Notifier(name string) (proto.Notifier, error) {
	saved, found := c.notifiers[name]
	if !found {
		return proto.Notifier{}, proto.Errorf(proto.CodeNotFound, "there is no notifier %.200q", name).WithHint("List them with: axcrew get notifiers")
	}
	shown := proto.Notifier{Name: name, Format: saved.Spec.Format, On: saved.Spec.On, Seq: saved.After}
	if cursor := c.cursors[name]; cursor.Seq >= saved.After { // or else it is from an earlier one of this name
		shown.Seq, shown.Error = cursor.Seq, cursor.Error
	}
	return shown, nil
}
