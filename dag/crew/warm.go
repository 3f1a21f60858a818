package crew

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/axcrew/axcrew/dag/place"
)

// maxCached bounds what is remembered of one device's cache.
const maxCached = 32

// cached names what a task leaves in its device's cache: repositories, images and the result of its setup.
func (c *Crew) cached(id place.TaskID) []string {
	r := c.Run(id.Run)
	spec := r.Standing(id.Name).Spec
	names := spec.Images()
	for _, repo := range r.CheckedOutBy(id.Name) {
		if repo.Source != nil {
			repo.URL = repo.Source.Project
		}
		names = append(names, repo.URL)
	}
	if spec.Setup != nil {
		names = append(names, fmt.Sprintln(names, spec.Setup.Run))
	}
	return names
}

// noteCached remembers what a device is about to have. That is a hint, and is not in the log.
func (d *device) noteCached(names []string) {
	d.cached = append(slices.DeleteFunc(d.cached, func(name string) bool { return slices.Contains(names, name) }), names...)
	d.cached = d.cached[max(len(d.cached)-maxCached, 0):]
}

// warmestFirst returns a class's candidates, starting with those that have most of what its next task needs.
func (c *Crew) warmestFirst(class *place.Class) []*device {
	devices := c.roster.Candidates(class)
	if len(devices) < 2 || class.Len() == 0 {
		return devices
	}
	warmth := map[*device]int{}
	for _, name := range c.cached(class.Next()) {
		for _, d := range devices {
			if slices.Contains(d.cached, name) {
				warmth[d]++
			}
		}
	}
	if len(warmth) == 0 {
		return devices
	}
	return slices.SortedStableFunc(slices.Values(devices), func(a, b *device) int { return cmp.Compare(warmth[b], warmth[a]) })
}
