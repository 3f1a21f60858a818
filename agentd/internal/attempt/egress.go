package attempt

import (
	"context"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/egress"
	"github.com/axcrew/axcrew/agentd/internal/permission"
	"github.com/axcrew/axcrew/proto"
)

// proxy returns the sandbox's only way out. Even a task without egress has
// one, so that it is told by name what it may not reach.
func (a *Attempt) proxy() (*egress.Proxy, error) {
	allow, err := egress.ParseRules(a.Task.Egress)
	if err != nil {
		return nil, fmt.Errorf("egress: %w", err)
	}
	ceiling, err := egress.ParseRules(a.device.Config.Crew.Egress)
	if err != nil {
		return nil, fmt.Errorf("this device's crew.egress: %w", err)
	}
	proxy := &egress.Proxy{
		Policy:  egress.Policy{Allow: allow, Ceiling: ceiling},
		Refused: func(r egress.Refusal) { a.post(proto.Report{Refused: a.mask.String(r.Target.String())}) },
	}
	if a.Task.IsAgent() {
		proxy.Ask = a.mayReach
	}
	return proxy, nil
}

// mayReach decides on a host that an agent's task does not list, as its network permission says.
func (a *Attempt) mayReach(ctx context.Context, target egress.Target) bool {
	gate := permission.Gate{
		permission.Defaults(true).With(a.device.Config.Permissions),
		{Settings: map[permission.Capability]permission.Decision{
			permission.Network: permission.Decision(a.Task.Permissions[string(permission.Network)]),
		}},
	}
	need := permission.Need{Capability: permission.Network, Subject: target.Host}
	if verdict := gate.Check("", []permission.Need{need}, func(permission.Grant) bool { return false }); verdict.Decision != permission.Ask {
		return verdict.Decision == permission.Allow
	}
	r, _ := a.ask(ctx, "connect "+a.mask.String(target.String()), proto.Ask{
		Kind: proto.AskTool, Title: "Connect to " + target.String(), Detail: target.String(), Capability: string(permission.Network),
	})
	return r.Status == proto.ApprovalAllowed
}
