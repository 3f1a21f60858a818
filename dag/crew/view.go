package crew

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/dag/place"
	"github.com/axcrew/axcrew/proto"
)

// View describes a run, with the reason why each ready task has no device yet.
func (c *Crew) View(r *dag.Run) proto.Run {
	view := r.View()
	waits := map[*place.Class]wait{}
	for i, t := range view.Tasks {
		if d := c.byID[t.DeviceID]; d != nil && d.needsUpgrade() && r.Stalled(t.Name) {
			view.Tasks[i].Reason += " (" + d.paired.Name + " " + upgradeNeeded + ")"
		}
		if _, queued := r.Queued(); queued && t.Status == proto.TaskPending && c.leaderOf(lineOf(r)) != nil {
			view.Tasks[i].Reason += ", after " + string(c.leaderOf(lineOf(r)).ID())
		}
		if t.Status != proto.TaskReady {
			continue
		}
		class := c.queue.ClassOf(place.TaskID{Run: view.ID, Name: t.Name})
		if _, known := waits[class]; !known {
			waits[class] = c.whyWaiting(class)
		}
		view.Tasks[i].Reason, view.Tasks[i].Stranded = waits[class].reason, waits[class].stranded
	}
	return view
}

// wait is why a class of tasks has no device yet.
type wait struct {
	reason   string
	stranded bool
}

// whyWaiting tells of the devices that come closest to taking a class of tasks.
func (c *Crew) whyWaiting(class *place.Class) wait {
	if d := c.byID[class.Needs.Device]; d != nil {
		return wait{reason: "waiting for " + d.paired.Name + ", which has its conversation. Another device takes it within a minute"}
	}
	var able, unable, away []string
	for _, d := range c.roster.Candidates(class) {
		if d.revoked || !d.labels.Has(class.Needs.Labels) {
			continue
		}
		switch name, obstacle := d.paired.Name, d.obstacle(class.Needs); {
		case d.needsUpgrade():
			away = append(away, name+" "+upgradeNeeded)
		case !d.online && d.lastSeen.IsZero():
			away = append(away, name+" has not connected yet")
		case !d.online:
			away = append(away, fmt.Sprintf("%s was last seen %s ago", name, roughly(c.now.Sub(d.lastSeen))))
		case obstacle != "":
			unable = append(unable, name+" "+obstacle)
		default:
			able = append(able, name)
		}
	}
	nobody := "no device is online"
	if len(class.Needs.Labels) > 0 {
		nobody = "no online device has " + class.Needs.Labels.String()
	}
	switch {
	case len(able) > 0 && class.Needs.Requests != (proto.Capacity{}):
		return wait{reason: "waiting for a free slot, processors and memory on " + few(able, ", ")}
	case len(able) > 0:
		return wait{reason: "waiting for a free slot on " + few(able, ", ")}
	case len(unable) > 0:
		return wait{"no online device can take it: " + few(unable, "; "), true}
	case len(away) > 0:
		return wait{nobody + " (" + few(away, "; ") + ")", true}
	case slices.ContainsFunc(c.devices, func(d *device) bool { return !d.revoked }):
		return wait{nobody, true}
	default:
		return wait{nobody + " (none is paired yet: see axcrew invite)", true}
	}
}

func (d *device) obstacle(needs place.Needs) string {
	switch {
	case d.draining:
		return "is draining"
	case d.described.Offer.Paused != "":
		return "is paused: " + d.described.Offer.Paused
	default:
		return cmp.Or(d.tooOldFor(needs.Features), needs.Lack(&d.described.Offer))
	}
}

func few(items []string, separator string) string {
	const most = 3
	if len(items) <= most {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], separator), len(items)-most)
}

func roughly(d time.Duration) proto.Duration {
	for _, unit := range []time.Duration{time.Hour, time.Minute} {
		if d >= unit {
			return proto.Duration(d.Truncate(unit))
		}
	}
	return proto.Duration(d.Truncate(time.Second))
}

// Devices describes every device, in the order of pairing.
func (c *Crew) Devices() []proto.Device {
	views := make([]proto.Device, len(c.devices))
	for i, d := range c.devices {
		views[i] = d.view()
		for id := range d.holds {
			if c.Run(id.Run).Standing(id.Task).Suspended {
				views[i].Running--
			}
		}
	}
	return views
}

func (d *device) view() proto.Device {
	status := proto.DeviceOnline
	switch {
	case d.revoked:
		status = proto.DeviceRevoked
	case d.needsUpgrade():
		status = proto.DeviceOutdated
	case !d.online:
		status = proto.DeviceUnreachable
	case d.draining:
		status = proto.DeviceDraining
	}
	return proto.Device{
		ID: d.id, Name: d.paired.Name, Status: status, Labels: d.labels, Offer: d.described.Offer,
		Draining: d.draining, Invitation: d.paired.Invitation, Lacks: d.lacks, Running: len(d.holds), PairedAt: d.pairedAt, LastSeen: d.lastSeen,
	}
}

// Status counts devices, unfinished runs and pending approvals.
func (c *Crew) Status() proto.Status {
	status := proto.Status{Devices: map[proto.DeviceStatus]int{}, RunsRunning: len(c.runs), ApprovalsPending: len(c.pending)}
	for _, d := range c.devices {
		status.Devices[d.view().Status]++
	}
	return status
}

// Asker returns the run that waits for the given approval, or nil if it is not pending.
func (c *Crew) Asker(id proto.RequestID) *dag.Run { return c.pending[id] }

// PendingApprovals returns what people have yet to answer, oldest first.
func (c *Crew) PendingApprovals() []proto.Approval {
	approvals := make([]proto.Approval, 0, len(c.pending))
	for id, r := range c.pending {
		approvals = append(approvals, r.Approval(id))
	}
	slices.SortFunc(approvals, func(a, b proto.Approval) int {
		return cmp.Or(a.RequestedAt.Compare(b.RequestedAt), cmp.Compare(a.RequestID, b.RequestID))
	})
	return approvals
}
