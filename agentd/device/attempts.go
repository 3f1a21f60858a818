package device

import (
	"os"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/agentd/internal/device/kept"
	"github.com/axcrew/axcrew/agentd/internal/device/transfer"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// recover deals with what an earlier daemon left. A command is never run again;
// it returns the attempts that can go on.
func (d *daemon) recover() (resumed []*attempt.Attempt, err error) {
	inUse := map[string]bool{}
	for _, assignment := range d.journal.Unfinished() {
		a := d.admit(assignment)
		if a.Recover() {
			resumed, inUse[attempt.Slug(a.Attempt)] = append(resumed, a), true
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
		if !inUse[entry.Name()] {
			d.clearAway(filepath.Join(d.Dir, entry.Name()))
		}
	}
	return resumed, err
}

// clearAway removes the folder of an attempt that is over, unless it may have work that was never handed on.
func (d *daemon) clearAway(dir string) {
	var err error
	switch {
	case kept.Is(dir):
	case attempt.HasWork(dir):
		d.log.Warn("keeping a workspace whose task is no longer known", "folder", dir, "for", kept.For)
		err = kept.Keep(dir)
	default:
		err = hostfs.RemoveAll(dir)
	}
	if err != nil {
		d.log.Warn("cannot clear away an old workspace", "error", err)
	}
}

// sweepKept holds the kept workspaces to their time and size.
func (d *daemon) sweepKept() {
	removed, err := kept.Sweep(d.Dir, time.Now(), kept.Room(d.Dir))
	if len(removed) > 0 {
		d.log.Info("removed kept work that was past its time or size", "first", removed[0], "count", len(removed))
	}
	if err != nil {
		d.log.Warn("cannot trim the kept workspaces", "error", err)
	}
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
			if left := a.Run(); left != nil {
				d.log.Warn("keeping work that could not be handed on", "attempt", a.Attempt, "folder", left.Path, "why", left.Reason)
				d.attempts.Go(func() { d.tellKept(a) })
			}
			if a.Lingers() {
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

// tellKept goes on trying after the attempt has ended, so that neither its result nor its slot waits for a gateway that cannot store a record.
func (d *daemon) tellKept(a *attempt.Attempt) {
	for pause := time.Second; ; pause = min(2*pause, time.Hour) {
		err := a.TellKept()
		if err == nil {
			return
		}
		d.log.Warn("cannot tell the gateway where work is kept", "attempt", a.Attempt, "error", err)
		if transfer.IsRefusal(err) || !sleep.For(d.work, pause) {
			return
		}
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
