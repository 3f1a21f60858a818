//go:build linux || darwin

package local

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/cgroup"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/local/guest"
)

// maxRation is more processes and threads than any ordinary build has.
const maxRation = 16384

// ration shares out the processes that this one may start. The zero value bounds nothing.
//
// For an ordinary user it does so by RLIMIT_NPROC, which Linux counts in each user namespace, and again
// in those around it. That limit does not bind root, whose guests join cgroups instead or, failing that, are counted.
type ration struct {
	// each bounds a sandbox, and all bounds them together.
	each, all int
	// others is how many threads the user had already.
	others int
	pool   *cgroup.Pool
	// byCount is set for root without cgroups.
	byCount bool
}

func newRation(cgroups *cgroup.Tree, name string) (r ration) {
	root := os.Geteuid() == 0
	var room int
	room, r.others = systemRoom()
	var limit unix.Rlimit
	if !root && unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil {
		room = min(room, int(min(limit.Cur, 1<<30))-r.others)
	}
	r.all = max(room*3/4, 2)
	r.each = min(r.all/2, maxRation)
	if root {
		r.pool = cgroups.NewPool(name+"-pool", r.all, r.each)
		r.byCount = r.pool == nil
	}
	return r
}

// byRlimit reports whether each sandbox with namespaces needs a user namespace of its own, to be counted in.
func (r ration) byRlimit() bool { return r.all > 0 && r.pool == nil && !r.byCount }

// rlimit returns the RLIMIT_NPROC for a sandbox's commands, or 0.
func (r ration) rlimit(s *box) int {
	switch {
	case !r.byRlimit():
		return 0
	case s.level == Namespaces:
		return cmp.Or(s.spec.Limits.Processes, r.each)
	default: // They are counted with all the user's processes.
		return r.others + r.all
	}
}

// enrol puts a new guest in a cgroup of the pool, if there is one, for as long as the guest lives.
func (r ration) enrol(l *link) error {
	if r.pool == nil {
		return nil
	}
	seat, err := r.pool.Take()
	if err != nil {
		return err
	}
	go func() {
		<-l.gone
		r.pool.Return(seat)
	}()
	_, err = l.call(&guest.Message{Op: guest.Setup, Steps: []guest.Step{{Kind: guest.Join, Path: seat}}})
	return err
}
