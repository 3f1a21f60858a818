package agent

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto"
)

// authorize is the one gate. It returns nil if the call may run, and a [refusal] if it may not.
func (a *Agent) authorize(ctx context.Context, c *call) error {
	if a.OneAtATime && c.asksAfter != nil {
		if err := await(ctx, c.asksAfter.decided); err != nil {
			return err
		}
	}
	verdict := a.check(c, c.plan.Needs)
	switch verdict.Decision {
	case permission.Allow:
		return nil
	case permission.Ask:
		return a.seekApproval(ctx, c, verdict)
	default:
		n := verdict.Because[0]
		return refusal(fmt.Sprintf("Denied: the permissions forbid %s for %q. Do not try to reach the same end another way.", n.Capability, tool.Line(a.Mask.Apply(n.Subject))))
	}
}

func (a *Agent) seekApproval(ctx context.Context, c *call, verdict permission.Verdict) error {
	approval := Approval{Key: c.key, ByRule: verdict.ByRule, Ask: proto.Ask{
		Kind: proto.AskTool, Tool: c.Name, Capability: string(verdict.Because[0].Capability),
		Title: a.title(c), Detail: c.plan.Subject, Arguments: c.input(),
	}}
	mayRead := true
	for _, n := range verdict.Because {
		approval.Grants = append(approval.Grants, n.Grant())
		mayRead = mayRead && n.Capability != permission.Read
	}
	if c.plan.Preview != nil {
		diff, err := c.plan.Preview()
		// Nobody is troubled with a call that is sure to fail. But the reason may quote the file.
		if err != nil && len(c.after) == 0 && mayRead {
			return refusal(err.Error())
		}
		approval.Diff = a.Mask.Apply(diff)
	}

	answer, err := proto.Answer{}, ErrNobody
	if a.Approve != nil {
		resume := a.meter.pause()
		answer, err = a.Approve(ctx, approval)
		resume()
	}
	switch {
	case errors.Is(err, ErrNobody):
		return refusal("Denied: " + approval.Unanswered() + ".")
	case err != nil:
		return err
	case answer.Option == proto.AllowOnce:
		return nil
	case answer.Option == proto.AllowSession:
		return a.root.Append(session.Record{Grants: approval.Grants})
	case answer.Reason != "":
		return refusal("Denied by the user: " + answer.Reason)
	default:
		return refusal("Denied by the user. Do not try to reach the same end another way.")
	}
}

// Unanswered says what to do about an approval that nobody was there to give.
func (a Approval) Unanswered() string {
	if a.ByRule {
		return fmt.Sprintf("a rule asks before this use of %s, which --allow does not override, and nobody is there to approve it", a.Capability)
	}
	return fmt.Sprintf("%s needs approval and nobody is there to give it; run with --allow %[1]s", a.Capability)
}

// AllowHost puts a command's wish to connect to "host:port" through the gate,
// asking if it must. It is for the sandbox's proxy, which asks once for each host.
func (a *Agent) AllowHost(ctx context.Context, hostPort string) bool {
	return a.authorize(ctx, &call{
		Call: model.Call{Name: string(permission.Network)},
		key:  fmt.Sprintf("%s.host-%.8x", a.session.ID, sha256.Sum256([]byte(hostPort))),
		plan: tool.Plan{
			Title: "Let commands connect to " + hostPort, Subject: hostPort,
			Needs: []permission.Need{{Capability: permission.Network, Subject: hostPort}},
		},
	}) == nil
}
