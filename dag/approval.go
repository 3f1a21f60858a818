package dag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// askAtGate asks whether a task may start, showing all that it would run with.
func (d *decision) askAtGate(t *task, spec *proto.TaskSpec) {
	title := spec.Approval
	if title == "" {
		title = cmp.Or(t.overdueGate().filled, t.overdueGate().spec).Approval + " (asked again: a retry has changed the work)"
	}
	diff, changes := d.changesAtGate(t)
	// A retry of the run asks again, so the count of approvals keeps the IDs apart.
	d.ask(t, "gate "+strconv.Itoa(len(d.approvals)), proto.Ask{
		Kind:    proto.AskGate,
		Title:   title,
		Detail:  cmp.Or(spec.Run, spec.Prompt, commandLine(spec.Command), d.pushLine(spec)) + surroundings(spec),
		Diff:    diff,
		Changes: changes,
		Env:     spec.Env,
	})
}

// surroundings says what runs besides the task's own command or agent.
func surroundings(spec *proto.TaskSpec) string {
	var text strings.Builder
	if spec.Image != "" {
		text.WriteString("\n\nIn the image " + spec.Image)
	}
	for _, w := range spec.Workspaces {
		if w.Goal != "" {
			fmt.Fprintf(&text, "\n\nFirst, an agent prepares %s: %s", w.Name, w.Goal)
		}
		for _, server := range w.MCP {
			fmt.Fprintf(&text, "\n\nWith the MCP server %s: %s", server.Name, cmp.Or(commandLine(server.Command), server.Endpoint))
		}
	}
	return text.String()
}

// pushLine says where a task pushes to, if it does.
func (r *Run) pushLine(spec *proto.TaskSpec) string {
	if spec.Push == "" {
		return ""
	}
	var lines []string
	for _, repo := range r.reposOf(spec) {
		line := fmt.Sprintf("push to the branch %s of %s", spec.Push, repo.URL)
		if repo.Secret != nil {
			line += ", with the secret " + repo.Secret.String()
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// commandLine writes an argv so that a reader can tell where each argument ends.
func commandLine(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if quoted := strconv.Quote(word); word == "" || strings.ContainsAny(word, " '") || quoted != `"`+word+`"` {
			words[i] = quoted
		}
	}
	return strings.Join(words, " ")
}

func (d *decision) askForAttempt(t *task, request proto.Request) {
	if d.byRequestID[d.attemptID(t).RequestID(request.Key)] != nil || t.live.stop.Cause != "" || t.status == proto.TaskSuspended ||
		len(t.asking) == maxAsking {
		return
	}
	request.Ask.Changes = nil
	if request.Ask.Kind != proto.AskQuestion {
		request.Ask.Kind = proto.AskTool // a device cannot pose as a gate
	}
	d.ask(t, request.Key, request.Ask)
}

func (d *decision) ask(t *task, key string, ask proto.Ask) {
	d.emit(t, events.PermissionRequested{
		RequestID: d.attemptID(t).RequestID(key), Key: key, Ask: ask, ExpiresAt: d.now.Add(t.approvalTimeout()),
	})
}

func (t *task) approvalTimeout() time.Duration {
	return t.spec.ApprovalTimeout.Or(proto.DefaultApprovalTimeout)
}

// Resolve takes a person's answer. Only the first one counts.
func (r *Run) Resolve(id proto.RequestID, answer proto.Answer, by proto.Actor, now time.Time) ([]events.Event, error) {
	a := r.byRequestID[id]
	switch {
	case a == nil:
		return nil, proto.Errorf(proto.CodeNotFound, "%s has no approval %s", r.id, id)
	case a.Status != proto.ApprovalPending:
		return nil, AlreadyResolved(a.Resolution)
	case a.Kind == proto.AskQuestion && answer.Option != proto.RejectOnce && answer.Text == "":
		return nil, proto.Errorf(proto.CodeInvalid, "%s is a question, and needs an answer in words", id).
			WithHint("Use: axcrew answer %s TEXT", id)
	case a.Kind != proto.AskQuestion && answer.Text != "":
		return nil, proto.Errorf(proto.CodeInvalid, "%s asks for permission, not for an answer in words", id).
			WithHint("Use axcrew approve or axcrew deny.")
	}
	status := proto.ApprovalAllowed
	if answer.Option == proto.RejectOnce {
		status = proto.ApprovalDenied
	}
	d := r.decide(events.InputRequest, now)
	d.resolve(a, proto.Resolution{Status: status, Option: answer.Option, Reason: answer.Reason, Text: answer.Text, By: by})
	return d.settle(), nil
}

// AlreadyResolved returns the error that tells a late answerer what came first.
func AlreadyResolved(r proto.Resolution) error {
	what := "was already " + string(r.Status) + " by " + r.By.Name
	switch r.Status {
	case proto.ApprovalExpired:
		what = "has expired"
	case proto.ApprovalCancelled:
		what = "was cancelled, because its task ended"
	default:
	}
	return proto.Errorf(proto.CodeConflict, "approval %s %s", r.RequestID, what).
		WithHint("See what is still pending with: axcrew get approvals")
}

// resolve closes an approval. A gate then opens or fails its task; an agent is left to react by itself.
func (d *decision) resolve(a *proto.Approval, r proto.Resolution) {
	t := d.byName[a.TaskID]
	r.RequestID = a.RequestID
	d.record(events.Event{
		Time: d.now, Run: d.id, Task: a.TaskID, Attempt: a.Attempt, Device: a.DeviceID,
		Payload: events.PermissionResolved{Resolution: r},
	})
	if a.Kind != proto.AskGate {
		return
	}
	switch r.Status {
	case proto.ApprovalAllowed:
		d.unblocked = append(d.unblocked, t)
	case proto.ApprovalDenied:
		d.stop(t, proto.CauseDenied, strings.TrimSuffix("denied by "+r.By.Name+": "+r.Reason, ": "))
	case proto.ApprovalExpired:
		d.stop(t, proto.CauseExpired, fmt.Sprintf("its approval expired after %s", proto.Duration(t.approvalTimeout())))
	default:
	}
}

// withdraw cancels whatever the task is still asking.
func (d *decision) withdraw(t *task) {
	for len(t.asking) > 0 {
		d.resolve(t.asking[0], proto.Resolution{Status: proto.ApprovalCancelled})
	}
}

// Approval returns one of the run's approvals, pending or not.
func (r *Run) Approval(id proto.RequestID) proto.Approval { return *r.byRequestID[id] }

// Approvals returns all that the run has ever asked, oldest first.
func (r *Run) Approvals() []proto.Approval {
	all := make([]proto.Approval, len(r.approvals))
	for i, a := range r.approvals {
		all[i] = *a
	}
	return all
}
