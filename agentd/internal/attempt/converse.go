package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/draft"
	"github.com/axcrew/axcrew/agentd/internal/session"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

const (
	// maxRepairs is how often work that is not done goes back to the agent.
	maxRepairs = 3
	// checkTailBytes is how much of a failing check's output the agent is shown.
	checkTailBytes = 8 << 10
)

// A turn has an agent work on a prompt, and on all that people have told it so far.
type turn func(context.Context, session.Prompt) (said, error)

// said is how a turn ended.
type said struct {
	answer string
	// read counts the steering messages that the agent has had, in all its turns.
	read int
}

// A fault is why an agent's work is not done. The agent is told the
// complaint, and if it has no repairs left, the attempt ends with the failure.
type fault struct {
	complaint string
	failure   error
}

// converse gives an agent the prompt, and then each fault and each late message, until none is left.
func (a *Attempt) converse(ctx context.Context, result *proto.Result, updates *updates, take turn) (answer string, err error) {
	prompt := session.Prompt{Key: "prompt", Text: a.Task.Prompt + a.conflictBrief()}
	for repairs := 0; ; {
		s, err := take(ctx, prompt)
		if err != nil {
			return "", agentFailure(err)
		}
		updates.flush()
		answer = fmt.Sprintf("%.*s", maxOutputsBytes/4, a.matcher.Mask(s.answer))
		found, err := a.findFault(ctx, result)
		switch {
		case err != nil:
			return answer, err
		case found != nil && repairs == maxRepairs:
			return answer, found.failure
		case found != nil:
			prompt = session.Prompt{Key: "repair " + strconv.Itoa(repairs), Text: "The work is not done yet. " + found.complaint}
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
	defer a.clock.pause()()
	order, err := a.await(ctx, proto.Report{Finish: &proto.Finish{Read: &read}}, func(order proto.Order) bool {
		return order.Finished || len(order.Steering) > read
	})
	return order.Finished && err == nil, err
}

// findFault returns nil if the work is done.
func (a *Attempt) findFault(ctx context.Context, result *proto.Result) (*fault, error) {
	if found, err := a.inspect(ctx); found != nil || err != nil || a.Task.Check == "" {
		return found, err
	}
	var tail lastBytes
	masked := a.matcher.MaskWriter(&tail)
	err := a.runScript(ctx, a.Task.Check, io.MultiWriter(a.output, masked), result)
	_ = masked.Close()
	if f, failed := errors.AsType[failure](err); failed && f.cause == proto.CauseExit {
		return &fault{
			fmt.Sprintf("This check fails with %v:\n\n%s\n\nIts output ends:\n\n%s\n\nFix the cause.", f, a.Task.Check, tail),
			failf(proto.CauseCheck, "its check still fails, with %v, after %d repairs", f, maxRepairs),
		}, nil
	} else if err != nil {
		return nil, err
	}
	return a.inspect(ctx) // the check, and what the agent left running, can change files too
}

// inspect looks at the files as they are now: whether any is protected, in conflict, or could not be handed on.
func (a *Attempt) inspect(ctx context.Context) (*fault, error) {
	if len(a.checkouts)+len(a.Task.Protect) == 0 {
		return nil, nil
	}
	if err := a.collect(ctx); err != nil {
		return nil, err
	}
	var touched, marked, ignored, obstacles, advice []string
	for _, c := range a.checkouts {
		unmerged := c.Conflicts
		err := c.draft(ctx, "", false, func(d *draft.Draft) error {
			unmerged = d.Unmerged
			for _, name := range d.Changed {
				touched = append(touched, path.Join(c.target, name))
			}
			for _, w := range d.Withheld {
				obstacles, advice = append(obstacles, c.describe(w)), append(advice, c.describe(w)+". "+w.Repair)
			}
			return nil
		})
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			obstacles, advice = append(obstacles, err.Error()), append(advice, a.matcher.Mask(err.Error()))
		}
		withMarkers, untouched := c.unresolved(unmerged)
		marked, ignored = append(marked, withMarkers...), append(ignored, untouched...)
	}
	switch changed := a.violations(touched); {
	case len(changed) > 0:
		return &fault{
			"You may not change these files: " + commits.Some(changed) + ". Put them back as they were, and do the work without changing them.",
			failf(proto.CauseCheck, "the agent changed the protected %s. To allow that, set protect", commits.Some(changed)),
		}, nil
	case len(marked) > 0:
		return &fault{"These files still have conflict markers: " + commits.Some(marked), leftConflicts(marked)}, nil
	case len(ignored) > 0:
		return &fault{"These files are still in conflict: " + commits.Some(ignored) + ". " + unmarkedAdvice, leftConflicts(ignored)}, nil
	case len(obstacles) > 0 && !a.Task.NoCommit:
		const most = 20
		return &fault{
			"Some of it cannot be committed:\n- " + strings.Join(advice[:min(len(advice), most)], "\n- "),
			failf(proto.CauseOutput, "%s", someOf(obstacles)),
		}, nil
	}
	return nil, nil
}

func leftConflicts(files []string) error {
	return failf(proto.CauseConflict, "the agent left conflicts in %s", commits.Some(files))
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	*b = (*b)[max(len(*b)-checkTailBytes, 0):]
	return len(p), nil
}

func (*lastBytes) Close() error { return nil }
