package guest

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const rlimitProcesses = unix.RLIMIT_NPROC

type system struct{}

func (system) setup(_, _ *Message) error { return errors.ErrUnsupported }

func protect() {}

func openFiles() (fds []int) {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			fds = append(fds, fd)
		}
	}
	return fds
}

// sessions holds the request that began each process group.
var sessions = map[int32]int{}

// label begins the variable by which a process that left its parent is known.
// macOS has no way to adopt orphans.
func label() string { return "AX_COMMAND=" + strconv.Itoa(syscall.Getpid()) + "." }

// mark sees to it that signal can find all that the request starts.
func mark(request *Message, attr *syscall.ProcAttr) error {
	attr.Env = append(attr.Env, label()+strconv.Itoa(request.ID))
	return nil
}

// signal carries out a [Signal] request.
func signal(target int, sig syscall.Signal) (left int) {
	const zombie = 5
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", syscall.Getuid())
	live := map[int32]int{}
	for _, p := range processes {
		if id := markOf(int(p.Proc.P_pid)); id != 0 {
			live[p.Eproc.Pgid] = id
		} else if id, ok := sessions[p.Eproc.Pgid]; ok {
			live[p.Eproc.Pgid] = id
		}
	}
	sessions = live
	for _, p := range processes {
		id, ours := sessions[p.Eproc.Pgid]
		ours = ours || int(p.Eproc.Ppid) == syscall.Getpid()
		if ours && (target == Everything || id == target) && p.Proc.P_stat != zombie && syscall.Kill(int(p.Proc.P_pid), sig) == nil {
			left++
		}
	}
	return left
}

// childless cannot tell: orphans go to launchd.
func childless() bool { return false }

func markOf(pid int) int {
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	_, rest, _ := bytes.Cut(arguments, []byte("\x00"+label()))
	value, _, _ := bytes.Cut(rest, []byte{0})
	id, _ := strconv.Atoi(string(value))
	return id
}

func pause() { time.Sleep(time.Millisecond) }

// countThreads is never asked for.
func countThreads() int { return 0 }

func (system) unconfined(f func()) { f() }
