package attempt

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/proto"
)

// proxy returns the sandbox's only way out. Even a task without egress has
// one, so that it is told by name what it may not reach.
func (a *Attempt) proxy(hosts, grants []string, output io.Writer) (*egress.Proxy, error) {
	allow, err := egress.ParseRules(hosts)
	if err != nil {
		return nil, fmt.Errorf("egress: %w", err)
	}
	granted, _ := egress.ParseRules(grants) // checked when the settings were read
	proxy := &egress.Proxy{
		Policy: egress.Policy{Allow: slices.Concat(allow, granted), Ceiling: slices.Concat(a.device.Reach.Hosts, granted)},
		Refused: func(r egress.Refusal) {
			// Over HTTPS, most programs show only the proxy's status code.
			fmt.Fprintf(output, "ax: %v\n", &r)
			a.reporter.Post(proto.Report{Refused: a.reporter.Secrets.Mask(r.Target.String())})
		},
	}
	return proxy, nil
}

// ownProxy is that of the task itself. It leaves a host that is not listed to the permissions of the built-in agent.
func (a *Attempt) ownProxy(output io.Writer) (*egress.Proxy, error) {
	proxy, err := a.proxy(a.Task.Egress, a.grant.Egress, output)
	if err == nil && a.Task.NeedsModel() && a.Task.Agent == "" {
		proxy.Ask = func(ctx context.Context, target egress.Target) bool {
			h := a.harness.Load()
			return h != nil && h.AllowHost(ctx, target.String())
		}
	}
	return proxy, err
}

// withinCeiling keeps the tools that run in the daemon to the hosts that the device's owner allows.
func (a *Attempt) withinCeiling(host string, port int) error {
	return egress.Policy{Ceiling: a.device.Reach.Hosts}.CheckCeiling(host, port)
}
