//go:build linux || darwin

package harness

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent"
	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local"
	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

var (
	say, shellCall, write, read = modeltest.Say, modeltest.Shell, modeltest.Write, modeltest.Read
	call, together, script      = modeltest.Call, modeltest.Together, modeltest.Script

	task = session.Prompt{Key: "task", Text: "do the task"}
)

// A rig is a crew task's agent on a real sandbox. Each run opens the harness
// anew, as a restarted daemon would.
type rig struct {
	testing.TB
	Options
	Task
	model *modeltest.Server
	dir   string
	// settings is added to config.yaml.
	settings string

	mu      sync.Mutex
	updates []acp.Update
}

func newRig(t testing.TB, respond modeltest.Responder) *rig {
	r := &rig{TB: t, model: modeltest.Start(t, respond), dir: t.TempDir()}
	r.Config.Home, r.SessionID = t.TempDir(), "s"
	backend, err := local.New(local.Options{StateDir: t.TempDir(), Hide: []string{r.Config.Home}})
	r.must(err)
	t.Cleanup(func() { r.must(backend.Close()) })
	r.Sandbox, err = backend.Open(t.Context(), sandbox.Spec{Workspace: r.dir})
	r.must(err)
	r.Update = func(u acp.Update) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.updates = append(r.updates, u)
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) open() (*Harness, error) {
	err := os.WriteFile(r.Config.Path(), []byte(r.model.Config()+r.settings), 0o600)
	o := r.Options
	if err == nil {
		o.Config, err = config.Load(r.Config.Home)
	}
	if err != nil {
		return nil, err
	}
	return ForTask(o, r.Task)
}

func (r *rig) run(ctx context.Context, p session.Prompt) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	h, err := r.open()
	if err != nil {
		return "", err
	}
	defer h.Close()
	return h.Run(ctx, p)
}

// finish runs the task to its answer, and returns the results that the model saw last.
func (r *rig) finish() []string {
	r.Helper()
	_, err := r.run(r.Context(), task)
	r.must(err)
	return r.lastRequest().Results()
}

// start runs the task in the background, and returns how to wait for it.
func (r *rig) start(ctx context.Context) (wait func() error) {
	done := make(chan error, 1)
	go func() {
		_, err := r.run(ctx, task)
		done <- err
	}()
	return func() error { return <-done }
}

func (r *rig) lastRequest() modeltest.Request {
	all := r.model.Requests()
	return all[len(all)-1]
}

func (r *rig) logPath() string { return filepath.Join(Sessions(r.Config).Dir, r.SessionID+session.Ext) }

func (r *rig) put(name, content string) {
	r.Helper()
	r.must(r.Sandbox.Files().WriteFile(name, []byte(content), 0o644))
}

// file returns "" for a file that is missing.
func (r *rig) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(data)
}

func (r *rig) wantFile(name, want string) {
	r.Helper()
	if got := r.file(name); got != want {
		r.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// want checks that each text contains its part.
func (r *rig) want(texts []string, parts ...string) {
	r.Helper()
	if len(texts) != len(parts) {
		r.Fatalf("got %q, want %q", texts, parts)
	}
	for i, part := range parts {
		if !strings.Contains(texts[i], part) {
			r.Errorf("text %d is %q, want it to contain %q", i, texts[i], part)
		}
	}
}

// A pending approval waits for its answer.
type pending struct {
	agent.Approval
	answer chan proto.Answer
}

func (p pending) choose(c proto.Option) { p.answer <- proto.Answer{Option: c} }

// approvals makes the test the one who answers.
func (r *rig) approvals() <-chan pending {
	asked := make(chan pending, 100)
	r.Approve = func(ctx context.Context, a agent.Approval) (proto.Answer, error) {
		p := pending{a, make(chan proto.Answer, 1)}
		asked <- p
		select {
		case answer := <-p.answer:
			return answer, nil
		case <-ctx.Done():
			return proto.Answer{}, ctx.Err()
		}
	}
	return asked
}

// ended reports the ID of each call that gets its result.
func (r *rig) ended() <-chan string {
	ids := make(chan string, 100)
	r.Update = func(u acp.Update) {
		if u.Call.Status == acp.Completed || u.Call.Status == acp.Failed {
			ids <- u.Call.ID
		}
	}
	return ids
}

func next[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(time.Minute):
		t.Fatal("nothing happened for a minute")
		panic("unreachable")
	}
}

func sh(script string) sandbox.Command { return sandbox.Command{Argv: []string{"sh", "-c", script}} }
