package seccomp

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock has no say over a file's mode, owner and times, and a filter cannot read paths. So the
// calls that set them are handed to the host. It finds the file, checks it and makes the change
// itself, which leaves the command no moment in which to swap the path.

// A change is what one call asks for.
type change struct {
	// dir, path and flags name the file as they do for fchmodat2, but that path is an address. Without one, dir is the file.
	dir, path, flags uint64
	// apply makes the change to a path that leads to the file.
	apply func(c caller, file string) error
}

const workingFolder = 1<<64 + unix.AT_FDCWD

// changes reads the arguments of each call.
var changes = func() map[uint32]func(a [6]uint64) change {
	calls := map[uint32]func(a [6]uint64) change{
		unix.SYS_FCHMOD:    func(a [6]uint64) change { return change{a[0], 0, 0, setMode(a[1])} },
		unix.SYS_FCHMODAT:  func(a [6]uint64) change { return change{a[0], a[1], 0, setMode(a[2])} },
		unix.SYS_FCHMODAT2: func(a [6]uint64) change { return change{a[0], a[1], a[3], setMode(a[2])} },
		unix.SYS_FCHOWN:    func(a [6]uint64) change { return change{a[0], 0, 0, setOwner(a[1], a[2])} },
		unix.SYS_FCHOWNAT:  func(a [6]uint64) change { return change{a[0], a[1], a[4], setOwner(a[2], a[3])} },
		unix.SYS_UTIMENSAT: func(a [6]uint64) change { return change{a[0], a[1], a[3], setTimes(a[2])} },
	}
	if runtime.GOARCH == "amd64" {
		const chmod, chown, lchown = 90, 92, 94
		calls[chmod] = func(a [6]uint64) change { return change{workingFolder, a[0], 0, setMode(a[1])} }
		calls[chown] = func(a [6]uint64) change { return change{workingFolder, a[0], 0, setOwner(a[1], a[2])} }
		calls[lchown] = func(a [6]uint64) change {
			return change{workingFolder, a[0], unix.AT_SYMLINK_NOFOLLOW, setOwner(a[1], a[2])}
		}
	}
	return calls
}()

// attributeRules hands those calls over, and refuses the other ways to change a file's attributes.
func attributeRules() (rules code) {
	for call := range changes {
		rules = append(rules, on(call, handOver)...)
	}
	if runtime.GOARCH == "amd64" { // C libraries use utimensat instead.
		const utime, utimes, futimesat = 132, 235, 261
		rules = append(rules, refuseCalls(unix.ENOSYS, utime, utimes, futimesat)...)
	}
	const fileSetattr = 469
	return append(rules, refuseCalls(unix.EOPNOTSUPP, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT, fileSetattr)...)
}

func setMode(mode uint64) func(caller, string) error {
	return func(_ caller, file string) error { return unix.Chmod(file, uint32(mode)) }
}

// setOwner gives away no file, though this process may be root.
func setOwner(owner, group uint64) func(caller, string) error {
	return func(_ caller, file string) error {
		uid, gid := int(int32(owner)), int(int32(group))
		groups, _ := os.Getgroups()
		if uid != -1 && uid != os.Geteuid() || !slices.Contains(append(groups, -1, os.Getegid()), gid) {
			return unix.EPERM
		}
		return unix.Chown(file, uid, gid)
	}
}

func setTimes(address uint64) func(caller, string) error {
	return func(c caller, file string) error {
		times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
		if raw := unsafe.Slice((*byte)(unsafe.Pointer(&times)), unsafe.Sizeof(times)); address != 0 && c.read(raw, address) < len(raw) {
			return unix.EFAULT
		}
		return unix.UtimesNano(file, times[:])
	}
}

// caller is a waiting thread's folder in /proc.
type caller string

// read returns how much of the thread's memory it could copy.
func (c caller) read(to []byte, address uint64) int {
	memory, err := unix.Open(string(c)+"/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(memory)
	n, _ := unix.Pread(memory, to, int64(address))
	return max(n, 0)
}

// open finds the file that the thread means.
func (c caller) open(ch change) (int, error) {
	dir, name := string(c)+"/cwd", ""
	if fd := int32(ch.dir); fd != unix.AT_FDCWD {
		dir = fmt.Sprintf("%s/fd/%d", c, fd)
	} else if ch.path == 0 {
		return -1, unix.EFAULT
	}
	if ch.path != 0 {
		buf := make([]byte, unix.PathMax)
		text, _, ended := bytes.Cut(buf[:c.read(buf, ch.path)], []byte{0})
		if name = string(text); !ended {
			return -1, unix.EFAULT
		}
	}
	flags := unix.O_PATH | unix.O_CLOEXEC
	if name == "" && (ch.path == 0 || ch.flags&unix.AT_EMPTY_PATH != 0) {
		return unix.Open(dir, flags, 0)
	}
	for own, theirs := range map[string]string{"/proc/self/": "/", "/proc/thread-self/": "/", "/dev/fd/": "/fd/"} {
		if rest, ok := strings.CutPrefix(name, own); ok {
			name = string(c) + theirs + rest
		}
	}
	if name != "" && name[0] != '/' {
		name = dir + "/" + name
	}
	if ch.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		flags |= unix.O_NOFOLLOW
	}
	return unix.Open(name, flags, 0)
}

func (c caller) make(ch change, allowed func(path string) bool) error {
	fd, err := c.open(ch)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	file := "/proc/self/fd/" + strconv.Itoa(fd)
	path, err := os.Readlink(file)
	if cmp.Or(err, unix.Fstat(fd, &stat)) != nil || int(stat.Uid) != os.Geteuid() || stat.Nlink > 0 && !allowed(path) {
		return unix.EPERM
	}
	return ch.apply(c, file)
}
