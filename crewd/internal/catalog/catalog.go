// Package catalog holds the saved resources, the notifiers and the limits on subagents, as the log's events leave them.
package catalog

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Catalog is not safe for concurrent use, except by readers alone.
type Catalog struct {
	entries map[proto.Ref]events.ResourceSaved
	// versions counts how often each Task has been saved. A deletion does not reset it.
	versions map[proto.Ref]int
	// authors has who last applied or resumed each resource.
	authors   map[proto.Ref]proto.Actor
	notifiers map[string]events.NotifierSaved
	agents    proto.AgentSettings
	// schedules and cursors may still have entries for what has been deleted.
	schedules map[proto.Ref]events.ScheduleMoved
	cursors   map[string]events.NotifierMoved
	triggers  map[proto.Ref]Trigger
}

// New returns an empty catalog.
func New() *Catalog {
	return &Catalog{
		entries: map[proto.Ref]events.ResourceSaved{}, versions: map[proto.Ref]int{}, notifiers: map[string]events.NotifierSaved{},
		schedules: map[proto.Ref]events.ScheduleMoved{}, cursors: map[string]events.NotifierMoved{}, authors: map[proto.Ref]proto.Actor{},
		triggers: map[proto.Ref]Trigger{}, agents: proto.AgentSettings{Projects: map[string]proto.Subagents{}},
	}
}

// Clone returns a catalog that can be changed while c is read.
func (c *Catalog) Clone() *Catalog {
	return &Catalog{
		maps.Clone(c.entries), maps.Clone(c.versions), maps.Clone(c.authors), maps.Clone(c.notifiers), c.AgentSettings(),
		maps.Clone(c.schedules), maps.Clone(c.cursors), maps.Clone(c.triggers),
	}
}

// Apply takes an event into account. Most kinds mean nothing to it.
func (c *Catalog) Apply(e events.Event) {
	c.applyToTrigger(e)
	switch p := e.Payload.(type) {
	case events.ResourceSaved:
		c.entries[p.Resource.Ref()] = p
		if p.Run != "" {
			c.versions[p.Resource.Ref()]++
		}
	case events.ResourceDeleted:
		delete(c.entries, p.Resource)
		delete(c.authors, p.Resource)
	case events.ResourceApplied:
		c.authors[p.Resource.Ref] = p.By
	case events.ScheduleSwitched:
		if !p.Paused {
			c.authors[p.Schedule] = p.By
		}
	case events.CrewCompacted:
		clear(c.versions)
		for _, version := range p.Versions {
			c.versions[version.Task] = version.Saves
		}
	case events.ScheduleMoved:
		c.schedules[p.Schedule] = p
	case events.NotifierSaved:
		c.notifiers[p.Name] = p
	case events.NotifierChanged:
		if p.Deleted {
			delete(c.notifiers, p.Name)
		}
	case events.NotifierMoved:
		c.cursors[p.Name] = p
	case events.SubagentsLimited:
		switch {
		case p.Project == "":
			c.agents.Global = p.Limits
		case p.Limits == proto.Subagents{}:
			delete(c.agents.Projects, p.Project)
		default:
			c.agents.Projects[p.Project] = p.Limits
		}
	}
}

// AgentSettings returns a copy of the limits on subagents.
func (c *Catalog) AgentSettings() proto.AgentSettings {
	return proto.AgentSettings{Global: c.agents.Global, Projects: maps.Clone(c.agents.Projects)}
}

// Version returns how often a Task has been saved.
func (c *Catalog) Version(ref proto.Ref) int { return c.versions[ref] }

// Versions yields every Task that has a [Catalog.Version], deleted or not.
func (c *Catalog) Versions() iter.Seq2[proto.Ref, int] { return maps.All(c.versions) }

// Get returns a resource, or an error that says that there is none.
func (c *Catalog) Get(ref proto.Ref) (events.ResourceSaved, error) {
	entry, found := c.entries[ref]
	if !found {
		return entry, proto.Errorf(proto.CodeNotFound, "there is no %s %.200q in the atespace %.200s", ref.Kind, ref.Name, ref.Atespace).
			WithHint("List them with: axcrew get %ss -a %.200s", ref.Kind.Word(), ref.Atespace)
	}
	return entry, nil
}

// List returns the resources of a kind, by atespace and name. An empty atespace matches all.
func (c *Catalog) List(kind proto.Kind, atespace string) (found []events.ResourceSaved) {
	for ref, entry := range c.entries {
		if ref.Kind == kind && (atespace == "" || ref.Atespace == atespace) {
			found = append(found, entry)
		}
	}
	slices.SortFunc(found, func(a, b events.ResourceSaved) int {
		x, y := a.Resource.Metadata, b.Resource.Metadata
		return cmp.Or(cmp.Compare(x.Atespace, y.Atespace), cmp.Compare(x.Name, y.Name))
	})
	return found
}

// TasksOf returns the Task, if there is one, whose run has an ID.
func (c *Catalog) TasksOf(id proto.RunID) (found []events.ResourceSaved) {
	for _, entry := range c.entries {
		if entry.Run == id {
			found = append(found, entry)
		}
	}
	return found
}

// Source returns a resource as YAML.
func (c *Catalog) Source(ref proto.Ref) (string, bool) {
	entry, found := c.entries[ref]
	return entry.Source, found
}

// Names lists those of the resources of a kind.
func (c *Catalog) Names(kind proto.Kind, atespace string) (names []string) {
	for _, entry := range c.List(kind, atespace) {
		names = append(names, entry.Resource.Metadata.Name)
	}
	return names
}
