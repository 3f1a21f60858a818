package dag

import (
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// maxThreadBytes bounds all that one agent is told.
const maxThreadBytes = 32 << 20

// Reply passes a person's words to an agent, whatever it is doing. One that asks a question is answered,
// one that has yet to finish reads them before its next step, and one that has finished is revised.
// The name can be empty if the run has one agent. A message whose key has been used changes nothing.
func (r *Run) Reply(name string, m events.Message, now time.Time) ([]events.Event, error) {
	if _, repeated := r.replies[m.Key]; repeated {
		return nil, nil
	}
	t, err := r.addressee(name)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(t.asking, func(a *proto.Approval) bool { return a.Kind == proto.AskQuestion }); i >= 0 {
		return r.answer(t.asking[i].RequestID, proto.Answer{Option: proto.AllowOnce, Text: m.Text}, m, now)
	}
	return r.say(t, m, now)
}

// Replied says what became of the reply that had a key.
func (r *Run) Replied(key string) proto.Replied { return r.replies[key] }

// Steer is [Run.Reply] for an agent that is at work. It answers no question.
func (r *Run) Steer(name, text string, by proto.Actor, now time.Time) ([]events.Event, error) {
	const hint = "An agent can be steered only while it is running. `axcrew reply` reaches it at any time."
	t := r.byName[name]
	switch {
	case t == nil:
		return nil, r.noSuchTask(name)
	case !t.spec.IsAgent():
		return nil, notAnAgent(name)
	case t.live == nil:
		return nil, proto.Errorf(proto.CodeConflict, "task %q is %s", name, t.status).WithHint(hint)
	case !t.isListening():
		return nil, proto.Errorf(proto.CodeConflict, "the agent of task %q has finished, and would not read this", name).WithHint(hint)
	}
	if err := r.checkReachable(t, text); err != nil {
		return nil, err
	}
	return r.steer(t, events.Message{Text: text, By: by}, now), nil
}

func (r *Run) steer(t *task, m events.Message, now time.Time) []events.Event {
	d := r.decide(events.InputRequest, now)
	d.emit(t, events.AgentSteered{Message: m})
	return d.events
}

func notAnAgent(name string) error {
	return proto.Errorf(proto.CodeConflict, "task %q is not an agent", name).WithHint("Only a task with a prompt reads messages.")
}

// addressee returns the agent that a reply is for.
func (r *Run) addressee(name string) (*task, error) {
	agents := r.tasks
	if name != "" {
		agents = r.named(nil, name)
		if t := r.byName[name]; t != nil && t.spec.Fan != nil && t.spec.Fan.Each.IsAgent() && len(t.offspring()) == 0 {
			return nil, proto.Errorf(proto.CodeConflict, "the matrix %q has no tasks now", name).
				WithHint("See why with: axcrew describe run %s", r.id)
		}
		if len(agents) == 0 {
			return nil, r.noSuchTask(name)
		}
	}
	agents = slices.DeleteFunc(slices.Clone(agents), func(t *task) bool {
		return !t.spec.IsAgent() || name == "" && (t.superseded || t.isDelegated())
	})
	switch {
	case len(agents) == 1:
		return agents[0], nil
	case len(agents) > 1:
		return nil, proto.Errorf(proto.CodeInvalid, "%s has several agents: %s", r.id, someOf(agents, 20)).
			WithHint("Name one, as in %s/%s.", r.id, agents[0].spec.Name)
	case name != "":
		return nil, notAnAgent(name)
	}
	return nil, proto.Errorf(proto.CodeConflict, "%s has no agent to reply to", r.id).WithHint("Only a task with a prompt reads messages.")
}

func (r *Run) say(t *task, m events.Message, now time.Time) ([]events.Event, error) {
	if err := r.checkReachable(t, m.Text); err != nil {
		return nil, err
	}
	d := r.decide(events.InputRequest, now)
	d.tell([]*task{t}, m)
	return d.settle(), nil
}

// checkReachable refuses a message that an agent would never read.
func (r *Run) checkReachable(t *task, text string) error {
	refuse := func(why string) *proto.Error { return proto.Errorf(proto.CodeConflict, "task %q %s", t.spec.Name, why) }
	switch {
	case strings.TrimSpace(text) == "":
		return proto.Errorf(proto.CodeInvalid, "the message is empty")
	case t.thread.bytes+len(text) > maxThreadBytes:
		return proto.Errorf(proto.CodeTooLarge, "task %q has been told as much as a task can be, %d MiB", t.spec.Name, maxThreadBytes>>20)
	case r.cancelling != nil && !r.Ended():
		return refuse("is in a run that is being cancelled").WithHint("Reply once it has stopped.")
	case t.superseded:
		return refuse("has been superseded").WithHint("See the tasks that took its place with: axcrew describe run %s", r.id)
	case t.isDelegated() && t.hasFinished():
		return refuse("has given its result to "+t.parent.spec.Name).WithHint("Reply to %s/%s.", r.id, t.parent.spec.Name)
	case t.status == proto.TaskSkipped:
		return refuse("was skipped, because " + t.result.Reason)
	case t.status.Ended() && t.attempts == 0:
		return refuse("never started: "+t.result.Reason).WithHint("Start it with `axcrew retry %s`, and then reply.", r.id)
	}
	return nil
}

// isListening reports whether an agent has yet to say that it has read its last message.
func (t *task) isListening() bool { return !t.status.Ended() && (t.live == nil || !t.live.delivering) }

// hasFinished reports whether an agent would need another attempt to read a message.
func (t *task) hasFinished() bool {
	return !t.isListening() || t.live != nil && t.live.stop.Cause != ""
}

// tell gives agents a message, and revises those that have ended.
func (d *decision) tell(agents []*task, m events.Message) {
	var ended []*task
	for _, t := range agents {
		if t.status.Ended() {
			ended = append(ended, t)
		}
		if t.hasFinished() {
			d.emit(t, events.TaskRevised{Message: m})
		} else {
			d.emit(t, events.AgentSteered{Message: m})
		}
	}
	if len(ended) == 0 {
		return
	}
	if m.By.Name != "" {
		d.revise(ended, "")
	} else {
		d.revise(ended, m.Sender)
	}
}

// hear adds a message to an agent's thread.
func (r *Run) hear(t *task, m events.Message, effect proto.Effect) {
	th := t.thread
	th.messages, th.bytes = append(th.messages, m.Text), th.bytes+len(m.Text)
	r.noteReply(m.Key, t, effect)
	if effect == proto.Steered {
		if t.live != nil {
			t.live.steering = append(t.live.steering, m.Text)
		}
		return
	}
	t.recalled = t.live != nil
	t.goOn()
	if m.By.Name != "" {
		clear(r.revisions)
	}
	if m.Sender == "" && r.overBudget() { // whoever may reply may also retry
		r.spent = proto.Usage{}
	}
}

func (r *Run) noteReply(key string, t *task, effect proto.Effect) {
	if key != "" {
		r.replies[key] = proto.Replied{Task: t.spec.Name, Effect: effect}
	}
}
