package guest

import (
	"errors"
	"runtime"
	"syscall"
	"unsafe"
)

// Package syscall predates these. They are the same on every architecture that we build for.
const (
	sysMoveMount             = 429
	sysMountSetattr          = 442
	sysLandlockCreateRuleset = 444
	sysLandlockAddRule       = 445
	sysLandlockRestrictSelf  = 446
	setNoNewPrivs            = 38
	openPath                 = 0x200000 | syscall.O_CLOEXEC
)

// system is the state that steps share.
type system struct {
	ruleset int
	// made holds the folders that are known to exist and not to be links.
	made map[string]bool
	// reserved runs functions on a thread that kept its rights.
	reserved chan func()
}

// unconfined calls f on the reserved thread, if there is one.
func (s *system) unconfined(f func()) {
	if s.reserved == nil {
		f()
		return
	}
	done := make(chan struct{})
	s.reserved <- func() {
		defer close(done)
		f()
	}
	<-done
}

func (s *system) setup(request, reply *Message) error {
	for _, step := range request.Steps {
		var err error
		switch step.Kind {
		case Isolate:
			err = failed("enter the namespaces", isolate(step.Data))
		case RaiseLoopback:
			err = failed("raise the loopback", raiseLoopback(reply))
		case Ruleset, Scope:
			err = failed("create a Landlock ruleset", s.createRuleset(step))
		case Allow:
			err = failed("allow "+step.Path, s.allow(step))
		case Filter, Supervised:
			err = failed("install the seccomp filter", filter(step, reply))
		case Attach:
			err = failed("attach "+step.Path, attach(request.FDs[step.Flags], step.Path))
		case Join:
			err = failed("join "+step.Path, writeZero(step.Path))
		case Reserve:
			s.reserve()
		case Confine:
			err = failed("give up rights", s.confine())
		default:
			err = failed("mount "+step.Path, s.mount(step))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeZero(path string) error {
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer CloseFiles(fd)
	_, err = syscall.Write(fd, []byte("0"))
	return err
}

func isolate(hostname string) error {
	if err := syscall.Sethostname([]byte(hostname)); err != nil {
		return err
	}
	return syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")
}

func raiseLoopback(reply *Message) error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer CloseFiles(fd)
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		flags [12]uint16
	}{[syscall.IFNAMSIZ]byte{'l', 'o'}, [12]uint16{syscall.IFF_UP}}
	if _, err := result(syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request)))); err != nil {
		return err
	}
	if writeZero("/proc/sys/net/ipv4/ip_unprivileged_port_start") == nil { // If it cannot, only the high ports are free.
		reply.FDs = openAll("/proc/self/ns/net", "/proc/self/net/dev", "/proc/self/net/sockstat")
	}
	return nil
}

// openAll returns none unless it can open all.
func openAll(paths ...string) (fds []int) {
	for _, path := range paths {
		fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err != nil {
			CloseFiles(fds...)
			return nil
		}
		fds = append(fds, fd)
	}
	return fds
}

// joinNetwork moves the calling thread to the network whose namespace is the last of a command's files, and takes that from them.
func joinNetwork(attr *syscall.ProcAttr) error {
	last := len(attr.Files) - 1
	setns := map[string]uintptr{"amd64": 308, "arm64": 268}[runtime.GOARCH]
	_, err := result(syscall.RawSyscall(setns, attr.Files[last], syscall.CLONE_NEWNET, 0))
	attr.Files = attr.Files[:last]
	return err
}

func (s *system) createRuleset(step Step) (err error) {
	attr := struct{ files, network, scoped uint64 }{files: uint64(step.Flags)}
	if step.Kind == Scope {
		const abstractSockets, signals = 1, 2
		attr.scoped = abstractSockets | signals
	}
	s.ruleset, err = result(syscall.RawSyscall(sysLandlockCreateRuleset, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0))
	return err
}

func (s *system) allow(step Step) error {
	fd, err := syscall.Open(step.Path, openPath|syscall.O_NOFOLLOW, 0)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EACCES) {
		return nil
	} else if err != nil {
		return err
	}
	defer CloseFiles(fd)
	const pathBeneath = 1
	rule := struct {
		rights uint64
		fd     int32
	}{uint64(step.Flags), int32(fd)}
	_, err = result(syscall.RawSyscall6(sysLandlockAddRule, uintptr(s.ruleset), pathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
	return err
}

func filter(step Step, reply *Message) error {
	if err := prctl(setNoNewPrivs, 1); err != nil {
		return err
	}
	code := syscall.SockFprog{
		Len:    uint16(len(step.Data) / syscall.SizeofSockFilter),
		Filter: (*syscall.SockFilter)(unsafe.Pointer(unsafe.StringData(step.Data))),
	}
	if step.Kind == Filter {
		const modeFilter = 2
		_, err := result(syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, modeFilter, uintptr(unsafe.Pointer(&code))))
		return err
	}
	const setFilter, newListener, waitKillable = 1, 1 << 3, 1 << 5
	call := map[string]uintptr{"amd64": 317, "arm64": 277}[runtime.GOARCH]
	listener, err := result(syscall.RawSyscall(call, setFilter, newListener|waitKillable, uintptr(unsafe.Pointer(&code))))
	reply.FDs, err = one(listener, err)
	return err
}

func (s *system) reserve() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for f := range work {
			f()
		}
	}()
	work <- func() {} // The thread must exist before the main one is confined.
	s.reserved = work
}

// confine binds only the calling thread, from which every command is forked.
// With no new privileges allowed, not even root regains a capability by exec.
func (s *system) confine() error {
	_ = prctl(syscall.PR_SET_TIMERSLACK, usualTimerSlack) // It may have started another guest.
	if err := prctl(setNoNewPrivs, 1); err != nil {
		return err
	}
	if s.ruleset != 0 {
		if _, err := result(syscall.RawSyscall(sysLandlockRestrictSelf, uintptr(s.ruleset), 0, 0)); err != nil {
			return err
		}
	}
	const version3 = 0x20080522
	header, none := [2]uint32{version3}, [6]uint32{}
	_, err := result(syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0))
	return err
}
