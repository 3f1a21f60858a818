package seccomp

import (
	"encoding/binary"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// PretendRoot returns a filter to add to [Namespaced], under which changing a file's owner or a process's user succeeds,
// and does nothing. A sandbox has only one user, and package managers stop at such a failure.
func PretendRoot() (string, error) {
	calls := []uint32{
		unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_SETUID, unix.SYS_SETGID, unix.SYS_SETREUID, unix.SYS_SETREGID,
		unix.SYS_SETRESUID, unix.SYS_SETRESGID, unix.SYS_SETGROUPS,
	}
	if runtime.GOARCH == "amd64" {
		const chown, lchown = 92, 94
		calls = append(calls, chown, lchown)
	}
	otherArch := slices.Concat(load(archAt), when(unix.BPF_JEQ, unix.AUDIT_ARCH_I386, allow), when(unix.BPF_JEQ, unix.AUDIT_ARCH_ARM, allow))
	data, err := binary.Append(nil, binary.NativeEndian, slices.Concat(otherArch, load(numberAt), refuseCalls(0, calls...), allow))
	return string(data), err
}
