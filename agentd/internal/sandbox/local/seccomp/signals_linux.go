package seccomp

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// signalRules hands over the calls that name a process to signal, for a Landlock that cannot keep signals in.
func signalRules() (rules code) {
	// Where the signal is among each call's arguments. Go sends itself SIGURG all the time, and others ignore it.
	for call, signal := range map[uint32]uint32{
		unix.SYS_KILL: 1, unix.SYS_TKILL: 1, unix.SYS_RT_SIGQUEUEINFO: 1, unix.SYS_TGKILL: 2, unix.SYS_RT_TGSIGQUEUEINFO: 2,
	} {
		rules = append(rules, on(call, argument(signal), allowIf(uint32(unix.SIGURG)), handOver)...)
	}
	return slices.Concat(rules,
		refuseCalls(unix.ENOSYS, unix.SYS_PIDFD_SEND_SIGNAL), // Callers fall back on kill.
		// A file's owner is sent signals about it.
		on(unix.SYS_FCNTL, argument(1), when(unix.BPF_JEQ, unix.F_SETOWN, handOver), when(unix.BPF_JEQ, unix.F_SETOWN_EX, refuse(unix.EPERM)), allow),
	)
}

// checkSignal refuses a call whose target, which may be a process group, is not the guest or below it.
func checkSignal(call uint32, arguments [6]uint64, guest int) error {
	target := int(int32(arguments[0]))
	if call == unix.SYS_FCNTL {
		target = int(int32(arguments[2]))
	}
	switch {
	case target == 0: // Its own group is in a session of the sandbox's.
		return nil
	case target == -1:
		return unix.EPERM
	case target > 0:
		return checkBelow(target, guest)
	}
	processes, _ := os.ReadDir("/proc")
	err := error(unix.ESRCH)
	for _, entry := range processes {
		pid, _ := strconv.Atoi(entry.Name())
		if _, group := kinOf(pid); group == -target {
			if err = checkBelow(pid, guest); err == nil {
				break
			}
		}
	}
	return err
}

func checkBelow(pid, ancestor int) error {
	for at := pid; at != ancestor; {
		switch parent, _ := kinOf(at); {
		case parent < 0 && at == pid:
			return unix.ESRCH
		case parent <= 0:
			return unix.EPERM
		default:
			at = parent
		}
	}
	return nil
}

// kinOf returns a process's parent and group, which are -1 if there is no such process.
func kinOf(pid int) (parent, group int) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group); err != nil {
		return -1, -1
	}
	return parent, group
}
