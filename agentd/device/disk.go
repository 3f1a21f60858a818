package device

import (
	"time"

	"github.com/axcrew/axcrew/agentd/internal/repocache"
)

// sweep keeps the caches within their bounds, and the cluster free of leftovers.
func (d *daemon) sweep() {
	for hourly := time.Tick(time.Hour); d.work.Err() == nil; {
		d.sweepCluster()
		if err := d.Cache.Sweep(time.Now(), repocache.MaxBytes); err != nil {
			d.log.Warn("cannot trim the caches", "error", err)
		}
		select {
		case <-hourly:
		case <-d.work.Done():
		}
	}
}

// makeRoom drops the caches that are not in use.
func (d *daemon) makeRoom() {
	if err := d.Cache.Sweep(time.Now(), 0); err != nil {
		d.log.Warn("cannot drop the caches", "error", err)
	}
}
