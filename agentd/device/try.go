package device

import (
	"context"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/device/gatewaylink"
	"github.com/axcrew/axcrew/pairing"
)

// TryGateway reports whether the device in dir can reach its gateway, and is let in.
func (id Identity) TryGateway(ctx context.Context, dir string) error {
	key, err := pairing.LoadKey(filepath.Join(dir, keyFile))
	if err != nil {
		return err
	}
	nodes, err := pairing.NewFailover(id.URL, id.Pin, id.Nodes)
	if err != nil {
		return err
	}
	return gatewaylink.Try(ctx, nodes.Client(), id.Gateway, key)
}
