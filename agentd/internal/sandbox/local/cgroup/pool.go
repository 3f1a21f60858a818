package cgroup

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// Pool is a cgroup that bounds processes, with a smaller one inside it for each sandbox.
// Those are used again, so that a sandbox need not wait for one to be made. [Tree.Sweep] removes them.
type Pool struct {
	parent
	each int

	mu   sync.Mutex
	made int
	free []string
}

// NewPool returns nil if processes cannot be limited.
func (t *Tree) NewPool(name string, all, each int) *Pool {
	above, ok := t.parents[sandbox.Processes]
	dir := filepath.Join(above.dir, name)
	if !ok || os.Mkdir(dir, 0o755) != nil || write(dir, "pids.max", all) != nil || above.unified && !enable(dir, "pids") {
		return nil
	}
	return &Pool{parent: parent{dir, above.unified}, each: each}
}

// Take returns a seat: the file to which a thread writes 0, so that it and its children are in a cgroup of their own.
func (p *Pool) Take() (seat string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) > 0 {
		seat, p.free = p.free[0], p.free[1:]
		return seat, nil
	}
	p.made++
	dir := filepath.Join(p.dir, strconv.Itoa(p.made))
	seat = filepath.Join(dir, "tasks") // Moving one thread is quicker, but only version 1 allows it.
	if p.unified {
		seat = filepath.Join(dir, "cgroup.procs")
	}
	return seat, errors.Join(os.Mkdir(dir, 0o755), write(dir, "pids.max", p.each))
}

// Return gives back a seat whose processes have ended.
func (p *Pool) Return(seat string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, seat)
}

// ProcessLimits returns the files, which need not exist, that bound the processes of this one's cgroup and of those above it.
func ProcessLimits() (files []string) {
	own := ownDirs(read("/proc/self/cgroup"), read("/proc/self/mountinfo"))
	for _, dir := range []string{own["pids"], own[""]} {
		for ; len(dir) > 1; dir = filepath.Dir(dir) {
			files = append(files, filepath.Join(dir, "pids.max"))
		}
	}
	return files
}
