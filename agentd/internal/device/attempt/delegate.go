package attempt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

type crewParams struct {
	Tasks []struct {
		Prompt string `json:"prompt" jsonschema:"The whole task; its agent sees nothing of this conversation"`
		OS     string `json:"os,omitempty" jsonschema:"linux, darwin or windows, only if it matters"`
		Arch   string `json:"arch,omitempty" jsonschema:"amd64 or arm64, only if it matters"`
	} `json:"tasks"`
}

// delegation returns what makes the crew tool, or nil if the task has none.
func (a *Attempt) delegation() func(concurrency int) tool.Tool {
	if a.Task.Delegate == nil {
		return nil
	}
	description := fmt.Sprintf("Hand self-contained tasks to agents on the crew's machines, and wait for their answers. They run side by side, "+
		"each on a copy of your files as they are now, and their changes are merged into yours: give them separate files. "+
		"They share your budget. You can hand out %d in all.", a.Task.Delegate.Max)
	return func(concurrency int) tool.Tool {
		return tool.New("crew", description, func(p crewParams) (tool.Plan, error) {
			request := proto.Delegation{Parallel: concurrency}
			// The call's key names the delegation, so running it again finds the same tasks.
			plan := tool.Plan{Title: fmt.Sprintf("Delegate %d tasks", len(p.Tasks)), Kind: acp.Think, Repeatable: true}
			for _, t := range p.Tasks {
				mask := a.reporter.Secrets.Mask
				request.Jobs = append(request.Jobs, proto.Job{Prompt: mask(t.Prompt), OS: mask(t.OS), Arch: mask(t.Arch)})
				plan.Needs = append(plan.Needs, permission.Need{Capability: permission.Subagent, Subject: t.Prompt})
				plan.Subject = strings.TrimSpace(plan.Subject + "\n\n" + t.Prompt)
			}
			plan.Run = func(ctx context.Context, env tool.Env) (tool.Result, error) {
				request.Key = env.Key
				return a.delegate(ctx, request)
			}
			if report := (proto.Report{Delegation: &request}); len(p.Tasks) == 0 || report.Size() > proto.MaxReportBytes {
				return plan, errors.New("there must be at least one task, and under 1 MiB of prompts")
			}
			return plan, nil
		})
	}
}

func (a *Attempt) delegate(ctx context.Context, request proto.Delegation) (_ tool.Result, err error) {
	if a.onCluster() && len(a.Task.Checkouts()) > 0 {
		return tool.Result{}, errors.New("your files are on a cluster, where the work of others cannot be merged into them")
	}
	if request.Commits, err = a.workspace.Snapshot(ctx); err != nil {
		return tool.Result{}, err
	}
	gathered, err := a.gather(ctx, request)
	if err != nil {
		return tool.Result{}, err
	}
	if gathered.Refusal != "" {
		return tool.Result{}, errors.New("nothing was handed out: " + gathered.Refusal)
	}
	var accounts []string
	for _, result := range gathered.Results {
		merging, err := a.workspace.Absorb(ctx, result)
		if err != nil {
			merging = "Its changes could not be fetched: " + err.Error()
		}
		accounts = append(accounts, strings.TrimSpace(fmt.Sprintf("## %s: %s\n%s\n%s", result.Task, result.Status, result.Text, merging)))
	}
	return tool.Result{Text: strings.Join(accounts, "\n\n")}, context.Cause(ctx)
}

// gather waits for the answer to a delegation. Meanwhile the attempt has no slot, which its tasks may need, and its timeout stands still.
func (a *Attempt) gather(ctx context.Context, request proto.Delegation) (proto.Gathered, error) {
	defer a.clock.Load().pause()()
	a.device.Slots.Vacate()
	defer a.device.Slots.Occupy(ctx)
	answers := func(g proto.Gathered) bool { return g.Key == request.Key }
	order, err := a.reporter.Await(ctx, proto.Report{Delegation: &request}, func(order proto.Order) bool { return slices.ContainsFunc(order.Gathered, answers) })
	if err != nil {
		return proto.Gathered{}, err
	}
	return order.Gathered[slices.IndexFunc(order.Gathered, answers)], nil
}
