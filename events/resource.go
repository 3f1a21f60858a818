package events

import "github.com/axcrew/axcrew/proto"

// ResourceSaved records a manifest. It is private because one can be large.
type ResourceSaved struct {
	Resource proto.Resource `json:"resource"`
	// Source is the manifest as YAML, with every value as it was typed.
	Source string `json:"source"`
	// Schedule is a Schedule's spec.
	Schedule *proto.ScheduleSpec `json:"schedule,omitempty"`
	// Trigger is a Trigger's spec.
	Trigger *proto.TriggerSpec `json:"trigger,omitempty"`
	// The rest is a Task's: its run, a hash of that run's plan, and its spec.suspend.
	Run     proto.RunID `json:"run,omitempty"`
	Digest  string      `json:"digest,omitempty"`
	Suspend bool        `json:"suspend,omitempty"`
}

// ResourceApplied says that a resource was created or changed.
type ResourceApplied struct {
	Resource proto.AppliedResource `json:"resource"`
	By       proto.Actor           `json:"by"`
}

// ResourceDeleted says that a resource is gone.
type ResourceDeleted struct {
	Resource proto.Ref   `json:"resource"`
	By       proto.Actor `json:"by"`
}

func (ResourceSaved) Kind() Kind   { return "private.resource_saved" }
func (ResourceApplied) Kind() Kind { return "resource.applied" }
func (ResourceDeleted) Kind() Kind { return "resource.deleted" }
