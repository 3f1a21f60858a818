package scheduler

import (
	"context"
	"maps"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// AgentSettings returns the crew's limits on subagents.
func (s *Scheduler) AgentSettings(ctx context.Context) (proto.AgentSettings, error) {
	return look(ctx, s, s.copyOfAgentSettings)
}

// LimitSubagents changes the limits for attempts that start from now on. A project without limits is forgotten.
func (s *Scheduler) LimitSubagents(ctx context.Context, limited events.SubagentsLimited) (proto.AgentSettings, error) {
	return do(ctx, s, func() error {
		s.emit(limited)
		s.applyLimits(limited)
		return nil
	}, s.copyOfAgentSettings)
}

func (s *Scheduler) copyOfAgentSettings() proto.AgentSettings {
	return proto.AgentSettings{Global: s.agents.Global, Projects: maps.Clone(s.agents.Projects)}
}

func (s *Scheduler) restoreLimits(log []events.Event) {
	s.agents = proto.AgentSettings{Projects: map[string]proto.Subagents{}}
	for _, e := range log {
		if limited, ok := e.Payload.(events.SubagentsLimited); ok {
			s.applyLimits(limited)
		}
	}
}

func (s *Scheduler) applyLimits(e events.SubagentsLimited) {
	switch {
	case e.Project == "":
		s.agents.Global = e.Limits
	case e.Limits == proto.Subagents{}:
		delete(s.agents.Projects, e.Project)
	default:
		s.agents.Projects[e.Project] = e.Limits
	}
}

// withLimits adds the limits on subagents to a reply's agent tasks.
func (s *Scheduler) withLimits(reply proto.SyncReply) proto.SyncReply {
	for i := range reply.Assignments {
		if a := &reply.Assignments[i]; a.Task.IsAgent() {
			a.Subagents = s.agents.For(s.crew.Run(a.Attempt.Run).Plan.Name)
		}
	}
	return reply
}
