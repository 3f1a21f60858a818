package agent

import (
	"context"
	"errors"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

// ErrNobody is what [Host.Approve] and [Host.Ask] return when nobody is there to answer.
var ErrNobody = errors.New("nobody is there to answer")

// Host is all that differs between front ends. Any field may be nil. An error
// from a function suspends the goal, and leaves the call to be taken up again.
type Host struct {
	// Update receives progress, one update at a time. The loop waits for it.
	Update func(acp.Update)
	// Approve waits for a person's decision, or for ctx. Several may be pending
	// at once. With [ErrNobody] the call is denied, and the goal goes on.
	Approve func(ctx context.Context, a Approval) (proto.Answer, error)
	// OneAtATime asks for a round's approvals in turn, in the order of its calls.
	OneAtATime bool
	// Ask waits for a person's reply, or for ctx.
	Ask func(ctx context.Context, q Question) (string, error)
	// BeforeCall comes after a call is allowed, and just before it starts. It may block.
	BeforeCall func(ctx context.Context) error
	// Changing comes just before a call that may change the given files or, with none, any. Done is called just after it.
	Changing func(paths []string) (done func())
	// Mask rewrites a tool's output before it is clipped, saved or shown to anyone.
	Mask tool.Mask
}

// An Approval is a call that waits for a person's decision.
type Approval struct {
	// Key is unique to this call, and the same after a restart. It is also the call's ID in updates.
	Key string
	// Ask has a title of one line, the exact command, paths or address as its detail, and a write as a diff.
	proto.Ask
	// Grants is what [proto.AllowSession] would cover.
	Grants []permission.Grant
	// ByRule says that a rule asks, so that allowing the capability would not help.
	ByRule bool
}

// A Question is the model's, to the user.
type Question struct {
	// Key is like [Approval.Key].
	Key  string
	Text string
	// Options are suggestions. Any reply will do.
	Options []string
}
