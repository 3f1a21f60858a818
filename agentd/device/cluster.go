package device

import (
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/device/attempt"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/substrate"
)

// openCluster does nothing unless the settings name a Substrate cluster.
func (d *daemon) openCluster() (err error) {
	if d.Config.Substrate.Endpoint == "" {
		return nil
	}
	d.cluster, err = substrate.New(d.Config.Substrate, strings.TrimPrefix(string(d.identity.Device), "dev_"))
	d.Cluster = d.cluster
	return err
}

// sweepCluster removes the actors that no attempt has: those of an earlier daemon, and those that could not be removed in time.
func (d *daemon) sweepCluster() {
	if d.cluster == nil {
		return
	}
	err := d.cluster.Sweep(d.work, func(name string) bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		for id := range d.running {
			if attempt.Slug(id) == name {
				return true
			}
		}
		return false
	})
	if err != nil && d.work.Err() == nil {
		d.log.Warn("cannot remove old actors from the Substrate cluster", "error", err)
	}
}
