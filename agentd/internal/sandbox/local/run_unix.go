//go:build linux || darwin

package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// grace is a variable so that tests need not wait.
var grace = sandbox.Grace

// processes is how a box starts and stops commands.
type processes struct {
	guest  *link
	cgroup *cgroup.Group // nil without limits
	// maxProcesses is the RLIMIT_NPROC of commands, or 0 to leave it.
	maxProcesses int
	// crowded is set once it has been killed for having too many processes.
	crowded atomic.Bool
	// wrapper goes before each command line.
	wrapper []string
	// prepare, if set, is called before each command.
	prepare func() error

	// starting is held while a command is sent, so that none follows stopAll to the guest.
	starting sync.Mutex
	// stopped is set as stopAll begins, and released as it ends, when the guest may go on to serve another sandbox.
	stopped, released bool
}

// Run implements [sandbox.Sandbox].
func (s *box) Run(ctx context.Context, cmd sandbox.Command) (exit sandbox.Exit, err error) {
	if cmd, err = s.complete(cmd); err != nil {
		return exit, err
	}
	if err := ctx.Err(); err != nil {
		return exit, err
	}
	request := guest.Message{Op: guest.Run, Command: guest.Command{Argv: cmd.Argv, Env: cmd.Env, Dir: cmd.Dir, Wrapper: s.wrapper, Processes: s.maxProcesses}}
	var streams streams
	defer streams.finish()
	kills := s.kills()
	replies, err := s.start(cmd, &request, &streams)
	if err != nil {
		return exit, err
	}
	var reply *guest.Message
	select {
	case reply = <-replies:
	case <-ctx.Done():
		s.stop(request.ID)
		reply = <-replies
	}
	switch {
	case reply == nil:
		exit.Code = 128 + int(syscall.SIGKILL)
	case reply.Error != "":
		return exit, errors.New(reply.Error)
	default:
		exit.Code = reply.Number
	}
	exit.OutOfMemory = exit.Code != 0 && s.kills() > kills
	exit.TooManyProcesses = exit.Code != 0 && s.crowded.Swap(false)
	return exit, nil
}

func (s *box) start(cmd sandbox.Command, request *guest.Message, streams *streams) (<-chan *guest.Message, error) {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.stopped {
		return nil, errClosed
	}
	if s.prepare != nil {
		if err := s.prepare(); err != nil {
			return nil, err
		}
	}
	defer func() { guest.CloseFiles(request.FDs...) }()
	connect := streams.pipes
	if cmd.Terminal != nil {
		connect = s.terminal(streams)
	}
	if err := connect(cmd, request); err != nil {
		return nil, fmt.Errorf("connect the command's input and output: %w", err)
	}
	if s.cgroup != nil {
		entrance, fds, err := s.cgroup.Entrance()
		request.FDs = append(request.FDs, fds...)
		if err != nil {
			return nil, err
		}
		request.Command.Wrapper = slices.Concat(entrance, s.wrapper)
	}
	return s.guest.send(request)
}

func (p *processes) kills() int {
	if p.cgroup == nil {
		return 0
	}
	return p.cgroup.Kills()
}

// stop ends all that one request started, or [guest.Everything], and waits for that.
func (p *processes) stop(id int) {
	if !p.guest.signal(id, syscall.SIGTERM) {
		return
	}
	deadline := time.Now().Add(grace)
	// A stopped process hears nothing until it is continued.
	for sig, pause := syscall.SIGCONT, time.Millisecond; p.guest.signal(id, sig); pause = min(2*pause, 50*time.Millisecond) {
		time.Sleep(pause)
		if time.Now().After(deadline) {
			sig = syscall.SIGKILL
		}
	}
}

func (p *processes) stopAll() {
	p.starting.Lock()
	p.stopped = true
	p.starting.Unlock()
	if p.guest != nil {
		p.stop(guest.Everything)
	}
	p.starting.Lock()
	p.released = true
	p.starting.Unlock()
}

func (p *processes) pause()  { p.guest.signal(guest.Everything, syscall.SIGSTOP) }
func (p *processes) resume() { p.guest.signal(guest.Everything, syscall.SIGCONT) }

func (p *processes) kill() {
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.released || p.guest == nil {
		return
	}
	// One pass can miss a fork, but a process that waits for a disk must not hold the caller up.
	for deadline := time.Now().Add(time.Second); time.Now().Before(deadline) && p.guest.signal(guest.Everything, syscall.SIGKILL); {
		time.Sleep(time.Millisecond)
	}
}
