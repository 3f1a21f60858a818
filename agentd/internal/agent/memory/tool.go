package memory

import (
	"cmp"
	"context"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

type params struct {
	Operation string `json:"operation" enum:"add search forget"`
	Text      string `json:"text,omitempty" jsonschema:"The fact, or words to search for"`
	Scope     Scope  `json:"scope,omitempty" enum:"project global session"`
	Pin       bool   `json:"pin,omitempty" jsonschema:"Recall it for every goal"`
	ID        string `json:"id,omitempty"`
}

// Tool returns "memory". A change that outlasts the session is a write like any other. Facts pass through mask.
func (v View) Tool(mask tool.Mask) tool.Tool {
	const description = "Keep a short, lasting fact for later goals, such as what the user asks you to remember. Global is only for their preferences. Never keep a secret."
	return tool.New("memory", description, func(p params) (tool.Plan, error) {
		scope, text := cmp.Or(p.Scope, v.Owners[0].Scope), mask.Apply(p.Text)
		plan := tool.Plan{Kind: acp.Think, Effects: tool.Effects{Scope: tool.Listed}, Repeatable: true}
		switch p.Operation {
		case "search":
			plan.Title, plan.Run = "Recall: "+text, v.search(text)
			return plan, nil
		case "add":
			plan.Title = fmt.Sprintf("Remember (%s): %s", scope, text)
			plan.Run = func(ctx context.Context, _ tool.Env) (tool.Result, error) {
				f, err := v.Add(ctx, scope, text, p.Pin)
				return tool.Result{Text: "Remembered as " + f.ID}, err
			}
		default:
			f, err := v.Get(context.Background(), p.ID)
			if err != nil {
				return plan, err
			}
			scope, plan.Title = f.Scope, fmt.Sprintf("Forget (%s): %s", f.Scope, f.Text)
			plan.Run = func(ctx context.Context, _ tool.Env) (tool.Result, error) {
				return tool.Result{Text: "Forgotten."}, v.Forget(ctx, p.ID)
			}
		}
		if plan.Subject = plan.Title; scope != Session {
			plan.Needs = []permission.Need{{Capability: permission.Write, Subject: "memory:" + string(scope)}}
		}
		return plan, nil
	})
}

func (v View) search(query string) func(context.Context, tool.Env) (tool.Result, error) {
	return func(ctx context.Context, env tool.Env) (tool.Result, error) {
		facts, err := v.Recall(ctx, query)
		if query == "" {
			facts, err = v.List(ctx, maxCandidates)
		}
		return tool.Result{Text: cmp.Or(Summary(facts, env.Room), "Nothing is remembered about that.")}, err
	}
}
