package device

import (
	"maps"
	"path/filepath"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	diskInterval, minDiskInterval = 250 * time.Millisecond, 2 * time.Millisecond
	// fastestWrite is in bytes a millisecond, and more than the page cache takes from many processors.
	fastestWrite = 16 << 20
	// A task is filling the disk if, within fillWindow, it has written more than is left, and at least minFill.
	fillWindow, minFill = time.Minute, 16 << 20
)

// sweep keeps the caches and the kept workspaces within their bounds, and the cluster free of leftovers.
func (d *daemon) sweep() {
	for hourly := time.Tick(time.Hour); d.work.Err() == nil; {
		if err := d.Cache.Sweep(time.Now(), d.Config.Crew.CacheSize.Bytes()); err != nil {
			d.log.Warn("cannot trim the caches", "error", err)
		}
		d.sweepKept()
		d.sweepCluster()
		select {
		case <-hourly:
		case <-d.Cache.Grown():
		case <-d.work.Done():
		}
	}
}

// tendDisk drops caches, and sets the reserve aside, as the disk calls for.
func (d *daemon) tendDisk() {
	for tick := time.Tick(diskInterval); d.work.Err() == nil; {
		d.disk.tend()
		if err := clearIfAsked(d.disk.dir, d.Cache); err != nil {
			d.log.Warn("cannot clear the caches", "error", err)
		}
		select {
		case <-tick:
		case <-d.work.Done():
		}
	}
}

// guardDisk keeps room for the journal and for tasks' results. It looks again before the fastest writer could have used that up.
func (d *daemon) guardDisk() {
	threshold, stopped := int64(criticalDisk), map[proto.AttemptID]bool{}
	for d.work.Err() == nil {
		free, _ := d.disk.space()
		switch {
		case free < threshold:
			free = d.rescueDisk(stopped)
			threshold = min(free-minFill/2, criticalDisk)
		case free < criticalDisk:
			threshold = max(threshold, free-minFill/2)
			d.disk.spendIfExhausted()
		default:
			threshold = criticalDisk
			clear(stopped)
		}
		pause := time.Duration(min((free-criticalDisk)/fastestWrite, diskInterval.Milliseconds())) * time.Millisecond
		if d.disk.full.Load() && len(d.runningNow()) == 0 {
			pause = diskInterval
		}
		sleep.For(d.work, max(pause, minDiskInterval))
	}
}

// rescueDisk holds all tasks still while it drops the caches and, if that is not enough, finds the
// task that is filling the disk and adds it to those that it has stopped. It returns how much is free.
func (d *daemon) rescueDisk(stopped map[proto.AttemptID]bool) (free int64) {
	defer d.backend.Pause()()
	if free = d.disk.tend(); free >= criticalDisk {
		return free
	}
	if filler := d.filler(free, stopped); filler != nil {
		stopped[filler.Attempt] = true
		d.log.Warn("stopping the task that is filling the disk", "attempt", filler.Attempt)
		filler.Fail(proto.CauseOutput, "it was filling the disk of "+d.Name)
		d.backend.Kill(filepath.Join(d.Dir, attempt.Slug(filler.Attempt)))
	}
	return free
}

func (d *daemon) runningNow() map[proto.AttemptID]*attempt.Attempt {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.running)
}

// filler returns the attempt that has written the most of late, if that is enough to blame it.
func (d *daemon) filler(free int64, stopped map[proto.AttemptID]bool) (worst *attempt.Attempt) {
	since, most := time.Now().Add(-fillWindow), max(free, minFill)
	for id, a := range d.runningNow() {
		dir := filepath.Join(d.Dir, attempt.Slug(id))
		var written int64
		for _, folder := range append(d.backend.Scratch(dir), dir) {
			written += hostfs.Written(folder, since)
		}
		if written > most && !stopped[id] {
			worst, most = a, written
		}
	}
	// A task that ended while they were measured may have given the room back.
	if free, _ := d.disk.space(); free >= criticalDisk {
		return nil
	}
	return worst
}
