package crew

import (
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// talk is what the simulation knows of agents, their messages and their commits, apart from the crew.
type talk struct {
	assignments map[proto.AttemptID]proto.Assignment
	orders      map[proto.AttemptID]proto.Order
	// read has each conversation's messages by number, under the attempt that began it.
	read map[proto.AttemptID]map[int]string
	// replies has those that were accepted, by key.
	replies map[string]reply
	parents map[proto.CommitID][]proto.CommitID
}

type reply struct {
	run  proto.RunID
	task string
}

func newTalk() *talk {
	return &talk{
		assignments: map[proto.AttemptID]proto.Assignment{}, orders: map[proto.AttemptID]proto.Order{},
		read: map[proto.AttemptID]map[int]string{}, replies: map[string]reply{}, parents: map[proto.CommitID][]proto.CommitID{},
	}
}

var inRepo = []proto.Workspace{{Checkouts: []proto.Checkout{{Repo: "repo"}}}}

// enrich turns some of a graph's tasks into agents, loops, matrices and used workflows.
func (s *simulation) enrich(tasks []proto.TaskSpec) proto.Plan {
	inner := []proto.TaskSpec{
		{Name: "write", Prompt: "go", Workspaces: inRepo},
		{Name: "test", Run: "true", Needs: []string{"write"}, Workspaces: inRepo, Revise: &proto.Revise{Task: "write", Max: 1}, Approval: pick(s, []string{"", "ok?"})},
	}
	for i := range tasks {
		t := &tasks[i]
		t.Workspaces, t.AllowFailure = inRepo, s.IntN(6) == 0
		if t.Run != "" && s.IntN(2) == 0 {
			t.Run, t.Prompt, t.Delegate = "", "go", &proto.Delegate{Max: 3}
		}
		if len(t.Needs) > 0 && s.IntN(3) == 0 {
			t.Revise = &proto.Revise{Task: pick(s, t.Needs), Max: 2, If: pick(s, []string{"", "", "true", "tasks." + t.Name + ".outputs.list == '[]'"})}
		}
		if len(t.Needs) > 0 && s.IntN(6) == 0 {
			t.From = t.Needs[:s.IntN(2)]
		}
		if s.IntN(6) == 0 {
			t.Run, t.Prompt, t.Workspaces, t.Delegate, t.Uses = "", "", nil, nil, "inner"
		}
		if len(t.Needs) > 0 && s.IntN(3) == 0 {
			each := *t
			each.Needs, each.MaxParallel, each.FailFast = nil, s.IntN(3), s.IntN(3) == 0
			list := proto.Axis{Key: "n", List: "${{ tasks." + t.Needs[0] + ".outputs.list ?? '[0]' }}"}
			*t = proto.TaskSpec{Name: t.Name, Needs: t.Needs, If: t.If, Flow: proto.Flow{Fan: &proto.Fan{Each: &each, Matrix: proto.Matrix{Axes: []proto.Axis{list}}}}}
		}
	}
	return proto.Plan{
		Tasks: tasks, Subflows: map[string]*proto.Subflow{"inner": {Tasks: inner}},
		Repos:       []proto.Repo{{Name: "repo", Source: &proto.Source{}}},
		Concurrency: pick(s, []*proto.Concurrency{nil, nil, nil, {Group: "g"}, {Group: "g", Cancel: s.IntN(4) == 0}}),
	}
}

// speak replies to a task, perhaps with a key that has been used, or requests changes at a gate.
func (s *simulation) speak(id proto.RunID) {
	if s.talk == nil {
		return
	}
	key, task := fmt.Sprint(id, " reply ", s.IntN(12)), pick(s, slices.Collect(s.run(id).Names()))
	if pending := s.PendingApprovals(); len(pending) > 0 && s.IntN(2) == 0 {
		a := pick(s, pending)
		_ = s.request(a.RunID, func(r *dag.Run, now time.Time) ([]events.Event, error) {
			return r.Resolve(a.RequestID, proto.Answer{Option: proto.RequestChanges, Text: fmt.Sprint("change ", len(s.log))}, admin, now)
		})
		return
	}
	err := s.request(id, func(r *dag.Run, now time.Time) ([]events.Event, error) {
		return r.Reply(task, events.Message{Text: key, By: admin, Key: key}, now)
	})
	if _, repeated := s.replies[key]; err == nil && !repeated {
		s.replies[key] = reply{id, task}
	}
}

func (s *simulation) isAgent(id proto.AttemptID) bool {
	return s.talk != nil && s.assignments[id].Task.Prompt != ""
}

func (s *simulation) begin(a proto.Assignment) {
	if s.talk == nil {
		return
	}
	s.assignments[a.Attempt] = a
	if a.Task.Approval != "" {
		s.checkApproved(a)
	}
	if plan := s.run(a.Attempt.Run).Plan; plan.Concurrency != nil && s.leaderOf(line{"", "g"}).ID() != a.Attempt.Run {
		s.t.Fatalf("%s started out of turn", a.Attempt)
	}
}

func (s *simulation) hear(order proto.Order) {
	if !s.isAgent(order.Attempt) || order.Stop != "" {
		return
	}
	a := s.assignments[order.Attempt]
	s.orders[a.Attempt] = order.After(s.orders[a.Attempt])
	first := a.Attempt
	if a.Continuation != nil {
		first.Number = a.Continuation.First
	}
	if s.read[first] == nil {
		s.read[first] = map[int]string{}
	}
	for i, text := range s.orders[a.Attempt].Steering {
		if earlier, known := s.read[first][a.Messages.Before+i]; known && earlier != text {
			s.t.Fatalf("%s has %q under the number of %q", a.Attempt, text, earlier)
		}
		s.read[first][a.Messages.Before+i] = text
	}
}

func (s *simulation) delegate(d *simulated, id proto.AttemptID) {
	jobs := slices.Repeat([]proto.Job{{Prompt: "go"}}, 1+s.IntN(2))
	s.post(d, id, proto.Report{Delegation: &proto.Delegation{Key: fmt.Sprint(s.IntN(2)), Jobs: jobs, Parallel: 1}})
}

// succeed ends an attempt, unless it is an agent's that the gateway has yet to let finish.
func (s *simulation) succeed(d *simulated, id proto.AttemptID) {
	if s.talk == nil {
		s.end(d, id, success)
		return
	}
	if order := s.orders[id]; s.isAgent(id) && !order.Finished {
		s.post(d, id, proto.Report{Finish: &proto.Finish{Read: new(len(order.Steering))}})
		return
	}
	a, commit := s.assignments[id], proto.CommitID(fmt.Sprintf("%040x", len(s.parents)+1))
	s.parents[commit] = a.Handover.Heads["repo"]
	if a.Continuation != nil {
		s.parents[commit] = slices.Concat(s.parents[commit], a.Continuation.Heads["repo"])
	}
	if a.Handover.Reviewed {
		s.post(d, id, proto.Report{Change: &proto.Change{Commit: commit, Review: &proto.Review{}}})
	}
	s.end(d, id, proto.Result{
		Commits: map[string]proto.CommitID{"repo": commit}, Outputs: map[string]string{"list": pick(s, []string{"[]", "[1]", "[1,2,3]", "[1,2]", "oops"})},
	})
}

// checkApproved checks that a task with a gate starts only from commits that its latest approval showed.
func (s *simulation) checkApproved(a proto.Assignment) {
	var shown []proto.CommitID
	for _, approval := range s.run(a.Attempt.Run).Approvals() {
		if approval.TaskID == a.Attempt.Task && approval.Kind == proto.AskGate {
			shown = nil
			for _, review := range approval.Changes {
				if approval.Status == proto.ApprovalAllowed {
					shown = append(shown, review.Commit)
				}
			}
		}
	}
	for i := 0; i < len(shown); i++ {
		for _, parent := range s.parents[shown[i]] {
			if !slices.Contains(shown, parent) {
				shown = append(shown, parent)
			}
		}
	}
	for _, head := range a.Handover.Heads["repo"] {
		if !slices.Contains(shown, head) {
			s.t.Fatalf("%s starts from %s, and its gate showed %v", a.Attempt, head, shown)
		}
	}
}

// checkMessages checks that each reply is in the log once, and that an agent whose work counts has read each of its messages once.
func (s *simulation) checkMessages() {
	sent, copies := map[reply][]string{}, map[string]int{}
	for _, e := range s.log {
		var m events.Message
		switch p := e.Payload.(type) {
		case events.AgentSteered:
			m = p.Message
		case events.TaskRevised:
			m = p.Message
		default:
			continue
		}
		copies[m.Key]++
		sent[reply{e.Run, e.Task}] = append(sent[reply{e.Run, e.Task}], m.Text)
	}
	for key := range s.replies {
		same(s.t, copies[key], 1)
	}
	for to, texts := range sent {
		task := s.task(to.run, to.task)
		if task.Status != proto.TaskCompleted || task.Superseded || s.wasCancelled(to.run) {
			continue
		}
		read := s.read[proto.AttemptID{Run: to.run, Task: to.task, Number: task.Conversation}]
		for i, text := range texts {
			if read[i] != text || len(read) != len(texts) {
				s.t.Fatalf("%v was told %q, and has read %v", to, texts, read)
			}
		}
	}
}

func (s *simulation) wasCancelled(id proto.RunID) bool {
	return slices.ContainsFunc(s.log, func(e events.Event) bool { return e.Run == id && e.Kind() == "run.cancelling" })
}
