//go:build linux || darwin

package local

import (
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// terminal returns what [streams.pipes] is for a command that asks for a pseudo-terminal.
func (p *processes) terminal(s *streams) func(sandbox.Command, *guest.Message) error {
	return func(cmd sandbox.Command, request *guest.Message) error {
		// The guest opens it, so that it has a name in the sandbox's own /dev.
		reply, err := p.guest.call(&guest.Message{Op: guest.OpenTerminal})
		if err != nil {
			return err
		}
		device, err := terminalDevice(reply.FDs[0])
		if err != nil {
			guest.CloseFiles(reply.FDs...)
			return err
		}
		request.FDs = append(request.FDs, device)
		request.Command.Flags |= guest.Terminal
		master := pollable(reply.FDs[0])
		resize(master, cmd.Terminal.Size)
		s.deliver(master, cmd.Stdout)
		if cmd.Stdin != nil {
			go io.Copy(master, cmd.Stdin) //nolint:errcheck // Nothing waits for this: Stdin may block for ever.
		}
		exited := make(chan struct{})
		s.atExit = append(s.atExit, func() { close(exited) })
		s.delivering.Go(func() { followSize(master, cmd.Terminal.Resize, exited) })
		return repeatLast(request, 2)
	}
}

func followSize(master *os.File, sizes <-chan sandbox.Size, exited <-chan struct{}) {
	for {
		select {
		case size, ok := <-sizes:
			if !ok {
				return
			}
			resize(master, size)
		case <-exited:
			return
		}
	}
}

func resize(master *os.File, size sandbox.Size) {
	if raw, err := master.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Cols})
		})
	}
}
