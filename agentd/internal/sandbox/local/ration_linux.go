package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
)

// systemRoom returns how many threads the kernel and this process's cgroups allow, and how many the user has.
func systemRoom() (room, used int) {
	room = 1 << 30
	for _, file := range append(cgroup.ProcessLimits(), "/proc/sys/kernel/pid_max", "/proc/sys/kernel/threads-max") {
		if limit, err := strconv.Atoi(setting(file)); err == nil {
			room = min(room, limit)
		}
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		var stat unix.Stat_t
		if unix.Stat(dir+"/task", &stat) == nil && int(stat.Uid) == os.Getuid() {
			used += int(stat.Nlink) - 2 // a link for each thread
		}
	}
	return room, used
}

// machineThreads returns how many threads there are, in all containers.
func machineThreads() (threads int) {
	_, rest, _ := strings.Cut(setting("/proc/loadavg"), "/")
	_, _ = fmt.Sscan(rest, &threads)
	return threads
}
