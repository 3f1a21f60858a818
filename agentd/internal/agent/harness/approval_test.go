//go:build linux || darwin

package harness

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/proto"
)

func inOrder(t *testing.T, asked <-chan pending, n int) (all []pending) {
	for range n {
		all = append(all, next(t, asked))
	}
	slices.SortFunc(all, func(a, b pending) int { return strings.Compare(a.Key, b.Key) })
	return all
}

func TestApprovalOutlastsARestartAndTheCallRunsOnce(t *testing.T) {
	r := newRig(t, script(shellCall("echo x >> log"), shellCall("echo x >> log"), say("done")))
	r.Permissions = map[string]string{"shell": "ask"}
	asked := r.approvals()
	ctx, stop := context.WithCancel(t.Context())
	wait := r.start(ctx)
	before := next(t, asked)
	stop()
	if err := wait(); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	r.wantFile("log", "")

	wait = r.start(t.Context())
	after := next(t, asked)
	after.choose(proto.AllowOnce)
	second := next(t, asked)
	second.answer <- proto.Answer{Option: proto.RejectOnce, Reason: "once is enough"}
	r.must(wait())
	if before.Key != after.Key || second.Key == after.Key || after.Detail != "echo x >> log" {
		t.Errorf("asked %+v, %+v, then %+v", before.Approval, after.Approval, second.Approval)
	}
	r.wantFile("log", "x\n")
	r.want(r.lastRequest().Results(), "no output", "once is enough")
}

func TestEachPendingCallFollowsItsOwnAnswer(t *testing.T) {
	for name, create := range map[string]func(string) modeltest.Reply{
		"writes":   func(file string) modeltest.Reply { return write(file, "x") },
		"commands": func(file string) modeltest.Reply { return shellCall("printf x > " + file) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, script(together(create("a"), create("b"), create("c")), say("done")))
			r.Permissions = map[string]string{"shell": "ask", "write": "ask"}
			asked, ended := r.approvals(), r.ended()
			wait := r.start(t.Context())
			p := inOrder(t, asked, 3)
			p[2].choose(proto.AllowOnce)
			p[0].choose(proto.RejectOnce)
			next(t, ended)
			next(t, ended)
			if got := r.file("a") + "," + r.file("b") + "," + r.file("c"); got != ",,x" {
				t.Errorf("the files hold %q", got)
			}
			p[1].choose(proto.AllowOnce)
			r.must(wait())
			r.wantFile("a", "")
			r.wantFile("b", "x")
		})
	}
}

func TestCommandsApprovedTogetherKeepTheirOrder(t *testing.T) {
	r := newRig(t, script(together(shellCall("printf a >> log"), shellCall("printf b >> log"), shellCall("printf c >> log")), say("done")))
	r.Permissions = map[string]string{"shell": "ask"}
	asked := r.approvals()
	wait := r.start(t.Context())
	for _, p := range slices.Backward(inOrder(t, asked, 3)) {
		p.choose(proto.AllowOnce)
	}
	r.must(wait())
	r.wantFile("log", "abc")
}

func TestADeniedCallStillOrdersThoseAroundIt(t *testing.T) {
	r := newRig(t, script(together(write("a", "new"), shellCall("rm a"), read("a")), say("done")))
	r.Permissions = map[string]string{"shell": "deny", "write": "ask"}
	r.put("a", "old")
	asked, ended := r.approvals(), r.ended()
	wait := r.start(t.Context())
	p := next(t, asked)
	next(t, ended)
	p.choose(proto.AllowOnce)
	r.must(wait())
	r.want([]string{p.Diff}, "-old")
	r.want(r.lastRequest().Results(), "Changed a", "Denied", "new")
}

func TestSessionGrantCoversWhatWasShownAndOutlastsARestart(t *testing.T) {
	r := newRig(t, script(shellCall("echo a"), shellCall("echo b"), shellCall("echo a"), say("done")))
	r.Permissions = map[string]string{"shell": "ask"}
	asked := r.approvals()
	ctx, stop := context.WithCancel(t.Context())
	wait := r.start(ctx)
	next(t, asked).choose(proto.AllowSession)
	next(t, asked)
	stop()
	_ = wait()
	r.Approve = nil
	r.want(r.finish(), "a\n", "--allow shell", "a\n")
}

func TestNothingLoosensTheDevicesPolicy(t *testing.T) {
	r := newRig(t, script(together(shellCall("echo hi"), write("a", "x"), read("b")), say("done")))
	r.settings = "permissions: {shell: ask, write: deny}"
	r.Permissions = map[string]string{"shell": "allow", "write": "allow"}
	r.put(".ax/config.yaml", "permissions: {shell: allow, write: allow, read: deny, rules: [{tool: shell, match: 'echo *', decision: allow}]}")
	r.want(r.finish(), "needs approval", "forbid write", "forbid read")
}

func TestALinkMadeInTheSameRoundDoesNotPassARule(t *testing.T) {
	r := newRig(t, script(together(shellCall("ln -s .env plain"), read("plain")), read("plain"), say("done")))
	r.settings = "permissions: {rules: [{tool: read, match: .env, decision: deny}]}"
	r.put(".env", "secret")
	r.want(r.finish(), "no output", "leads somewhere else", "Denied")
}

func TestAFailingHookLeavesTheCallForLater(t *testing.T) {
	r := newRig(t, script(shellCall("echo x >> log"), say("done")))
	lost := errors.New("the attempt is no longer ours")
	r.BeforeCall = func(context.Context) error { return lost }
	if _, err := r.run(t.Context(), task); !errors.Is(err, lost) {
		t.Fatalf("got %v", err)
	}
	r.wantFile("log", "")
	r.BeforeCall = nil
	r.finish()
	r.wantFile("log", "x\n")
}
