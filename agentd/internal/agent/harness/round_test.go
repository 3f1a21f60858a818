//go:build linux || darwin

package harness

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

func TestIndependentCallsRunFourAtATime(t *testing.T) {
	var round []modeltest.Reply
	for i := range 8 {
		round = append(round, write(fmt.Sprint("dir/", i), "x"))
	}
	r := newRig(t, script(together(round...), say("done")))
	var admitted, finished atomic.Int32
	four := make(chan struct{})
	r.Update = func(u acp.Update) {
		if u.Call.Status == acp.Completed {
			finished.Add(1)
		}
	}
	r.BeforeCall = func(ctx context.Context) error {
		n := admitted.Add(1)
		if n-finished.Load() > 4 {
			t.Error("more than four calls are running")
		}
		if n == 4 {
			close(four)
		}
		select {
		case <-four:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	r.want(r.finish(), "dir/0", "dir/1", "dir/2", "dir/3", "dir/4", "dir/5", "dir/6", "dir/7")
}

func TestDependentCallsSeeEachOthersWork(t *testing.T) {
	r := newRig(t, script(together(
		read("d/a"), write("d/a", "one"), read("link"), call("patch", `{"edits":[{"path":"link","old":"one","new":"two"}]}`),
		call("search", `{"pattern":"two"}`), shellCall("cat d/a; echo three > d/a"), read("d/a"),
	), say("done")))
	_, err := r.Sandbox.Run(t.Context(), sh("ln -s d/a link"))
	r.must(err)
	r.want(r.finish(), "does not exist", "Created", "one", "Changed", "d/a:1:two", "two", "three")
}

func TestSearchLeavesOutWhatARuleProtects(t *testing.T) {
	r := newRig(t, script(call("search", `{"pattern":"KEY"}`), say("done")))
	r.settings = "permissions: {rules: [{tool: read, match: '*.env', decision: deny}, {tool: read, match: private/, decision: ask}]}"
	for _, name := range []string{"a/prod.env", "private/key", "readme"} {
		r.put(name, "KEY")
	}
	if got := r.finish()[0]; got != "readme:1:KEY" {
		t.Errorf("got %q", got)
	}
}

func delegate(prompt string) modeltest.Reply {
	return call("subagent", map[string]string{"prompt": prompt})
}

// tree has each agent that may start two subagents do so.
func tree(req modeltest.Request) modeltest.Reply {
	switch {
	case req.Turn() > 0:
		return say("(" + strings.Join(req.Results(), " ") + ")")
	case req.Offers("subagent"):
		return together(delegate("left"), delegate("right"))
	}
	return say("leaf")
}

func TestSubagentsNestToTheirDepthWithOneSlot(t *testing.T) {
	for depth, want := range []string{"leaf", "(leaf leaf)", "((leaf leaf) (leaf leaf))"} {
		var alone sync.Mutex
		r := newRig(t, func(req modeltest.Request) modeltest.Reply {
			if !alone.TryLock() {
				t.Error("two agents are working at once")
				return tree(req)
			}
			defer alone.Unlock()
			return tree(req)
		})
		r.settings = "subagents: {depth: 5, concurrency: 1}"
		r.Subagents = config.Subagents{Depth: &depth}
		answer, err := r.run(t.Context(), task)
		total := r.updates[len(r.updates)-1].Usage.Total
		if err != nil || answer != want || total.Steps != len(r.model.Requests()) {
			t.Errorf("depth %d: %q, %v, with %d steps for %d requests", depth, answer, err, total.Steps, len(r.model.Requests()))
		}
	}
}

func TestASubagentResumesAndOnlyNarrows(t *testing.T) {
	child := script(shellCall("echo x >> log"), write("a", "x"), say("report"))
	parent := script(delegate("free"), call("subagent", `{"prompt":"look","read_only":true}`), say("done"))
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		if req.Prompt() == task.Text {
			return parent(req)
		}
		return child(req)
	})
	r.Permissions = map[string]string{"write": "ask"}
	asked := r.approvals()
	ctx, stop := context.WithCancel(t.Context())
	wait := r.start(ctx)
	before := next(t, asked)
	stop()
	_ = wait()
	wait = r.start(t.Context())
	after := next(t, asked)
	after.choose(proto.AllowSession)
	r.must(wait())
	r.want([]string{after.Key}, before.Key)
	r.wantFile("log", "x\n")
	requests := r.model.Requests()
	r.want(requests[len(requests)-2].Results(), "forbid shell", "forbid write")
}

// BenchmarkRound times a round of checkpointed calls, with the two requests around it.
func BenchmarkRound(b *testing.B) {
	for _, mix := range []string{"reads", "mixed"} {
		for _, size := range []int{128, 1024} {
			b.Run(fmt.Sprint(mix, "/", size), func(b *testing.B) {
				round := make([]modeltest.Reply, size)
				r := newRig(b, func(req modeltest.Request) modeltest.Reply {
					return script(together(round...), say("done"))(req)
				})
				r.model.Window, r.model.Forget, r.Update = 1_000_000, true, nil
				for i := range round {
					name := fmt.Sprint("dir/", i/2)
					r.put(name, "text")
					if round[i] = read(name); mix == "mixed" && i%2 == 0 {
						round[i] = write(name, "new")
					}
				}
				for b.Loop() {
					r.SessionID = session.NewID()
					_, err := r.run(b.Context(), task)
					r.must(err)
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*size), "ms/call")
			})
		}
	}
}

func TestAStuckSubagentFailsOnlyItsCall(t *testing.T) {
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		if req.Prompt() == task.Text {
			return script(delegate("ramble"), say("done"))(req)
		}
		return modeltest.Reply{Text: "and", Finish: "length"}
	})
	r.want(r.finish(), "output limit")
}
