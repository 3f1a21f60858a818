package seccomp

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

type code = []unix.SockFilter

// maxAllocation is the most bytes that a command can take of a disk without writing them.
const maxAllocation = 64 << 20

// Namespaced returns the filter for commands that have namespaces of their own.
// It closes what namespaces do not divide, and the kernel's widest attack surfaces.
func Namespaced() (string, error) {
	return assemble(
		on(unix.SYS_SOCKET, argument(0),
			allowIf(unix.AF_UNIX), allowIf(unix.AF_INET), allowIf(unix.AF_INET6), allowIf(unix.AF_NETLINK),
			refuse(unix.EAFNOSUPPORT)),
	)
}

// Shared returns the filter for commands that share the host's namespaces. It
// also closes every way to reach a socket by itself, or another process's IPC object. It needs a [Supervisor].
func Shared(superviseSignals bool) (string, error) {
	var signals code
	if superviseSignals {
		signals = signalRules()
	}
	return assemble(signals, socketRules(),
		refuseCalls(unix.EPERM, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP,
			unix.SYS_SEMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL),
		attributeRules(),
		// Another process's limits may be read, but not set.
		on(unix.SYS_PRLIMIT64, argument(0), allowIf(0),
			argument(2), when(unix.BPF_JEQ, 0, slices.Concat(upperHalf(2), allowIf(0))), refuse(unix.EPERM)),
	)
}

func assemble(rules ...code) (string, error) {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return "", fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	const x32, setOwner = 0x40000000, 0x8901
	newUser := slices.Concat(argument(0), when(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse(unix.EPERM)), allow)
	program := slices.Concat(
		load(archAt), code{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: arch, Jt: 1}}, refuse(unix.ENOSYS),
		load(numberAt), when(unix.BPF_JGE, x32, refuse(unix.ENOSYS)),
		// A filter cannot read these calls' arguments. Callers fall back on older ones.
		refuseCalls(unix.ENOSYS, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP),
		refuseCalls(unix.EPERM, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF,
			unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG, unix.SYS_OPEN_BY_HANDLE_AT),
		// Joining a network takes a capability, which only the guest that starts others has.
		on(unix.SYS_SETNS, argument(1), allowIf(unix.CLONE_NEWNET), refuse(unix.EPERM)),
		// One call could take a whole disk, faster than anything can watch. Callers fall back on writing.
		on(unix.SYS_FALLOCATE, argument(1), when(unix.BPF_JSET, unix.FALLOC_FL_PUNCH_HOLE, allow),
			upperHalf(3), when(unix.BPF_JEQ, 0, slices.Concat(argument(3), when(unix.BPF_JGT, maxAllocation, refuse(unix.EOPNOTSUPP)), allow)),
			refuse(unix.EOPNOTSUPP)),
		on(unix.SYS_CLONE, newUser), on(unix.SYS_UNSHARE, newUser),
		on(unix.SYS_IOCTL, argument(1),
			when(unix.BPF_JEQ, unix.TIOCSTI, refuse(unix.EPERM)), when(unix.BPF_JEQ, unix.TIOCLINUX, refuse(unix.EPERM)),
			when(unix.BPF_JEQ, setOwner, refuse(unix.EPERM)), when(unix.BPF_JEQ, unix.SIOCSPGRP, refuse(unix.EPERM)), allow),
		slices.Concat(rules...), allow,
	)
	data, err := binary.Append(nil, binary.NativeEndian, program)
	return string(data), err
}

// Offsets in the kernel's seccomp_data.
const numberAt, archAt, argumentsAt = 0, 4, 16

var allow = code{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}}

func refuse(errno unix.Errno) code {
	return code{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

func refuseCalls(errno unix.Errno, calls ...uint32) (rules code) {
	for _, call := range calls {
		rules = append(rules, on(call, refuse(errno))...)
	}
	return rules
}

// on runs body, which must end in a verdict, for one system call.
func on(call uint32, body ...code) code { return when(unix.BPF_JEQ, call, slices.Concat(body...)) }

func allowIf(value uint32) code { return when(unix.BPF_JEQ, value, allow) }

// when skips body unless the loaded word passes the test.
func when(test uint16, value uint32, body code) code {
	return append(code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
}

// argument loads the low half of an argument.
func argument(n uint32) code { return load(argumentsAt + 8*n) }

func upperHalf(n uint32) code { return load(argumentsAt + 8*n + 4) }

func load(offset uint32) code {
	return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}
