// Package cgroup limits resources through the control groups that Linux has
// delegated to this process, of either version. Elsewhere it finds none.
package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// Group is the cgroups of one sandbox, one in each hierarchy that it needs.
type Group struct {
	dirs []string
	// kills is the file that counts the out-of-memory killer's victims.
	kills string
}

// Create makes a group that enforces limits.
func (t *Tree) Create(name string, limits sandbox.Limits) (*Group, error) {
	if limits.CPU < 0 || limits.Memory < 0 || limits.Processes < 0 {
		return nil, errors.New("a limit cannot be negative")
	}
	g := &Group{}
	for resource, limited := range map[sandbox.Resource]bool{
		sandbox.CPU: limits.CPU > 0, sandbox.Memory: limits.Memory > 0, sandbox.Processes: limits.Processes > 0,
	} {
		if !limited {
			continue
		}
		err := errors.New("the system delegates no cgroup for it")
		if parent, ok := t.parents[resource]; ok {
			err = g.limit(filepath.Join(parent.dir, name), parent.unified, resource, limits)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("this device cannot limit %s: %w", resource, err), g.Remove())
		}
	}
	return g, nil
}

func (g *Group) limit(dir string, unified bool, resource sandbox.Resource, limits sandbox.Limits) error {
	if !slices.Contains(g.dirs, dir) {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		g.dirs = append(g.dirs, dir)
	}
	const period, leastQuota = 100_000, 1000 // microseconds
	quota := max(int64(limits.CPU*period), leastQuota)
	// Swap would turn a memory limit into a slow task. Not every kernel accounts for it.
	switch {
	case resource == sandbox.Processes:
		return write(dir, "pids.max", limits.Processes)
	case resource == sandbox.CPU && unified:
		return write(dir, "cpu.max", fmt.Sprint(quota, period))
	case resource == sandbox.CPU:
		return errors.Join(write(dir, "cpu.cfs_period_us", period), write(dir, "cpu.cfs_quota_us", quota))
	case unified:
		g.kills = filepath.Join(dir, "memory.events")
		return errors.Join(write(dir, "memory.max", limits.Memory), optional(write(dir, "memory.swap.max", 0)))
	}
	g.kills = filepath.Join(dir, "memory.oom_control")
	return errors.Join(
		write(dir, "memory.limit_in_bytes", limits.Memory),
		optional(write(dir, "memory.memsw.limit_in_bytes", limits.Memory)),
		write(dir, "memory.oom_control", 0), // A parent may have turned the killer off.
	)
}

// Kills returns how many processes the memory limit has killed.
func (g *Group) Kills() int {
	_, rest, _ := strings.Cut(read(g.kills), "\noom_kill ")
	count, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.Atoi(count)
	return n
}

// Remove deletes the group, which must be empty.
func (g *Group) Remove() error {
	var errs []error
	for _, dir := range g.dirs {
		errs = append(errs, optional(os.Remove(dir)))
	}
	return errors.Join(errs...)
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}

func write(dir, name string, value any) error {
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(file, value)
	return errors.Join(err, file.Close())
}

func optional(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
