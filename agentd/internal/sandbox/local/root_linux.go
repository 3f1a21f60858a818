package local

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

// A daemon that runs as root runs commands as root, by whatever name. They have no
// capabilities, but they own /etc/shadow. This file takes that away.

// disown has the nursery mount copies of dirs in which root owns nothing, and
// returns where each copy is. It leaves out those that cannot be ID-mapped.
func (h *host) disown(dirs []string, setup *guest.Message) map[string]string {
	if os.Geteuid() != 0 {
		return nil
	}
	withoutRoot := []syscall.SysProcIDMap{{ContainerID: 1, HostID: 1, Size: 1}}
	holder, err := h.startGuest(&syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER, UidMappings: withoutRoot, GidMappings: withoutRoot})
	if err != nil {
		return nil
	}
	defer holder.close()
	mapping, err := os.Open("/proc/" + strconv.Itoa(holder.pid) + "/ns/user")
	if err != nil {
		return nil
	}
	defer mapping.Close()
	copies := map[string]string{}
	for _, dir := range dirs {
		tree, err := unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
		if err != nil {
			continue
		}
		path := filepath.Join(h.slot.dir, "system", dir)
		attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP | immutable, Propagation: unix.MS_PRIVATE, Userns_fd: uint64(mapping.Fd())}
		if unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr) != nil || os.MkdirAll(path, 0o700) != nil {
			_ = unix.Close(tree)
			continue
		}
		setup.Steps = append(setup.Steps, guest.Step{Kind: guest.Attach, Path: path, Flags: len(setup.FDs)})
		setup.FDs = append(setup.FDs, tree)
		copies[dir] = path
	}
	return copies
}

// settingsFolders are where files that only root can read are usual, with how deep a search of each is quick.
var settingsFolders = map[string]int{"/etc": 16, "/usr/local/etc": 16, "/opt": 3}

// publicFolders hold only what a package manager or the kernel has put there.
var publicFolders = []string{"/nix/store", "/gnu/store", "/snap", "/sys/devices/system/cpu"}

// rootOnly returns the paths in some system folders that root can read and others cannot. The places
// for settings are searched each time, and the rest once, if the back end was asked to.
func (h *host) rootOnly(dirs []string) (paths []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	for top, depth := range settingsFolders {
		if toolchain.Within(top, dirs...) {
			paths = append(paths, unreadableByOthers(top, depth)...)
		}
	}
	for _, dir := range dirs {
		if h.searchAll && !slices.Contains(publicFolders, dir) {
			search, _ := h.searches.LoadOrStore(dir, sync.OnceValue(func() []string { return unreadableByOthers(dir, math.MaxInt) }))
			paths = append(paths, search.(func() []string)()...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func unreadableByOthers(top string, depth int) (paths []string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return nil //nolint:nilerr // What this process cannot read, commands cannot.
		}
		info, err := entry.Info()
		secret := err == nil && (info.Mode()&0o004 == 0 || entry.IsDir() && info.Mode()&0o001 == 0)
		if secret {
			paths = append(paths, path)
		}
		if entry.IsDir() && (secret || strings.Count(path, "/") > depth) {
			return fs.SkipDir
		}
		return nil
	})
	return paths
}
