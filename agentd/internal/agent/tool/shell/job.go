package shell

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

const maxJobs = 32

// patientWait is the fewest seconds for which a check counts as waiting for a job, and not as a model going in circles.
const patientWait = 10

// A job is a command in the background. It is forgotten once its end has been reported.
type job struct {
	out  Capture
	stop context.CancelFunc
	// code and err are set when done closes.
	done chan struct{}
	code int
	err  error
}

func (s *Shell) start(ctx context.Context, p params) (tool.Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs) == maxJobs {
		return tool.Result{}, fmt.Errorf("there are too many jobs; stop some of %s", slices.Sorted(maps.Keys(s.jobs)))
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	// The ID is random so that one from before a restart names no other job.
	id, j := strings.ToLower(rand.Text()[:6]), &job{stop: stop, done: make(chan struct{})}
	s.jobs[id] = j
	go func() {
		defer close(j.done)
		defer stop()
		j.code, j.err = s.run(ctx, p.Command, cmp.Or(p.Timeout, maxTimeout), &j.out)
	}()
	return tool.Result{Text: "Started job " + id}, nil
}

type jobParams struct {
	ID   string `json:"id"`
	Wait int    `json:"wait,omitempty" jsonschema:"Seconds to wait for it to end"`
	Stop bool   `json:"stop,omitempty"`
}

func (s *Shell) planJob(p jobParams) (tool.Plan, error) {
	title := "Check job "
	if p.Stop {
		title = "Stop job "
	}
	return tool.Plan{Title: title + p.ID, Kind: acp.Execute, Repeatable: true, Patient: p.Wait >= patientWait, Run: func(ctx context.Context, env tool.Env) (tool.Result, error) {
		return s.check(ctx, p, env.Mask)
	}}, nil
}

func (s *Shell) check(ctx context.Context, p jobParams, mask tool.Mask) (tool.Result, error) {
	s.mu.Lock()
	j := s.jobs[p.ID]
	s.mu.Unlock()
	if j == nil {
		return tool.Result{}, fmt.Errorf("there is no job %q; jobs do not outlast a restart", p.ID)
	}
	if p.Stop {
		j.stop()
		<-j.done
	}
	select {
	case <-j.done:
	case <-time.After(time.Duration(min(p.Wait, maxTimeout))*time.Second + time.Millisecond):
		return tool.Result{Text: annotate(j.out.takeLines(mask), "still running")}, nil
	case <-ctx.Done():
		return tool.Result{}, ctx.Err()
	}
	s.mu.Lock()
	delete(s.jobs, p.ID)
	s.mu.Unlock()
	switch {
	case p.Stop && j.err != nil:
		return tool.Result{Text: annotate(j.out.Take(mask), "stopped")}, nil
	case j.err == nil && j.code == 0:
		return tool.Result{Text: annotate(j.out.Take(mask), "exit code 0")}, nil
	}
	return report(j.out.Take(mask), j.code, j.err)
}

// Close stops the jobs, and waits for them.
func (s *Shell) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range s.jobs {
		j.stop()
	}
	for _, j := range s.jobs {
		<-j.done
	}
}
