//go:build linux || darwin

package harness

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/axcrew/axcrew/agentd/modeltest"
)

func TestCommandsThatWantAPersonReturn(t *testing.T) {
	r := newRig(t, script(together(
		shellCall("git init -q && git -c user.name=a -c user.email=a@example.com commit --allow-empty"),
		shellCall("read x"), shellCall("read x < /dev/tty"), shellCall("sleep 300 & echo ok"),
		call("shell", `{"command":"echo begun; sleep 300","timeout":1}`), shellCall("mkfifo p"), read("p"),
	), say("done")))
	r.want(r.finish(), "exit code 1", "exit code 1", "exit code 1", "ok", "stopped after 1 s", "no output", "not a regular file")
}

func TestHugeBinaryOutputIsClipped(t *testing.T) {
	r := newRig(t, script(shellCall(`echo first; head -c 100000000 /dev/zero | tr '\0' x; printf '\0\377\nlast'`), call("tool_output", `{"id":"3.0"}`), say("done")))
	results := r.finish()
	if got := results[0]; !strings.Contains(got, "]\nfirst") || !strings.HasSuffix(got, "last") || len(got) > 33<<10 || !utf8.ValidString(got) {
		t.Errorf("got %d bytes: %.100q", len(got), got)
	}
	r.want(results, "[100000013 bytes of output", "first")
}

func TestBackgroundJobs(t *testing.T) {
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		job := func(n int, more string) modeltest.Reply {
			return call("job", `{"id":"`+strings.TrimPrefix(req.Results()[n], "Started job ")+`"`+more+"}")
		}
		if req.Turn() == 1 {
			return together(job(0, ""), shellCall("echo hi > p"), job(0, `,"wait":60`), job(1, `,"stop":true`), job(1, ""))
		}
		return script(together(call("shell", `{"command":"cat p; exit 3","background":true}`), call("shell", `{"command":"sleep 300","background":true}`)), say(""), say("done"))(req)
	})
	_, err := r.Sandbox.Run(t.Context(), sh("mkfifo p"))
	r.must(err)
	r.want(r.finish(), "Started", "Started", "still running", "no output", "hi\n[exit code 3]", "stopped", "no job")
}

func TestABrokenSandboxSuspendsTheGoal(t *testing.T) {
	r := newRig(t, script(shellCall("true"), say("done")))
	h, err := r.open()
	r.must(err)
	defer h.Close()
	r.must(r.Sandbox.Close())
	if _, err := h.Run(t.Context(), task); err == nil || !strings.Contains(err.Error(), "sandbox") {
		t.Errorf("got %v", err)
	}
}
