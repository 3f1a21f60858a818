package cgroup

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

func TestOwnDirs(t *testing.T) {
	got := ownDirs("4:memory:/docker/abc/job\n3:cpu,cpuacct:/\n2:pids:/elsewhere\n0::/user.slice/ax.service", `
30 1 0:1 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory
31 1 0:2 / /sys/fs/cgroup/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct
32 1 0:3 /docker/abc /sys/fs/cgroup/pids rw - cgroup cgroup rw,pids
33 1 0:4 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw,nsdelegate
34 1 0:5 / /tmp rw - tmpfs tmpfs rw`)
	want := map[string]string{
		"memory": "/sys/fs/cgroup/memory/job", "cpu": "/sys/fs/cgroup/cpu,cpuacct", "cpuacct": "/sys/fs/cgroup/cpu,cpuacct",
		"": "/sys/fs/cgroup/unified/user.slice/ax.service",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// A plain folder stands in for a cgroup of version 2.
func TestVersion2Files(t *testing.T) {
	dir := t.TempDir()
	want := map[string]string{"cpu.max": "150000 100000", "memory.max": "4096", "memory.swap.max": "0", "pids.max": "7"}
	for name := range want {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	g := Group{dirs: []string{dir}}
	for resource := range controllers {
		if err := g.limit(dir, true, resource, sandbox.Limits{CPU: 1.5, Memory: 4096, Processes: 7}); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range want {
		if got := read(filepath.Join(dir, name)); got != value {
			t.Errorf("%s holds %q, want %q", name, got, value)
		}
	}
	if err := os.WriteFile(g.kills, []byte("max 9\noom 3\noom_kill 2\noom_group_kill 0\n"), 0o600); err != nil || g.Kills() != 2 {
		t.Errorf("counted %d kills (%v)", g.Kills(), err)
	}
}

func TestALimitThatCannotBeEnforcedIsRefused(t *testing.T) {
	if _, err := new(Tree).Create("x", sandbox.Limits{Memory: 1}); err == nil || !strings.Contains(err.Error(), "cannot limit memory") {
		t.Errorf("got %v", err)
	}
}
