package local

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// lastOutput is how long Run waits for output that a background process holds open.
const lastOutput = time.Second

// processes is how a box starts and stops commands.
type processes struct {
	mu      sync.Mutex
	jobs    []job
	stopped bool
}

// Run implements [sandbox.Sandbox].
func (s *box) Run(ctx context.Context, cmd sandbox.Command) (exit sandbox.Exit, err error) {
	if cmd, err = s.complete(cmd); err != nil {
		return exit, err
	}
	if cmd.Terminal != nil {
		return exit, errors.New("a terminal is not supported on Windows")
	}
	process, err := suspended(ctx, cmd.Dir, cmd.Argv)
	if err != nil {
		return exit, err
	}
	process.Dir, process.Env, process.Stdout, process.Stderr = cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr
	if cmd.Stderr == nil {
		process.Stderr = cmd.Stdout
	}
	process.WaitDelay = lastOutput
	if cmd.Stdin != nil {
		input, err := process.StdinPipe()
		if err != nil {
			return exit, err
		}
		// Nothing waits for this: Stdin may block for ever.
		go func() {
			_, _ = io.Copy(input, cmd.Stdin)
			_ = input.Close()
		}()
	}
	if err := s.start(process); err != nil {
		return exit, err
	}
	if err := process.Wait(); process.ProcessState == nil {
		return exit, err
	}
	return sandbox.Exit{Code: process.ProcessState.ExitCode()}, nil
}

func (p *processes) start(process *exec.Cmd) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return errClosed
	}
	p.jobs = slices.DeleteFunc(p.jobs, func(j job) bool {
		idle := !j.busy()
		if idle {
			j.close()
		}
		return idle
	})
	j, err := newJob()
	if err != nil {
		return err
	}
	p.jobs = append(p.jobs, j)
	process.Cancel = func() error {
		p.mu.Lock()
		defer p.mu.Unlock()
		if slices.Contains(p.jobs, j) {
			j.kill()
		}
		return nil
	}
	if err := process.Start(); err != nil {
		return err
	}
	if err := j.adopt(process.Process.Pid); err != nil {
		_ = process.Process.Kill()
		go process.Wait() //nolint:errcheck // It never ran.
		return err
	}
	return nil
}

func (p *processes) stopAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.jobs {
		j.kill()
		j.close()
	}
	p.jobs, p.stopped = nil, true
}

func (*processes) pause()  {}
func (*processes) resume() {}
func (*processes) kill()   {}
