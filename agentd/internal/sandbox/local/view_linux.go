package local

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/toolchain"
)

const (
	// newRoot is how steps name the sandbox's root until the pivot. The guest
	// works from there, as the kernel would walk its whole path for each of a hundred calls.
	newRoot   = "."
	immutable = guest.ReadOnly | guest.NoDevices
	// hostName is one that /etc/hosts knows.
	hostName   = "localhost"
	processors = "/sys/devices/system/cpu"
)

// devices are harmless to share with the host.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// view is the file system that all sandboxes have in common.
type view struct {
	// root is where each guest builds its own, before it pivots there.
	root  string
	steps []guest.Step
	// shown holds the host folders that steps show, each at its own path.
	shown []string
	// secrets holds the paths in them that must not be readable.
	secrets []string
	// owned holds the system folders in which root's files are the commands' own, if the daemon is root.
	owned             []string
	account, resolver standIns
}

// newView adds to the nursery's setup what it needs of it.
func (h *host) newView(root string, setup *guest.Message) (*view, error) {
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	v := &view{root: root, secrets: slices.Concat(h.hidden, h.tools().Credentials)}
	var err error
	if v.account, err = h.writeStandIns(h.accountFiles()); err != nil {
		return nil, err
	}
	if v.resolver, err = h.writeStandIns(resolverFiles()); err != nil {
		return nil, err
	}
	var system []string
	for _, dir := range systemFolders {
		if target, err := os.Readlink(dir); err == nil {
			v.steps = append(v.steps, v.symlink(dir, target))
		} else if _, err := os.Stat(dir); err == nil {
			system = append(system, dir)
		}
	}
	disowned := h.disown(system, setup)
	for _, dir := range system {
		source, ok := disowned[dir]
		if !ok {
			source, v.owned = dir, append(v.owned, dir)
		}
		v.steps = append(v.steps, v.bind(source, dir, immutable))
	}
	for _, dir := range h.tools().Folders {
		v.steps = append(v.steps, guest.Step{Kind: guest.Offer, Source: dir, Path: newRoot + dir, Flags: immutable})
	}
	v.shown = slices.Concat(system, h.tools().Folders)
	// Scripts in a toolchain name the home as the user does.
	if home := filepath.Clean(os.Getenv("HOME")); filepath.IsAbs(home) && resolve(home) != home && !toolchain.Within(home, v.shown...) {
		v.steps = append(v.steps, v.symlink(home, resolve(home)))
	}
	v.steps = append(v.steps, v.kernel()...)
	return v, nil
}

// kernel returns the steps that make /dev and /proc.
func (v *view) kernel() (steps []guest.Step) {
	// Root owns the devices and much of /proc, and would need no capability to change them.
	for _, device := range devices {
		steps = append(steps, v.bind(device, device, guest.ReadOnly))
	}
	return append(steps,
		v.mount("proc", "/proc", unix.MS_RDONLY|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		v.mount("devpts", "/dev/pts", unix.MS_NOEXEC, "ptmxmode=0666,max=256"),
		v.mount("tmpfs", "/dev/shm", unix.MS_NODEV, "size=1g"),
		v.symlink("/dev/ptmx", "pts/ptmx"),
		v.symlink("/dev/fd", "/proc/self/fd"),
		v.symlink("/dev/stdin", "fd/0"),
		v.symlink("/dev/stdout", "fd/1"),
		v.symlink("/dev/stderr", "fd/2"),
	)
}

// common returns the steps that make a spare.
func (v *view) common(d scratch) []guest.Step {
	return slices.Concat([]guest.Step{{Kind: guest.Isolate, Data: hostName}, {Kind: guest.Enter, Path: v.root}}, v.private(d), v.steps)
}

func (v *view) private(d scratch) []guest.Step {
	return []guest.Step{v.bind(d.tmp(), "/tmp", 0), v.bind(d.tmp(), "/var/tmp", 0), v.bind(d.home(), privateHome, 0)}
}

func (v *view) bind(source, target string, attributes int) guest.Step {
	return guest.Step{Kind: guest.Bind, Source: source, Path: newRoot + target, Flags: attributes}
}

func (v *view) mount(kind, target string, flags int, options string) guest.Step {
	return guest.Step{Kind: guest.Mount, Source: kind, Path: newRoot + target, Flags: flags | unix.MS_NOSUID, Data: options}
}

func (v *view) symlink(name, target string) guest.Step {
	return guest.Step{Kind: guest.Symlink, Path: newRoot + name, Source: target}
}
