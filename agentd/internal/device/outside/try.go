package outside

import (
	"context"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// Try has the agent answer one short prompt, in a sandbox like a task's. It is allowed nothing that it asks for.
func (g *Grant) Try(ctx context.Context, backend sandbox.Backend, spec sandbox.Spec) error {
	const mostSteps = 5 // some agents first ask a model which model to ask

	hosts, _ := egress.ParseRules(g.Egress) // checked when the settings were read
	proxy := &egress.Proxy{Policy: egress.Policy{Allow: hosts, Ceiling: hosts}, Direct: g}
	spec.Metadata, spec.Egress, spec.Forwards, spec.Names = proxy, proxy, proxy.Forwards(hosts), proxy.Names(hosts)
	box, err := backend.Open(ctx, spec)
	if err != nil {
		return err
	}
	defer box.Close()
	var log report.Tail
	running, err := g.Start(ctx, Job{
		Box: box, Unconfined: spec.Unconfined, Dir: box.Path(sandbox.Workspace), Log: &log, Budget: proto.Budget{Steps: mostSteps},
		Host: agent.Host{
			Update: func(acp.Update) {},
			Approve: func(context.Context, agent.Approval) (proto.Answer, error) {
				return proto.Answer{Option: proto.RejectOnce}, nil
			},
		},
		Counted: func(acp.Spend) {}, Renewed: func(string) {},
	})
	if err == nil {
		_, err = running.Prompt(ctx, "Reply with the word ok, and use no tool.")
		running.Close()
	}
	if said := strings.TrimSpace(string(log)); err != nil && said != "" {
		err = fmt.Errorf("%w\n%s", err, said[max(len(said)-500, 0):])
	}
	return err
}
