package catalog

import (
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Trigger is where one stands. It must not be changed.
type Trigger struct {
	// Spec is nil if there is no such Trigger, and Login unless it has a token for its project.
	Spec     *proto.TriggerSpec
	Login    *events.TriggerLoggedIn
	Moved    events.TriggerMoved
	Reported events.TriggerReported
}

// Trigger returns where a Trigger stands.
func (c *Catalog) Trigger(ref proto.Ref) Trigger {
	t := c.triggers[ref]
	if t.Spec = c.entries[ref].Trigger; t.Spec == nil || t.Login == nil || t.Login.Project != t.Spec.Project {
		return Trigger{Spec: t.Spec}
	}
	return t
}

func (c *Catalog) applyToTrigger(e events.Event) {
	change := func(ref proto.Ref, apply func(*Trigger)) {
		t := c.triggers[ref]
		apply(&t)
		c.triggers[ref] = t
	}
	switch p := e.Payload.(type) {
	case events.TriggerLoggedIn:
		change(p.Trigger, func(t *Trigger) { t.Login = &p })
	case events.TriggerMoved:
		change(p.Trigger, func(t *Trigger) { t.Moved = p })
	case events.TriggerReported:
		change(p.Trigger, func(t *Trigger) { t.Reported = p })
	case events.ResourceDeleted:
		delete(c.triggers, p.Resource)
	}
}
