package dag

import (
	"cmp"
	"fmt"
	"maps"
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
	diff, changes := d.changesAtGate(t, spec)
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
	if spec.Uses != "" {
		text.WriteString("the workflow " + spec.Uses)
		for _, name := range slices.Sorted(maps.Keys(spec.With)) {
			fmt.Fprintf(&text, "\n%s: %s", name, spec.With[name])
		}
	}
	if spec.WorkingDir != "" {
		text.WriteString("\n\nIn the folder " + spec.WorkingDir)
	}
	if spec.Image != "" {
		text.WriteString("\n\nIn the image " + spec.Image)
	}
	if spec.Setup != nil {
		text.WriteString("\n\nAfter the setup: " + spec.Setup.Run)
	}
	for _, s := range spec.Services {
		fmt.Fprintf(&text, "\n\nWith the service %s: %s", s.Name, strings.TrimSpace(s.Image+"\n"+s.Run+"\n"+s.Ready))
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
		if !repo.NoSubmodules && slices.ContainsFunc(spec.Checkouts(), func(c proto.Checkout) bool { return c.Repo == repo.Name && c.Parts }) {
			line += "\nNew commits of its submodules, if any, go to that branch of their own remotes."
		}
		lines = append(lines, line)
	}
	if pull := spec.PullRequest; spec.Proposes {
		lines = append(lines, "Open a pull request"+strings.TrimSuffix(" into "+pull.Base, " into ")+": "+pull.Title, "", pull.Body)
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
	return r.answer(id, answer, events.Message{By: by}, now)
}

// answer takes only the person and the key from m.
func (r *Run) answer(id proto.RequestID, answer proto.Answer, m events.Message, now time.Time) ([]events.Event, error) {
	a := r.byRequestID[id]
	switch {
	case a == nil:
		return nil, proto.Errorf(proto.CodeNotFound, "%s has no approval %s", r.id, id)
	case a.Status != proto.ApprovalPending:
		return nil, AlreadyResolved(a.Resolution)
	}
	if err := checkAnswer(a, answer); err != nil {
		return nil, err
	}
	d := r.decide(events.InputRequest, now)
	resolution := proto.Resolution{
		Status: proto.ApprovalAllowed, Option: answer.Option, Reason: answer.Reason, Text: answer.Text,
		Comments: answer.Comments, Tasks: answer.Tasks, By: m.By,
	}
	switch answer.Option {
	case proto.RequestChanges:
		agents, text, err := r.changesWanted(r.byName[a.TaskID], answer)
		if err != nil {
			return nil, err
		}
		resolution.Status = proto.ApprovalRevised
		d.resolve(a, events.PermissionResolved{Resolution: resolution})
		d.tell(agents, events.Message{Text: text, By: m.By, Sender: a.TaskID})
		return d.settle(), nil
	case proto.RejectOnce:
		resolution.Status = proto.ApprovalDenied
	default:
	}
	d.resolve(a, events.PermissionResolved{Resolution: resolution, Key: m.Key})
	return d.settle(), nil
}

// checkAnswer refuses an answer that does not suit what was asked.
func checkAnswer(a *proto.Approval, answer proto.Answer) error {
	id, revises := a.RequestID, answer.Option == proto.RequestChanges
	switch {
	case revises && a.Kind != proto.AskGate:
		return proto.Errorf(proto.CodeInvalid, "%s is an agent's request, and changes can be requested only at a gate", id).
			WithHint("Use axcrew approve, deny or answer. To tell the agent something: axcrew reply %s/%s TEXT", a.RunID, a.TaskID)
	case revises:
	case len(answer.Comments)+len(answer.Tasks) > 0:
		return proto.Errorf(proto.CodeInvalid, "comments and tasks go only with the option %s", proto.RequestChanges)
	case a.Kind == proto.AskQuestion && answer.Option != proto.RejectOnce && answer.Text == "":
		return proto.Errorf(proto.CodeInvalid, "%s is a question, and needs an answer in words", id).
			WithHint("Use: axcrew answer %s TEXT", id)
	case a.Kind != proto.AskQuestion && answer.Text != "":
		return proto.Errorf(proto.CodeInvalid, "%s asks for permission, not for an answer in words", id).
			WithHint("Use axcrew approve or axcrew deny.")
	}
	return nil
}

// AlreadyResolved returns the error that tells a late answerer what came first.
func AlreadyResolved(r proto.Resolution) error {
	what := "was already " + string(r.Status) + " by " + r.By.Name
	switch r.Status {
	case proto.ApprovalExpired:
		what = "has expired"
	case proto.ApprovalCancelled:
		what = "was cancelled, because its task ended or its work is being revised"
	case proto.ApprovalRevised:
		what = "was already sent back for changes by " + r.By.Name
	default:
	}
	return proto.Errorf(proto.CodeConflict, "approval %s %s", r.RequestID, what).
		WithHint("See what is still pending with: axcrew get approvals")
}

// resolve closes an approval. A gate then opens or fails its task; an agent is left to react by itself.
func (d *decision) resolve(a *proto.Approval, r events.PermissionResolved) {
	t := d.byName[a.TaskID]
	r.RequestID = a.RequestID
	d.record(events.Event{
		Time: d.now, Run: d.id, Task: a.TaskID, Attempt: a.Attempt, Device: a.DeviceID,
		Payload: r,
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
		d.lapse(t.asking[0], proto.ApprovalCancelled)
	}
}

// lapse closes an approval that nobody has answered.
func (d *decision) lapse(a *proto.Approval, status proto.ApprovalStatus) {
	d.resolve(a, events.PermissionResolved{Resolution: proto.Resolution{Status: status}})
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
