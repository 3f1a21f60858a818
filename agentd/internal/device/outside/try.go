package outside

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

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
	var (
		log    report.Tail
		notice atomic.Value
	)
	running, err := g.Start(ctx, Job{
		Box: box, Unconfined: spec.Unconfined, Dir: box.Path(sandbox.Workspace), Log: &log, Budget: proto.Budget{Steps: mostSteps},
		Host: agent.Host{
			Update: func(u acp.Update) {
				if u.Kind == acp.Notice {
					notice.Store(u.Text)
				}
			},
			Approve: func(context.Context, agent.Approval) (proto.Answer, error) {
				return proto.Answer{Option: proto.RejectOnce}, nil
			},
		},
		Counted: func(acp.Spend) {}, Renewed: func(string) {},
	})
	if err != nil {
		return fmt.Errorf("it did not start: %w\n%.1000s", err, bytes.TrimSpace(log))
	}
	defer running.Close()
	if _, err = running.Prompt(ctx, "Reply with the word ok, and use no tool."); ctx.Err() != nil {
		err = errors.New("it gave no answer in time")
	}
	if err != nil && notice.Load() != nil {
		err = fmt.Errorf("%w\n%s", err, notice.Load())
	}
	return err
}
