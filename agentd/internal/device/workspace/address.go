package workspace

import (
	"context"
	"fmt"

	"github.com/axcrew/axcrew/agentd/internal/device/lfs"
	"github.com/axcrew/axcrew/agentd/internal/device/repocache"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
	"github.com/axcrew/axcrew/proto"
)

// checkOrigin comes before each call on a member's remote. A task can write .gitmodules, and
// an address carries data out, so one that the run did not start with must be on a host that the workflow names.
func (m member) checkOrigin(ctx context.Context) error {
	if base, err := m.linkAtBase(ctx); err != nil || base != "" || m.parent == nil {
		return err
	}
	return m.checkNewAddress(m.origin)
}

// checkContentServer does the same for the server that the settings of a .lfsconfig name.
func (m member) checkContentServer(ctx context.Context, settings map[string]string) error {
	endpoint := repocache.Endpoint(lfs.Download, settings)
	if endpoint == "" {
		return m.checkOrigin(ctx)
	}
	base, err := m.baseInCache(ctx)
	if err != nil || base != "" && endpoint == repocache.Endpoint(lfs.Download, lfsSettings(ctx, m.cache.Git, base)) {
		return err
	}
	return m.checkNewAddress(m.origin.Named(endpoint))
}

// linkAtBase returns the member's commit at the run's base, going by its address. It is empty if the base has no such address.
func (m member) linkAtBase(ctx context.Context) (proto.CommitID, error) {
	if m.parent == nil {
		return m.Base, nil
	}
	base, err := m.parent.baseInCache(ctx)
	if err != nil || base == "" {
		return "", err
	}
	submodules, err := m.cache.Git.Submodules(ctx, base)
	for _, s := range submodules {
		if m.parent.origin.Named(s.URL).URL == m.origin.URL {
			return s.Commit, nil
		}
	}
	return "", err
}

// baseInCache is also empty if the link leads nowhere, which the run may be there to mend.
func (m member) baseInCache(ctx context.Context) (proto.CommitID, error) {
	base, err := m.linkAtBase(ctx)
	if err != nil || base == "" || m.obtain(ctx, base) != nil {
		return "", err
	}
	return base, nil
}

func (m member) checkNewAddress(remote repocache.Remote) error {
	listed, _ := egress.ParseRules(m.Task.Egress) // A mistake is reported when the sandbox is made.
	if err := remote.CheckBeside(m.remote(), listed); err != nil {
		return fmt.Errorf("%.200q is not fetched, since the run did not start with that address and %w", remote.URL, err)
	}
	return nil
}
