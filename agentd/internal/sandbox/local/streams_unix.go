//go:build linux || darwin

package local

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// streams carries one command's input and output.
type streams struct {
	// atExit is called when the command's own process has exited.
	atExit     []func()
	delivering sync.WaitGroup
}

// finish returns when all that the command wrote has been delivered.
func (s *streams) finish() {
	for _, f := range s.atExit {
		f()
	}
	s.delivering.Wait()
}

// pipes adds the command's ends of new pipes to request.
func (s *streams) pipes(cmd sandbox.Command, request *guest.Message) error {
	const readEnd, writeEnd = 0, 1
	open := func(theirs int) (*os.File, error) {
		fds, err := pipe()
		if err != nil {
			return nil, err
		}
		request.FDs = append(request.FDs, fds[theirs])
		return pollable(fds[1-theirs]), nil
	}
	if cmd.Stdin == nil {
		request.Command.Flags |= guest.EmptyInput
	} else {
		input, err := open(readEnd)
		if err != nil {
			return err
		}
		// Nothing waits for this: Stdin may block for ever.
		go func() {
			_, _ = io.Copy(input, cmd.Stdin)
			_ = input.Close()
		}()
		s.atExit = append(s.atExit, func() { _ = input.Close() })
	}
	output, err := open(writeEnd)
	if err != nil {
		return err
	}
	s.deliver(output, cmd.Stdout)
	if cmd.Stderr == nil {
		return repeatLast(request, 1)
	}
	if output, err = open(writeEnd); err == nil {
		s.deliver(output, cmd.Stderr)
	}
	return err
}

// repeatLast adds n copies of request's last file to it.
func repeatLast(request *guest.Message, n int) error {
	for range n {
		fd, err := unix.FcntlInt(uintptr(request.FDs[len(request.FDs)-1]), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return err
		}
		request.FDs = append(request.FDs, fd)
	}
	return nil
}

func pollable(fd int) *os.File {
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_NONBLOCK)
	return os.NewFile(uintptr(fd), "sandbox")
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// deliver copies from r to w until the command exits. It then discards what
// background processes write, which would die of a closed pipe.
func (s *streams) deliver(r *os.File, w io.Writer) {
	if w == nil {
		w = io.Discard
	}
	s.atExit = append(s.atExit, func() { _ = r.SetReadDeadline(time.Unix(1, 0)) })
	s.delivering.Add(1)
	go func() {
		defer r.Close()
		held := copyUntilExit(r, w)
		s.delivering.Done()
		if held {
			_, _ = io.Copy(io.Discard, r)
		}
	}()
}

// copyUntilExit says whether r may still have a writer. A w that fails does not hold the command up.
func copyUntilExit(r *os.File, w io.Writer) (held bool) {
	buf := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buf)
	for {
		n, err := r.Read(buf[:])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return false
		}
		_, _ = w.Write(buf[:n])
	}
	// The rest of what the command wrote is in the pipe, which can hold only so much.
	_ = r.SetReadDeadline(time.Time{})
	raw, err := r.SyscallConn()
	if err != nil {
		return false
	}
	_ = raw.Read(func(fd uintptr) bool {
		for left := pipeSize(fd); left > 0; {
			n, err := syscall.Read(int(fd), buf[:])
			if held = n > 0 || errors.Is(err, syscall.EAGAIN); n <= 0 {
				break
			}
			_, _ = w.Write(buf[:n])
			left -= n
		}
		return true
	})
	return held
}
