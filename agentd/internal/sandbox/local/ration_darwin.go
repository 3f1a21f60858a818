package local

import (
	"os"

	"golang.org/x/sys/unix"
)

// systemRoom returns how many processes the kernel allows the user, and how many the user has.
func systemRoom() (room, used int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	limit, err := unix.SysctlUint32("kern.maxprocperuid")
	if err != nil {
		limit = 1 << 30
	}
	return int(limit) - len(processes), len(processes)
}

// machineThreads is not known.
func machineThreads() int { return 0 }
