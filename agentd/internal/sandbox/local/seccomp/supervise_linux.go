package seccomp

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// handOver makes a call wait for a [Supervisor].
var handOver = code{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}}

// A Supervisor decides about the calls that the [Shared] filter cannot.
type Supervisor struct {
	// Writable says whether commands may change the file at a path that is free of links.
	Writable func(path string) bool
	// Guest is the process that all of theirs stem from.
	Guest int
	// Ports are those at 127.0.0.1 that they may connect to.
	Ports []int
}

// Serve answers the calls that arrive on listener, until that is closed.
func (s Supervisor) Serve(listener *os.File) {
	conn, err := listener.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Read(func(fd uintptr) bool {
		for waiting(fd) {
			s.answer(fd)
		}
		return false
	})
}

// waiting must be asked first, since receiving a call blocks even if the listener should not.
func waiting(listener uintptr) bool {
	for poll := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}; ; {
		if _, err := unix.Poll(poll, 0); !errors.Is(err, unix.EINTR) {
			return poll[0].Revents&unix.POLLIN != 0
		}
	}
}

func (s Supervisor) answer(listener uintptr) {
	var request struct {
		id                        uint64
		thread, flags, call, arch uint32
		instruction               uint64
		arguments                 [6]uint64
	}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return // The thread has stopped waiting.
	}
	reply := struct {
		id, value    uint64
		errno, flags int32
	}{id: request.id}
	var err error
	thread := caller(fmt.Sprint("/proc/", request.thread))
	if read, ok := changes[request.call]; ok {
		err = thread.make(read(request.arguments), s.Writable)
	} else if request.call == unix.SYS_CONNECT {
		err = thread.connect(listener, request.id, request.arguments, s.Ports)
	} else if err = checkSignal(request.call, request.arguments, s.Guest); err == nil {
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE // The target is in a register, which cannot be swapped.
	}
	if err != nil {
		errno, _ := errors.AsType[unix.Errno](err)
		reply.errno = -int32(cmp.Or(errno, unix.EPERM))
	}
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply)) // The thread may have been killed.
}

// ioctl tries again if a signal interrupts it.
func ioctl(listener, request uintptr, argument unsafe.Pointer) error {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, request, uintptr(argument)); errno == 0 {
			return nil
		} else if errno != unix.EINTR {
			return errno
		}
	}
}
