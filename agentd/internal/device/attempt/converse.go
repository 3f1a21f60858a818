package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/workspace"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/proto"
)

// maxRepairs is how often work that is not done goes back to the agent.
const maxRepairs = 3

// A turn has an agent work on a prompt, and on all that people have told it so far.
type turn func(context.Context, session.Prompt) (said, error)

// said is how a turn ended.
type said struct {
	answer string
	// read counts the steering messages that the agent has had, in all its turns.
	read int
}

// converse gives an agent the prompt, and then each fault and each late message, until none is left.
func (a *Attempt) converse(ctx context.Context, result *proto.Result, updates *report.Updates, take turn) (answer string, err error) {
	prompt := session.Prompt{Key: "prompt", Text: a.Task.Prompt + a.workspace.ConflictBrief()}
	for repairs := 0; ; {
		s, err := take(ctx, prompt)
		if err != nil {
			return "", agentFailure(err)
		}
		updates.Flush()
		answer = fmt.Sprintf("%.*s", workspace.MaxOutputsBytes/4, a.reporter.Secrets.Mask(s.answer))
		found, err := a.findFault(ctx, result)
		switch {
		case err != nil:
			return answer, err
		case found != nil && repairs == maxRepairs:
			return answer, found.Failure
		case found != nil:
			prompt = session.Prompt{Key: "repair " + strconv.Itoa(repairs), Text: "The work is not done yet. " + found.Complaint}
			repairs++
			continue
		}
		if finished, err := a.finishAfter(ctx, s.read); finished || err != nil {
			return answer, err
		}
		prompt = session.Prompt{Key: "unread " + strconv.Itoa(s.read), Text: "The user has written to you since you answered."}
	}
}

// finishAfter reports whether the agent has read all that people have told it. If so, the gateway takes no more.
func (a *Attempt) finishAfter(ctx context.Context, read int) (bool, error) {
	defer a.clock.Load().pause()()
	order, err := a.reporter.Await(ctx, proto.Report{Finish: &proto.Finish{Read: &read}}, func(order proto.Order) bool {
		return order.Finished || len(order.Steering) > read
	})
	return order.Finished && err == nil, err
}

// findFault returns nil if the work is done.
func (a *Attempt) findFault(ctx context.Context, result *proto.Result) (*workspace.Fault, error) {
	if found, err := a.workspace.Inspect(ctx, a.box); found != nil || err != nil || a.Task.Check == "" {
		return found, err
	}
	var tail report.Tail
	masked := a.reporter.Secrets.MaskWriter(&tail)
	err := a.runScript(ctx, a.Task.Check, io.MultiWriter(a.output, masked), result)
	_ = masked.Close()
	if f, failed := errors.AsType[report.Failure](err); failed && f.Cause == proto.CauseExit {
		return &workspace.Fault{
			Complaint: fmt.Sprintf("This check fails with %v:\n\n%s\n\nIts output ends:\n\n%s\n\nFix the cause.", f, a.Task.Check, tail),
			Failure:   report.Failf(proto.CauseCheck, "its check still fails, with %v, after %d repairs", f, maxRepairs),
		}, nil
	} else if err != nil {
		return nil, err
	}
	return a.workspace.Inspect(ctx, a.box) // the check, and what the agent left running, can change files too
}
