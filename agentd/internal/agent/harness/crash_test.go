//go:build linux || darwin

package harness

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/proto/acp"
)

// threeCalls fills a small window quickly, and gives each command a mark of its own.
func threeCalls(t *testing.T, rounds int) *rig {
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		switch {
		case !req.Offers("shell"):
			return say("summary")
		case bytes.Contains(req.Body, []byte("wrap up")) || req.Index > rounds:
			return say("done")
		}
		return together(read("big"), shellCall(fmt.Sprintf("echo %d >> marks", req.Index)), read("big"))
	})
	r.model.Window = 8000
	r.put("big", strings.Repeat("text\n", 500))
	return r
}

// The model's server fails the test on any request that parts a call from its result.
func TestAnyPrefixOfALogCarriesOn(t *testing.T) {
	r := threeCalls(t, 7)
	r.finish()
	log, err := os.ReadFile(r.logPath())
	r.must(err)
	if !bytes.Contains(log, []byte(`"compaction"`)) {
		t.Fatal("the session was never compacted")
	}
	random := rand.New(rand.NewPCG(1, 2))
	end := 0
	for line := range bytes.Lines(log) {
		for _, next := range []session.Prompt{task, {Text: "wrap up"}} {
			r.must(os.WriteFile(r.logPath(), log[:end+random.IntN(len(line))], 0o600))
			r.put("marks", "")
			if answer, err := r.run(t.Context(), next); err != nil || answer != "done" {
				t.Fatalf("cut after %d bytes: %q, %v", end, answer, err)
			}
			whole := log[:end]
			unstarted := bytes.Count(whole, []byte(" marks")) - bytes.Count(whole, []byte(`"started"`))
			if ran := strings.Count(r.file("marks"), "\n"); (next.Key == task.Key && ran != unstarted) || (next.Key != task.Key && ran > 0) {
				t.Fatalf("cut after %d bytes: %d commands ran, and %d had not started", end, ran, unstarted)
			}
			_, err = Sessions(r.Config).Read(r.SessionID, func(session.Record) {})
			r.must(err)
		}
		end += len(line)
	}
}

func TestInterruptionsAtRandomNeverRepeatACommand(t *testing.T) {
	r := threeCalls(t, 60)
	random := rand.New(rand.NewPCG(3, 4))
	for interruptions := 0; ; interruptions++ {
		ctx, stop := context.WithCancel(t.Context())
		fuse := 1 + random.IntN(14)
		r.Update = func(acp.Update) {
			if fuse--; fuse == 0 {
				stop()
			}
		}
		_, err := r.run(ctx, task)
		if err != nil && ctx.Err() == nil {
			t.Fatal(err)
		}
		if stop(); err == nil && interruptions < 20 {
			t.Fatalf("finished after only %d interruptions", interruptions)
		} else if err == nil {
			break
		}
	}
	seen := map[string]bool{}
	for mark := range strings.Lines(r.file("marks")) {
		if seen[mark] {
			t.Errorf("command %s ran twice", mark)
		}
		seen[mark] = true
	}
	if len(seen) == 0 {
		t.Error("no command ran")
	}
}
