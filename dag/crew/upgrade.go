package crew

import (
	"maps"
	"slices"

	"github.com/axcrew/axcrew/dag/place"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

const upgradeNeeded = "needs an upgrade of ax"

// checkVersion turns away a device that speaks another version of the link. The
// refusal is a temporary one, so its daemon keeps its tasks and reports, and asks again.
func (c *Crew) checkVersion(d *device, hello *proto.Hello) *proto.Error {
	if hello == nil || hello.Version == proto.Version {
		return nil
	}
	older, outdated := "axcrew on the gateway", hello.Version < proto.Version
	if outdated {
		older = "ax on this device"
	}
	if outdated && !d.outdated {
		c.emit(d.id, events.DeviceOutdated{Name: d.paired.Name})
	}
	d.outdated, d.lastSeen = outdated, c.now
	return proto.Errorf(proto.CodeUnavailable, "upgrade %s: the device speaks protocol %d and the gateway %d", older, hello.Version, proto.Version)
}

func (d *device) needsUpgrade() bool { return d.outdated && !d.online }

// learnFeatures notes which of the gateway's features a device lacks.
func (c *Crew) learnFeatures(d *device, has []proto.Feature) {
	all := proto.Features()
	if slices.Equal(has, all) {
		d.lacks = nil
		return
	}
	d.lacks = slices.DeleteFunc(all, func(f proto.Feature) bool { return slices.Contains(has, f) })
	scarce := slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.scarce, d.lacks))))
	if len(scarce) == len(c.scarce) {
		return
	}
	c.scarce = scarce
	for _, id := range slices.Sorted(maps.Keys(c.runs)) {
		r := c.Run(id)
		for name := range r.Names() {
			if standing := r.Standing(name); standing.Ready && len(standing.Spec.Sets(d.lacks)) > 0 {
				c.queue.Remove(place.TaskID{Run: id, Name: name})
				c.trackTask(r, name) // into the class of those that need the feature
			}
		}
	}
}

// tooOldFor names the first of a task's features that the device lacks, in words that follow its name. It is empty if there is none.
func (d *device) tooOldFor(features []proto.Feature) string {
	for _, feature := range features {
		if slices.Contains(d.lacks, feature) {
			return upgradeNeeded + " for `" + string(feature) + "`"
		}
	}
	return ""
}
