package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

const briefing = "You are a subagent. Another agent gives you the task below, and will see only your final message, so make that complete.\n\n"

type subagentParams struct {
	Prompt   string `json:"prompt" jsonschema:"The whole task; it sees nothing of this conversation"`
	ReadOnly bool   `json:"read_only,omitempty" jsonschema:"Forbid writes and commands"`
}

func (a *Agent) subagentTool() tool.Tool {
	const description = "Hand a large, self-contained task to another agent in this workspace, and get its report. Several in one reply run together: give them separate files."
	return tool.New("subagent", description, func(p subagentParams) (tool.Plan, error) {
		if strings.TrimSpace(p.Prompt) == "" {
			return tool.Plan{}, errors.New("the prompt is empty")
		}
		return tool.Plan{
			Title:   "Subagent: " + p.Prompt,
			Kind:    acp.Think,
			Subject: p.Prompt,
			Needs:   []permission.Need{{Capability: permission.Subagent, Subject: p.Prompt}},
			Effects: tool.Effects{Scope: tool.Delegated},
			// The child's session is named by the call, so running it again resumes it.
			Repeatable: true,
			Run: func(ctx context.Context, env tool.Env) (tool.Result, error) {
				report, err := a.delegate(ctx, env.Key, p)
				if _, hopeless := errors.AsType[stuck](err); err != nil && !hopeless {
					err = tool.Halt{Err: err}
				}
				return tool.Result{Text: report}, err
			},
		}, nil
	})
}

func (a *Agent) delegate(ctx context.Context, key string, p subagentParams) (string, error) {
	if err := a.slots.Acquire(ctx, 1); err != nil {
		return "", context.Cause(ctx)
	}
	defer a.slots.Release(1)
	s, err := a.session.Child(key)
	if err != nil {
		return "", err
	}
	defer s.Close()
	gate := a.gate
	if p.ReadOnly {
		gate = append(slices.Clone(gate), permission.ReadOnly)
	}
	child := a.member(s, gate, a.depth+1)
	child.Model = a.Model
	return child.Run(ctx, session.Prompt{Key: key, Text: briefing + p.Prompt})
}

// lendSlot gives up a subagent's slot for a round in which it waits for
// subagents of its own. No holder of a slot waits for one, so none can deadlock.
func (a *Agent) lendSlot(ctx context.Context, calls []*call) (takeBack func()) {
	if a.depth == 0 || !slices.ContainsFunc(calls, func(c *call) bool { return c.plan.Effects.Scope == tool.Delegated }) {
		return func() {}
	}
	a.slots.Release(1)
	return func() { _ = a.slots.Acquire(context.WithoutCancel(ctx), 1) }
}
