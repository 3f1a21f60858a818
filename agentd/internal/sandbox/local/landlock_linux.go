package local

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/seccomp"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// The versions of Landlock that first let a ruleset speak of each thing.
const (
	renameABI   = 2
	truncateABI = 3
	ioctlABI    = 5
	scopesABI   = 6
	socketsABI  = 9
)

const (
	listRights = unix.LANDLOCK_ACCESS_FS_READ_DIR
	readRights = listRights | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	allRights  = -1
	// fileRights are those that a rule for a single file may have.
	fileRights = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
)

// landlockABI returns zero if the kernel has no Landlock. Tests replace it to stand for older kernels.
var landlockABI = func() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// ruleset collects the steps of a Landlock ruleset.
type ruleset struct {
	handled int
	steps   []guest.Step
}

func newRuleset(abi int) *ruleset {
	r := &ruleset{handled: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	for since, right := range map[int]int{
		truncateABI: unix.LANDLOCK_ACCESS_FS_TRUNCATE,
		ioctlABI:    unix.LANDLOCK_ACCESS_FS_IOCTL_DEV,
		socketsABI:  unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
	} {
		if abi >= since {
			r.handled |= right
		}
	}
	r.steps = []guest.Step{{Kind: guest.Ruleset, Flags: r.handled}}
	if abi >= scopesABI {
		r.steps[0].Kind = guest.Scope
	}
	return r
}

func (r *ruleset) allow(path string, rights int) {
	r.steps = append(r.steps, guest.Step{Kind: guest.Allow, Path: path, Flags: rights & r.handled})
}

// allowExcept grants rights on a host path, but for the exceptions under it.
// Landlock cannot take a right back, so a folder on the way to an exception
// gets none itself, and each of its other entries gets a rule.
func (r *ruleset) allowExcept(path string, rights int, exceptions []string) {
	info, err := os.Lstat(path)
	switch {
	case err != nil || info.Mode()&os.ModeSymlink != 0:
	case !info.IsDir():
		r.allow(path, rights&fileRights)
	case len(beneath(path, exceptions)) == 0:
		r.allow(path, rights)
	default:
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if child := filepath.Join(path, entry.Name()); !slices.Contains(exceptions, child) {
				r.allowExcept(child, rights, exceptions)
			}
		}
	}
}

// backstop repeats in Landlock what the mounts of a sandbox with namespaces say.
// The first version is not used: it forbids moving a file to another folder.
func (h *host) backstop(writable []string) []guest.Step {
	if h.landlockABI < renameABI {
		return nil
	}
	r := newRuleset(h.landlockABI)
	r.allow("/", readRights)
	for _, path := range writable {
		r.allow(path, allRights)
	}
	return r.steps
}

func (h *host) confineByLandlock(s *box) error {
	if h.landlockABI < truncateABI {
		return errors.New("it takes Linux 6.2 or later, with Landlock enabled")
	}
	filter, err := seccomp.Shared(h.landlockABI < scopesABI)
	if err != nil {
		return err
	}
	paths, err := h.furnish(s)
	if err != nil {
		return err
	}
	unreadable := slices.Concat(h.hidden, h.tools().Credentials, h.rootOnly(systemFolders))
	unwritable := slices.Clone(h.hidden)
	for _, name := range s.spec.ReadOnly {
		unwritable = append(unwritable, filepath.Join(s.spec.Workspace, name))
	}
	for _, m := range s.spec.Mounts {
		if !m.Writable {
			unwritable = append(unwritable, m.Source)
		}
	}
	r := newRuleset(h.landlockABI)
	for _, path := range slices.Concat(paths.readable, paths.writable, []string{"/proc"}) {
		r.allowExcept(path, readRights, unreadable)
		if len(beneath(path, unreadable)) > 0 && len(beneath(path, h.hidden)) == 0 {
			r.allow(path, listRights)
		}
	}
	for _, path := range slices.Concat(paths.writable, devices, []string{resolve("/dev/ptmx")}) {
		if !slices.Contains(unwritable, path) {
			r.allowExcept(path, allRights, unwritable)
		}
	}
	if s.guest, err = h.startPlainGuest(); err != nil {
		return err
	}
	s.onClose(s.guest.close)
	r.steps = append(r.steps, guest.Step{Kind: guest.Reserve}, guest.Step{Kind: guest.Supervised, Data: filter}, guest.Step{Kind: guest.Confine})
	reply, err := s.guest.call(&guest.Message{Op: guest.Setup, Steps: r.steps})
	if err != nil {
		return err
	}
	ports, err := s.serve()
	return errors.Join(err, s.supervise(reply.FDs[0], paths.writable, unwritable, ports))
}

// supervise lets commands set the modes, owners and times only of what they can write, signal only their own, and connect only to ports.
func (s *box) supervise(fd int, writable, exceptions []string, ports []int) error {
	err := unix.SetNonblock(fd, true)
	listener := os.NewFile(uintptr(fd), "seccomp")
	var answering sync.WaitGroup
	s.onClose(func() {
		_ = listener.Close()
		answering.Wait()
	})
	answering.Go(func() {
		seccomp.Supervisor{Guest: s.guest.pid, Ports: ports, Writable: func(path string) bool {
			return slices.ContainsFunc(writable, func(dir string) bool {
				excepted := func(exception string) bool {
					return toolchain.Within(exception, dir) && toolchain.Within(path, exception)
				}
				return toolchain.Within(path, dir) && !slices.ContainsFunc(exceptions, excepted)
			})
		}}.Serve(listener)
	})
	return err
}
