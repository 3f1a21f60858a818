package cgroup

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

var controllers = map[sandbox.Resource]string{sandbox.CPU: "cpu", sandbox.Memory: "memory", sandbox.Processes: "pids"}

// Tree is the cgroups under which this process may create more.
type Tree struct {
	parents map[sandbox.Resource]parent
}

type parent struct {
	dir     string
	unified bool // version 2
}

// leaf is where this process moves to, because a cgroup of version 2 cannot
// both hold processes and pass controllers on.
const leaf = "ax-daemon"

// Find returns what has been delegated. Call it before starting any process.
func Find() *Tree {
	t := &Tree{parents: map[sandbox.Resource]parent{}}
	own := ownDirs(read("/proc/self/cgroup"), read("/proc/self/mountinfo"))
	for resource, controller := range controllers {
		if dir, ok := own[controller]; ok && writable(dir) {
			t.parents[resource] = parent{dir: dir}
		} else if dir := strings.TrimSuffix(own[""], "/"+leaf); dir != "" && writable(dir) && enable(dir, controller) {
			t.parents[resource] = parent{dir: dir, unified: true}
		}
	}
	return t
}

// Resources returns those that can be limited, in order.
func (t *Tree) Resources() []sandbox.Resource { return slices.Sorted(maps.Keys(t.parents)) }

// Sweep removes the empty groups whose names begin with prefix.
func (t *Tree) Sweep(prefix string) {
	for _, parent := range t.parents {
		dirs, _ := filepath.Glob(filepath.Join(parent.dir, prefix+"*"))
		inPools, _ := filepath.Glob(filepath.Join(parent.dir, prefix+"*", "[0-9]*"))
		_ = (&Group{dirs: append(inPools, dirs...)}).Remove()
	}
}

// ownDirs returns this process's cgroup for each controller of version 1, and under "" that of version 2.
func ownDirs(cgroups, mounts string) map[string]string {
	paths := map[string]string{}
	for line := range strings.Lines(cgroups) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 {
			for controller := range strings.SplitSeq(fields[1], ",") {
				paths[controller] = fields[2]
			}
		}
	}
	dirs := map[string]string{}
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(system) < 3 || !strings.HasPrefix(system[0], "cgroup") {
			continue
		}
		names := strings.Split(system[2], ",")
		if system[0] == "cgroup2" {
			names = []string{""}
		}
		for _, name := range names {
			if below, err := filepath.Rel(mount[3], paths[name]); err == nil && filepath.IsLocal(below) {
				dirs[name] = filepath.Join(mount[4], below)
			}
		}
	}
	return dirs
}

func writable(dir string) bool {
	file, err := os.OpenFile(filepath.Join(dir, "cgroup.procs"), os.O_WRONLY, 0)
	return err == nil && file.Close() == nil
}

// enable passes a controller on to dir's children. It leaves alone a cgroup that holds other processes.
func enable(dir, controller string) bool {
	lists := func(name string) bool {
		return slices.Contains(strings.Fields(read(filepath.Join(dir, name))), controller)
	}
	if lists("cgroup.subtree_control") {
		return true
	}
	members := read(filepath.Join(dir, "cgroup.procs"))
	if !lists("cgroup.controllers") || members != "" && members != strconv.Itoa(os.Getpid()) {
		return false
	}
	return os.MkdirAll(filepath.Join(dir, leaf), 0o755) == nil &&
		write(filepath.Join(dir, leaf), "cgroup.procs", 0) == nil &&
		write(dir, "cgroup.subtree_control", "+"+controller) == nil
}
