package device

import (
	"os"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/attempt"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

// recover deals with what an earlier daemon left. A command is never run again;
// it returns the attempts that can go on.
func (d *daemon) recover() (resumed []*attempt.Attempt, err error) {
	keep := map[string]bool{}
	for _, assignment := range d.journal.Unfinished() {
		a := d.admit(assignment)
		if a.Recover() {
			resumed, keep[attempt.Slug(a.Attempt)] = append(resumed, a), true
			continue
		}
		d.forget(a)
		result := attempt.Interrupted(d.Name)
		d.journal.Post(proto.Report{Attempt: assignment.Attempt, Result: &result})
	}
	if err := os.MkdirAll(d.Dir, 0o700); err != nil {
		return nil, err
	}
	leftovers, err := os.ReadDir(d.Dir)
	for _, entry := range leftovers {
		if !keep[entry.Name()] {
			if err := hostfs.RemoveAll(filepath.Join(d.Dir, entry.Name())); err != nil {
				d.log.Warn("cannot remove an old workspace", "error", err)
			}
		}
	}
	return resumed, err
}

// admit makes an attempt ready to take orders.
func (d *daemon) admit(assignment *proto.Assignment) *attempt.Attempt {
	a := attempt.New(d.work, &d.Device, assignment)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running[a.Attempt] = a
	return a
}

// forget undoes admit. The gateway may have sent the same attempt again meanwhile.
func (d *daemon) forget(a *attempt.Attempt) {
	a.Close()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running[a.Attempt] == a {
		delete(d.running, a.Attempt)
	}
}

func (d *daemon) start(attempts []*attempt.Attempt) {
	for _, a := range attempts {
		d.attempts.Go(func() {
			defer d.forget(a)
			if a.Run(); a.Lingers() {
				d.linger(a)
			}
		})
	}
	if n := len(attempts); n == 1 {
		d.log.Info("starting", "attempt", attempts[0].Attempt)
	} else if n > 1 {
		d.log.Info("starting", "attempt", attempts[0].Attempt, "others", n-1)
	}
}

func (d *daemon) obey(orders []proto.Order) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, order := range orders {
		if a := d.running[order.Attempt]; a != nil {
			a.Obey(order)
		}
	}
}
