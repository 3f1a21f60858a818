package proto

import "cmp"

// Subagents limits the agents that an agent starts. A field that is absent sets no limit.
type Subagents struct {
	// Depth is 0 for none, 1 for children, and more for nesting.
	Depth       *int `json:"depth,omitempty" minimum:"0" maximum:"64"`
	Concurrency int  `json:"concurrency,omitempty" minimum:"1" maximum:"64"`
}

// AgentSettings are a crew's limits on subagents. A device's own limits hold as well.
type AgentSettings struct {
	Global Subagents `json:"global"`
	// Projects replace the global limits, field by field, for the runs of the workflow with that name.
	Projects map[string]Subagents `json:"projects"`
}

// For returns the limits on a project's agents.
func (s AgentSettings) For(project string) Subagents {
	own := s.Projects[project]
	return Subagents{cmp.Or(own.Depth, s.Global.Depth), cmp.Or(own.Concurrency, s.Global.Concurrency)}
}
