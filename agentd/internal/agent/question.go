package agent

import (
	"context"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

func (a *Agent) questionTool() tool.Tool {
	type params struct {
		Question string   `json:"question"`
		Options  []string `json:"options,omitempty" jsonschema:"Suggested answers"`
	}
	const description = "Ask the user, and wait for the reply. Only for a choice that is theirs and that you cannot find out."
	return tool.New("ask_user", description, func(p params) (tool.Plan, error) {
		run := func(ctx context.Context, env tool.Env) (tool.Result, error) {
			reply, err := "", ErrNobody
			if a.Ask != nil {
				defer a.meter.pause()()
				reply, err = a.Ask(ctx, Question{Key: env.Key, Text: p.Question, Options: p.Options})
			}
			if err != nil {
				return tool.Result{}, tool.Halt{Err: fmt.Errorf("the agent asks %q: %w", p.Question, err)}
			}
			return tool.Result{Text: reply}, nil
		}
		return tool.Plan{Title: "Ask: " + p.Question, Effects: tool.Effects{Scope: tool.Waiting}, Repeatable: true, Run: run}, nil
	})
}
