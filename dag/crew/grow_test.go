package crew

import (
	"fmt"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func fan(name, list string, flow proto.Flow, needs ...string) proto.TaskSpec {
	each := &proto.TaskSpec{Run: "true", Flow: flow}
	return proto.TaskSpec{Name: name, Needs: needs, Flow: proto.Flow{Fan: &proto.Fan{Each: each, Matrix: proto.Matrix{Axes: []proto.Axis{{Key: "n", List: list}}}}}}
}

func TestMatrixKeepsToMaxParallelAndFailsFast(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	id := w.submit(fan("part", "[1,2,3,4]", proto.Flow{MaxParallel: 2, FailFast: true}), shell("after", "part"))
	same(t, laptop.sync(4), "part-1 part-2")
	w.restart(0)
	laptop.finish("part-2", success)
	same(t, laptop.sync(4), "part-3")
	w.skip()
	laptop.finish("part-3", failure)
	laptop.finish("part-1", proto.Result{Cause: proto.CauseCancelled})
	w.expect("task.failed:part-3 task.stopping:part-1 task.cancelled:part-4 task.cancelled:part-1 task.failed:part task.skipped:after run.failed")

	// A retry keeps the tasks that completed, and one from the matrix itself makes all anew.
	same(t, w.retry(id, ""), nil)
	same(t, laptop.sync(4), "part-1 part-3")
	same(t, w.cancel(id), nil)
	laptop.finish("part-1", failure)
	laptop.finish("part-3", failure)
	same(t, w.retry(id, "part"), nil)
	same(t, laptop.sync(4), "part-5 part-6")
	same(t, fmt.Sprint(w.run(id).Summary().Counts), "map[pending:4 running:2]")
	w.checkReplay()
}

func TestAllowedFailurePassesButARefusedGateNeverDoes(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", nil)
	allowed := proto.Flow{AllowFailure: true}
	id := w.submitPlan(proto.Plan{
		Subflows: map[string]*proto.Subflow{"gated": {Tasks: []proto.TaskSpec{{Name: "gate", Approval: "ok?"}}}},
		Tasks: []proto.TaskSpec{
			{Name: "lint", Run: "true", Flow: allowed},
			{Name: "use", Needs: []string{"lint"}, Flow: proto.Flow{AllowFailure: true, Uses: "gated"}},
			shell("ship", "use"),
		},
	})
	laptop.sync(1)
	laptop.finish("lint", failure)
	w.skip()
	same(t, w.answer(w.PendingApprovals()[0], proto.RejectOnce), nil)
	w.expect("permission.resolved:use.gate task.failed:use.gate task.failed:use task.skipped:ship run.failed")
	same(t, w.task(id, "lint").Excused, true)
}

func TestGrowthKeepsToTheLimitsOfASubmission(t *testing.T) {
	w := newWorld(t)
	big := fan("big", "[1,2,3]", proto.Flow{})
	big.Fan.Matrix.Axes = append(big.Fan.Matrix.Axes, proto.Axis{Key: "m", Values: make([]string, 40)})
	big.Fan.Each.Run = string(make([]byte, 900<<10))
	id := w.submit(big)
	same(t, w.task(id, "big").Reason, "its 120 tasks would take the run past the limit of 100000 tasks, 2000000 needs or 64 MiB")
}

func TestDelegatedTaskHasNoMoreThanItsParent(t *testing.T) {
	w := newWorld(t)
	laptop := w.pair("laptop", proto.Labels{"trusted": "yes"})
	lead := agentTask("lead")
	lead.Delegate, lead.Budget, lead.Device = &proto.Delegate{Max: 5}, proto.Budget{Steps: 40, USD: 4}, proto.Labels{"trusted": "yes", "name": "laptop"}
	lead.Permissions, lead.Resources.Requests.MilliCPU = map[string]string{"shell": "ask"}, 4000
	lead.Shell = proto.ShellPOSIX
	id := w.submit(lead)
	laptop.sync(1)
	request := proto.Delegation{Key: "a", Jobs: []proto.Job{{Prompt: "${{ run.id }}"}, {Prompt: "b"}}, Parallel: 1}
	laptop.sync(0, laptop.about("lead", proto.Report{Usage: &proto.Spent{Usage: proto.Usage{Steps: 10, USD: 1}}}), laptop.about("lead", proto.Report{Delegation: &request}))
	same(t, laptop.sync(2, laptop.about("lead", proto.Report{Delegation: &request})), "lead.sub-1")
	child := laptop.holding[1].Task
	same(t, child.Shell, lead.Shell)
	same(t, fmt.Sprint(child.Prompt, child.Budget, child.Permissions, child.Depth), "${{ run.id }}{10 0 1} map[shell:ask] 1")
	same(t, w.run(id).Standing("lead.sub-1").Spec.Device.String(), "trusted=yes")

	laptop.sync(0, laptop.about("lead.sub-1", proto.Report{Usage: &proto.Spent{Usage: proto.Usage{Steps: 10}}}))
	w.skip()
	laptop.sync(0, laptop.about("lead", proto.Report{Usage: &proto.Spent{Usage: proto.Usage{Steps: 30}}}))
	laptop.finish("lead", failure)
	w.expect("agent.usage:lead task.stopping:lead task.failed:lead task.stopping:lead.sub-1 task.cancelled:lead.sub-2")
}

func TestAgentBehindDiscardedWorkStartsAfreshThroughLaterRevisions(t *testing.T) {
	for name, discard := range map[string]func(*world, proto.RunID) error{
		"revised": func(w *world, id proto.RunID) error { return w.reply(id, "plan") },
		"retried": func(w *world, id proto.RunID) error { return w.retry(id, "plan") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			laptop := w.pair("laptop", nil)
			id := w.submit(agentTask("plan"), fan("part", "[1]", proto.Flow{}, "plan"), agentTask("polish", "part"))
			continues := func(tasks ...string) (last bool) {
				for _, task := range tasks {
					same(t, laptop.sync(1), task)
					last = laptop.holding[0].Continuation != nil
					laptop.finish(task, success)
				}
				return last
			}
			continues("plan", "part-1", "polish")
			same(t, discard(w, id), nil)
			laptop.sync(1)
			laptop.finish("plan", failure)
			same(t, w.reply(id, "plan"), nil)
			same(t, continues("plan", "part-2", "polish"), false)
			same(t, w.reply(id, "polish"), nil)
			same(t, continues("polish"), true)
			w.checkReplay()
		})
	}
}
