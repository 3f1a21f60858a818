package guest

import (
	"errors"
	"strconv"
	"syscall"
	"unsafe"
)

// rlimitLocks carries the ID of the request that a process stems from. The
// kernel has not enforced this limit since 2.4, and it is inherited through
// setsid, double forks and a cleared environment alike.
const rlimitLocks = 10

const rlimitProcesses = 6

// TimerSlack is in nanoseconds, for the thread that starts a guest. The guest's
// threads inherit it, and so the runtime's monitor, which asks to wake every 20 µs,
// costs next to nothing. The thread that starts commands goes back to the usual.
const TimerSlack, usualTimerSlack = 2_000_000, 50_000

// protect makes the guest adopt its commands' orphans, and keeps commands from
// tracing it, reading its files, or ending it with any signal that can be ignored.
func protect() {
	const setChildSubreaper, ignore, maskSize = 36, 1, 8
	_ = prctl(setChildSubreaper, 1)
	_ = prctl(syscall.PR_SET_DUMPABLE, 0)
	_ = prctl(syscall.PR_SET_TIMERSLACK, usualTimerSlack)
	// The runtime still takes these for its own, so it resets them in each child.
	action := [4]uint64{ignore}
	for _, sig := range []syscall.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS,
		syscall.SIGFPE, syscall.SIGSEGV, syscall.SIGPIPE, syscall.SIGTERM, syscall.SIGSTKFLT, syscall.SIGSYS,
	} {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	}
}

// IDs returns what this process's user and group are called in a sandbox with namespaces.
// Root is called something else, or programs would refuse to run, or try what only root may do.
func IDs() (uid, gid int) {
	const firstUser = 1000
	if syscall.Geteuid() == 0 {
		return firstUser, firstUser
	}
	return syscall.Geteuid(), syscall.Getegid()
}

// KeepRights gives a guest in a new user namespace its [IDs], and the capabilities that it needs to build a sandbox.
func KeepRights(attr *syscall.SysProcAttr) {
	const chown, overrideModes, anyOwner, lowPorts, netAdmin, sysAdmin = 0, 1, 3, 10, 12, 21
	uid, gid := IDs()
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: syscall.Geteuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: syscall.Getegid(), Size: 1}}
	// An overlay does its own work with the rights of whoever mounted it.
	attr.AmbientCaps = []uintptr{sysAdmin, netAdmin, lowPorts, overrideModes, anyOwner, chown}
}

// mark gives a guest its namespaces, and sees to it that signal can find all that any other request starts.
func mark(request *Message, attr *syscall.ProcAttr) error {
	if request.Command.Flags&InNetwork != 0 {
		if err := joinNetwork(attr); err != nil {
			return err
		}
	}
	if attr.Sys.Cloneflags = uintptr(request.Command.Namespaces); attr.Sys.Cloneflags != 0 {
		if attr.Sys.Cloneflags&syscall.CLONE_NEWUSER != 0 {
			KeepRights(attr.Sys)
			// Otherwise the child's ID maps are root's to write. No command can see the guest that starts others.
			_ = prctl(syscall.PR_SET_DUMPABLE, 1)
		}
		return prctl(syscall.PR_SET_TIMERSLACK, TimerSlack)
	}
	if syscall.Getpid() != 1 {
		attr.Sys.Pdeathsig = syscall.SIGKILL
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(rlimitLocks, &limit); err != nil {
		return err
	}
	limit.Cur = min(uint64(request.ID), limit.Max)
	return syscall.Setrlimit(rlimitLocks, &limit)
}

func markOf(pid int) int {
	var limit syscall.Rlimit
	_, _, _ = syscall.RawSyscall6(syscall.SYS_PRLIMIT64, uintptr(pid), rlimitLocks, 0, uintptr(unsafe.Pointer(&limit)), 0, 0)
	return int(limit.Cur)
}

// signal carries out a [Signal] request.
func signal(target int, sig syscall.Signal) (left int) {
	if childless() {
		return 0
	}
	if target == Everything && syscall.Getpid() == 1 {
		_ = syscall.Kill(-1, sig)
		return 1
	}
	pids := descendants()
	for _, pid := range pids {
		if (target == Everything || markOf(pid) == target) && syscall.Kill(pid, sig) == nil {
			left++
		}
	}
	if target == Everything && len(pids) == 0 {
		return 1 // A child forked and exited while /proc was read.
	}
	return left
}

func childless() bool {
	const all, options = 0, syscall.WEXITED | syscall.WNOHANG | syscall.WNOWAIT | syscall.WALL
	var info [128]byte
	_, _, errno := syscall.RawSyscall6(syscall.SYS_WAITID, all, 0, uintptr(unsafe.Pointer(&info)), options, 0, 0)
	return errors.Is(errno, syscall.ECHILD)
}

func countThreads() (threads int) {
	for _, pid := range descendants() {
		var stat syscall.Stat_t
		if syscall.Stat("/proc/"+strconv.Itoa(pid)+"/task", &stat) == nil {
			threads += max(int(stat.Nlink)-2, 1) // a link for each thread
		}
	}
	return threads
}

// descendants returns the processes below the guest, parents first.
func descendants() []int {
	children := map[int][]int{}
	buf := make([]byte, 512)
	for _, pid := range numbersIn("/proc") {
		parent := parentOf(strconv.Itoa(pid), buf)
		children[parent] = append(children[parent], pid)
	}
	pids := children[syscall.Getpid()]
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
		delete(children, pids[i])
	}
	return pids
}

// numbersIn returns the names in a folder that are numbers.
func numbersIn(path string) (numbers []int) {
	dir, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer CloseFiles(dir)
	buf := make([]byte, 4096)
	for {
		n, _ := syscall.ReadDirent(dir, buf)
		if n <= 0 {
			return numbers
		}
		_, _, names := syscall.ParseDirent(buf[:n], -1, nil)
		for _, name := range names {
			if number, err := strconv.Atoi(name); err == nil {
				numbers = append(numbers, number)
			}
		}
	}
}

func openFiles() []int { return numbersIn("/proc/self/fd") }

func parentOf(pid string, buf []byte) int {
	fd, err := syscall.Open("/proc/"+pid+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer CloseFiles(fd)
	n, _ := syscall.Read(fd, buf)
	// The line reads "PID (NAME) STATE PARENT ...", and NAME may hold anything.
	parts := split(string(buf[:max(n, 0)]), ')')
	fields := split(parts[len(parts)-1], ' ')
	if len(fields) < 3 {
		return 0
	}
	parent, _ := strconv.Atoi(fields[2])
	return parent
}

func pause() { _ = syscall.Nanosleep(&syscall.Timespec{Nsec: 500_000}, nil) }

func prctl(option, value uintptr) error {
	_, err := result(syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0))
	return err
}

func result(value, _ uintptr, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(value), nil
}
