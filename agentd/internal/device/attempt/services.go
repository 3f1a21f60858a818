package attempt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/agentd/internal/device/script"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/image"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// A service is asked whether it is ready after firstProbe, and then after twice as long each time.
const firstProbe, lastProbe = 10 * time.Millisecond, 500 * time.Millisecond

// service is one of the task's. With an image it has a sidecar, and otherwise it runs in the task's own sandbox.
type service struct {
	proto.Service
	image image.Image
	env   []string
	// sidecar is its index among those of the sandbox.
	sidecar int

	mu sync.Mutex
	// said is the end of its output, and of its ready script's.
	said report.Tail
}

func (s *service) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.said.Write(p)
}

func (s *service) show(output io.Writer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for line := range strings.Lines(string(s.said)) {
		fmt.Fprintf(output, "%s | %s\n", s.Name, strings.TrimSuffix(line, "\n"))
	}
}

// planServices pulls the images of the task's services, and adds a sidecar to spec for each.
func (a *Attempt) planServices(ctx context.Context, spec *sandbox.Spec, output io.Writer) (services []*service, err error) {
	for _, asked := range a.Task.Services {
		s := &service{Service: asked, sidecar: len(spec.Sidecars)}
		services = append(services, s)
		if s.env, err = a.variables(s.Env); err != nil {
			return nil, err
		}
		if s.Image == "" {
			continue
		}
		if s.image, err = a.pull(ctx, s.Image, output); err != nil {
			return nil, err
		}
		dir, err := a.workspace.NewScratch()
		if err != nil {
			return nil, err
		}
		spec.Sidecars = append(spec.Sidecars, sandbox.Spec{Workspace: dir, Root: sandbox.Root{Layers: []string{s.image.Root}, Env: s.image.Env, Writable: true}})
	}
	return services, nil
}

// startServices returns once all are ready. Each starts when the one before it is. They end with the sandbox.
func (a *Attempt) startServices(ctx context.Context, box taskBox, services []*service, output io.Writer) error {
	for _, s := range services {
		if err := a.startService(ctx, box, s, output); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			s.show(output)
			return fmt.Errorf("the service %s %w", s.Name, err)
		}
	}
	return nil
}

func (a *Attempt) startService(ctx context.Context, box taskBox, s *service, output io.Writer) error {
	run, err := a.commandOf(box, s, s.Run)
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	ready, err := a.commandOf(box, s, s.Ready)
	if err != nil {
		return fmt.Errorf("cannot start: %w", err)
	}
	timeout := cmp.Or(time.Duration(s.Timeout), proto.DefaultServiceTimeout)
	starting, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("was not ready after %s", timeout))
	defer cancel()
	starting, fail := context.WithCancelCause(starting)
	defer fail(nil)
	a.services.Go(func() {
		err := run(context.WithoutCancel(ctx))
		if err == nil { // it may have left a server in the background
			return
		}
		if starting.Err() != nil && a.serviceWanted.Load() {
			s.show(output)
			fmt.Fprintf(output, "ax: the service %s has ended: %v\n", s.Name, err)
		}
		fail(fmt.Errorf("ended before it was ready: %w", err))
	})
	for pause := firstProbe; s.Ready != "" && ready(starting) != nil; pause = min(2*pause, lastProbe) {
		if !sleep.For(starting, pause) {
			return context.Cause(starting)
		}
	}
	return nil
}

// commandOf returns a function that runs a script where the service is. No script stands for its image's own command.
func (a *Attempt) commandOf(box taskBox, s *service, text string) (run func(context.Context) error, err error) {
	var where sandbox.Sandbox = box
	cmd := sandbox.Command{Argv: s.image.Command, Env: s.env, Stdout: s}
	if s.Image != "" {
		where, cmd.Dir = box.Remote.(sandbox.Local).Sidecar(s.sidecar), path.Join("/", s.image.Dir)
	}
	switch {
	case text == "":
	case s.Image == "":
		cmd.Argv, err = a.saveScript(box, text)
	default:
		name := script.Name(a.Task.Shell)
		cmd.Argv, err = script.Command(text, a.Task.Shell, path.Join(sandbox.Workspace, name)), where.Files().WriteFile(name, []byte(text), 0o600)
	}
	return func(ctx context.Context) error { return sandbox.Do(ctx, where, cmd) }, err
}
