package dag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// loop names a `revise`. A matrix's tasks share theirs, and so do the tasks that take the place of others.
type loop struct{ sender, receiver string }

func (r *Run) loopOf(t *task) loop {
	receiver, _ := expr.Render(t.spec.Revise.Task, r.scope(t))
	return loop{t.declaredName(), receiver}
}

// ofTheWork has the causes that an agent could do something about. A lost device, for one, says nothing of the work.
var ofTheWork = []proto.Cause{
	"", proto.CauseExit, proto.CauseTimeout, proto.CauseOutOfMemory, proto.CauseOutput,
	proto.CauseConflict, proto.CauseCheck, proto.CauseDenied,
}

// judge completes or fails a task. If its `revise` holds, the work then goes back.
func (d *decision) judge(t *task, result proto.Result) {
	var agents []*task
	message, err := d.objection(t, result)
	if message != "" {
		agents, err = d.receivers(t, result, message)
	}
	if err != nil {
		result.Cause, result.Reason = proto.CauseRevise, err.Error()
	}
	if result.Cause == "" {
		d.end(t, events.TaskCompleted{Result: result})
	} else {
		d.end(t, events.TaskFailed{Result: result})
	}
	if len(agents) > 0 && d.cancelling == nil {
		d.tell(agents, events.Message{Text: message, Sender: t.spec.Name})
	} else if t.status == proto.TaskFailed {
		d.failFast(t)
	}
}

// objection returns what a task that ends with a result has to say against the work, or "" if nothing.
func (r *Run) objection(t *task, result proto.Result) (string, error) {
	revise := t.spec.Revise
	if revise == nil || t.superseded || !slices.Contains(ofTheWork, result.Cause) {
		return "", nil
	}
	scope, failed := r.ownScope(t, result), result.Cause != ""
	holds, err := expr.Holds(cmp.Or(revise.If, "failure()"), scope)
	switch {
	case err != nil && !failed: // a task that has failed may well lack its outputs
		return "", fmt.Errorf("revise.if: %w", err)
	case !holds:
		return "", nil
	}
	message, err := expr.Render(revise.Message, scope)
	if err != nil && !failed {
		return "", fmt.Errorf("revise.message: %w", err)
	}
	if strings.TrimSpace(message) == "" {
		message = defaultObjection(t, result)
	}
	return clip(message, proto.MaxMessageBytes), nil
}

func defaultObjection(t *task, result proto.Result) string {
	text := fmt.Sprintf("The task %q sends your work back.", t.spec.Name)
	if result.Cause != "" {
		text = fmt.Sprintf("The task %q has failed on your work: %s.", t.spec.Name, result.Reason)
	}
	if answer := result.Outputs["result"]; t.spec.IsAgent() && answer != "" {
		return text + " It says:\n\n" + answer
	}
	if result.Tail != "" {
		return text + " Its output ends:\n\n" + result.Tail
	}
	return text
}

// receivers returns the agents that a task's objection goes to, or why it can go to none.
func (r *Run) receivers(t *task, result proto.Result, message string) ([]*task, error) {
	loop, outcome := r.loopOf(t), cmp.Or(result.Reason, "it sends the work back")
	if most := t.spec.Revise.Max; r.revisions[loop] >= most {
		return nil, fmt.Errorf("%s, after %d of %[2]d revisions of %s", outcome, most, loop.receiver)
	}
	agents := slices.DeleteFunc(slices.Clone(r.named(t.frame, loop.receiver)), func(agent *task) bool {
		return !agent.hasWorked() || agent.thread.bytes+len(message) > maxThreadBytes
	})
	if len(agents) == 0 {
		return nil, fmt.Errorf("%s, and %s has done no work to revise", outcome, loop.receiver)
	}
	return agents, nil
}

// hasWorked reports whether the task is an agent's that has ended after an attempt.
func (t *task) hasWorked() bool { return t.thread != nil && t.status.Ended() && t.device != "" }

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
