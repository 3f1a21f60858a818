package crew

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

// commit completes a task with a commit that is made of one digit.
func (m *machine) commitAs(task, digit string) {
	id := proto.CommitID(strings.Repeat(digit, 40))
	m.sync(0, m.about(task, proto.Report{Change: &proto.Change{Commit: id, Review: &proto.Review{}}}))
	m.finish(task, proto.Result{Commits: map[string]proto.CommitID{"app": id}})
}

func TestAnApprovalDoesNotCoverTheWorkOfALaterRetry(t *testing.T) {
	for name, c := range map[string]struct {
		gate    proto.TaskSpec
		changes bool
	}{
		"a gate":                  {always(proto.TaskSpec{Name: "gate", Needs: []string{"b"}}), true},
		"a gate with a command":   {always(shell("gate", "b")), true},
		"a gate further on":       {proto.TaskSpec{Name: "gate", Needs: []string{"between"}}, true},
		"a retry with no changes": {always(proto.TaskSpec{Name: "gate", Needs: []string{"b"}}), false},
	} {
		t.Run(name, func(t *testing.T) {
			m := newWorld(t).pair("laptop", nil)
			c.gate.Approval = "ok?"
			b := shell("b")
			b.Workspaces = []proto.Workspace{{Checkouts: []proto.Checkout{{Repo: "app"}}}}
			id := m.submitPlan(proto.Plan{Repos: []proto.Repo{{Name: "app"}}, Tasks: []proto.TaskSpec{
				b, always(proto.TaskSpec{Name: "between", Needs: []string{"b"}}), c.gate, shell("push", "gate", "b"), shell("last", "push"),
			}})
			m.sync(1)
			m.finish("b", failure)
			same(t, m.answer(m.PendingApprovals()[0], proto.AllowOnce), nil)
			if m.sync(1) == "gate" {
				m.finish("gate", success)
			}
			same(t, m.retry(id, ""), nil)
			m.restart(0)
			same(t, m.sync(1), "b")
			if c.changes {
				m.commitAs("b", "1")
				same(t, m.sync(1), "")
				again := m.PendingApprovals()[0]
				same(t, again.Changes[0].Commit, proto.CommitID(strings.Repeat("1", 40)))
				same(t, m.answer(again, proto.AllowOnce), nil)
			} else {
				m.finish("b", success)
			}
			same(t, m.sync(1), "push")
			m.finish("push", success)
			same(t, m.sync(1), "last")
			m.checkReplay()
		})
	}
}
