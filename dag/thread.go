package dag

import (
	"maps"
	"slices"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// thread is an agent's conversation, which outlives its attempts.
type thread struct {
	// messages has all that it has been told, with bytes in all. It is known to have read the first heard of them.
	messages     []string
	bytes, heard int
	// continues is whether its next attempt goes on from the last. Otherwise that starts afresh, and is given every message again.
	continues bool
	// delegated has the tasks that it has added, and delegations has them by the key of each call.
	delegated   []*task
	delegations map[string][]*task
	turns
}

// turns is what the attempts of one conversation have come to.
type turns struct {
	proto.Continuation
	// answers has its first answer, which says what it did, and its latest, which says what it changed after that.
	answers []string
	// device has the whole conversation in a session. It is empty if none is known to.
	device proto.DeviceID
	// work has its last commit in each repository, and accepted is work as it was when an attempt last completed.
	work, accepted map[string]proto.CommitID
}

// goOn has the task's next attempt continue its conversation, if it has one that has not been discarded.
func (t *task) goOn() {
	if th := t.thread; th != nil && th.First > t.discarded {
		th.continues, th.Overtaken = true, th.Overtaken || t.unended > 0
	}
}

// markContinuing keeps a task that goes on with its conversation from the devices that are too old for that.
func (r *Run) markContinuing(t *task) {
	if t.thread != nil && t.filled != nil && t.filled.Continues != t.thread.continues {
		t.filled = new(*t.filled)
		t.filled.Continues = t.thread.continues
	}
}

// beginTurn gives an attempt that has just started the messages that its agent may not have read.
func (r *Run) beginTurn(t *task) {
	th := t.thread
	if th == nil {
		return
	}
	if !th.continues {
		th.turns, th.heard = turns{Continuation: proto.Continuation{First: t.attempts}}, 0
	}
	if th.device != t.device {
		th.device, th.Session = t.device, t.attempts
	}
	r.markContinuing(t)
	t.live.steering = slices.Clone(th.messages[th.heard:])
	t.live.messages = proto.Messages{Before: th.heard, Waiting: len(t.live.steering)}
}

// endTurn notes what an agent's attempt has left, if e ends one.
func (r *Run) endTurn(t *task, result proto.Result, e events.Event) {
	th := t.thread
	if th == nil || t.live == nil {
		return
	}
	work, parents := map[string]proto.CommitID{}, merged(t.start, r.ownHeads(t))
	maps.Copy(work, th.work)
	for repo, id := range result.Commits {
		if id.Valid() && !t.spec.NoCommit {
			work[repo] = id
			r.noteCommit(t, id, parents[repo])
		}
	}
	if result.Artifacts > 0 {
		th.Files = t.attempts
	}
	givenUp := e.Serial == 0 // the device may still be at it, so its session cannot be trusted
	if givenUp {
		th.device = ""
	}
	th.work, th.Stopped = work, result.Reason
	th.Lost = givenUp || result.Kept != nil || result.Cause == proto.CauseUnknown && len(result.Commits) == 0
	if result.Cause == "" {
		th.answers = append(slices.Clone(th.answers[:min(len(th.answers), 1)]), result.Outputs["result"])
		th.heard, th.accepted, th.Overtaken = t.live.messages.Before+len(t.live.steering), work, false
	}
}

// continuation returns nil unless the task's current attempt goes on from an earlier one.
func (r *Run) continuation(t *task) *proto.Continuation {
	if !t.filled.Continues {
		return nil
	}
	c := t.thread.Continuation
	c.Heads, c.Proposed = r.ownHeads(t), r.proposedBy(t)
	return &c
}

// ownHeads returns where an agent's conversation has left the repositories that it has changed, merged with its needs' work.
func (r *Run) ownHeads(t *task) proto.Heads { return r.onTopOf(t.start, t.thread.work) }

// onTopOf returns the heads of the repositories that have a commit: it, and those of start that it does not build on.
func (r *Run) onTopOf(start proto.Heads, commits map[string]proto.CommitID) proto.Heads {
	heads := proto.Heads{}
	for repo, id := range commits {
		heads[repo] = r.independent(append([]proto.CommitID{id}, start[repo]...))
	}
	return heads
}

// merged returns start, with those repositories replaced that later has.
func merged(start, later proto.Heads) proto.Heads {
	if len(later) == 0 {
		return start
	}
	all := proto.Heads{}
	maps.Copy(all, start)
	maps.Copy(all, later)
	return all
}
