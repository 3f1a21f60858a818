package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/device/outputs"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/workspace"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxRepairs is how often work that is not done goes back to the agent.
	maxRepairs = 3
	// maxAnswer bounds the output result, in characters.
	maxAnswer = 32 << 10
)

// A turn has an agent work on a prompt, unless it has had that, and on all that people have told it so far.
type turn func(context.Context, session.Prompt) (said, error)

// said is how a turn ended.
type said struct {
	answer string
	// read counts the steering messages that the agent has had, in all its turns.
	read int
}

// converse gives an agent the prompt, and then each fault and each late message, until none is left.
func (a *Attempt) converse(ctx context.Context, result *proto.Result, updates *report.Updates, take turn) (answer string, err error) {
	if err := a.awaitMessages(ctx); err != nil {
		return "", err
	}
	prompt := a.taskPrompt()
	for repairs := 0; ; {
		s, err := take(ctx, prompt)
		if err != nil {
			return "", agentFailure(err)
		}
		updates.Flush()
		answer = fmt.Sprintf("%.*s", maxAnswer, a.reporter.Secrets.Mask(s.answer))
		found, err := a.findFault(ctx, result)
		switch {
		case err != nil:
			return answer, err
		case found != nil && repairs == maxRepairs:
			return answer, found.Failure
		case found != nil:
			prompt = session.Prompt{Key: fmt.Sprintf("repair %d of attempt %d", repairs, a.Attempt.Number), Text: "The work is not done yet. " + found.Complaint}
			repairs++
			continue
		}
		if finished, err := a.finishAfter(ctx, s.read); finished || err != nil {
			return answer, err
		}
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
	if found, err := a.faultInOutputs(ctx); found != nil || err != nil {
		return found, err
	}
	if found, err := a.workspace.Inspect(ctx, a.box); found != nil || err != nil || a.Task.Check == "" {
		return found, err
	}
	fmt.Fprintf(a.output, "Running the check: %s\n", proto.Glance(a.reporter.Secrets.Mask(a.Task.Check)))
	var tail report.Tail
	masked := a.reporter.Secrets.MaskWriter(&tail)
	err := a.runScript(ctx, a.box, a.Task.Check, io.MultiWriter(a.output, masked), result)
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

func (a *Attempt) faultInOutputs(ctx context.Context) (*workspace.Fault, error) {
	if len(a.Task.Outputs) == 0 {
		return nil, nil
	}
	if err := a.box.Collect(ctx); err != nil {
		return nil, err
	}
	_, mistake := a.readOutputs()
	if mistake == nil {
		return nil, nil
	}
	complaint := a.reporter.Secrets.Mask(mistake.Error()) + "." + outputs.Schemas(a.Task.Outputs).Brief(a.Task.IsBuiltInAgent())
	return &workspace.Fault{Complaint: "Mend this: " + complaint, Failure: mistake}, nil
}
