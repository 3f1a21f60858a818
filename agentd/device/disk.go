package device

import (
	"maps"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

const (
	diskInterval = 250 * time.Millisecond
	// A task is filling the disk if, within fillWindow, it has written more than is left, and at least minFill.
	fillWindow, minFill = time.Minute, 16 << 20
)

// sweep keeps the caches and the kept workspaces within their bounds, and the cluster free of leftovers.
func (d *daemon) sweep() {
	for hourly := time.Tick(time.Hour); d.work.Err() == nil; {
		if err := d.Cache.Sweep(time.Now(), repocache.MaxBytes); err != nil {
			d.log.Warn("cannot trim the caches", "error", err)
		}
		d.sweepKept()
		d.sweepCluster()
		select {
		case <-hourly:
		case <-d.work.Done():
		}
	}
}

// guardDisk keeps room for the journal and for tasks' results. Caches go first, then the task that is filling the disk, then the reserve.
func (d *daemon) guardDisk() {
	var stopped proto.AttemptID
	for {
		pause := diskInterval
		if free := d.disk.tend(); free < criticalDisk {
			began := time.Now()
			if filler := d.filler(free); filler != nil && filler.Attempt != stopped {
				stopped = filler.Attempt
				d.log.Warn("stopping the task that is filling the disk", "attempt", stopped)
				filler.Fail(proto.CauseOutput, "it was filling the disk of "+d.Name)
			} else {
				d.disk.spendIfExhausted() // Not at once, or the filler would take that too.
			}
			pause += 4 * time.Since(began) // Large checkouts are slow to measure.
		}
		select {
		case <-time.After(pause):
		case <-d.work.Done():
			return
		}
	}
}

// filler returns the attempt that has written the most of late, if that is enough to blame it.
func (d *daemon) filler(free int64) (worst *attempt.Attempt) {
	d.mu.Lock()
	running := maps.Clone(d.running)
	d.mu.Unlock()
	since, most := time.Now().Add(-fillWindow), max(free, minFill)
	for id, a := range running {
		dir := filepath.Join(d.Dir, attempt.Slug(id))
		var written int64
		for _, folder := range append(d.backend.Scratch(dir), dir) {
			written += hostfs.Written(folder, since)
		}
		if written > most {
			worst, most = a, written
		}
	}
	// A task that ended while they were measured may have given the room back.
	if free, _ := d.disk.space(); free >= criticalDisk {
		return nil
	}
	return worst
}
