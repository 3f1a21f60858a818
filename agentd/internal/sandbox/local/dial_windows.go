package local

import (
	"context"
	"errors"
	"net"
	"net/netip"
)

// dialInside is for a network of the sandbox's own, which none has here.
func (*box) dialInside(context.Context, netip.AddrPort) (net.Conn, error) {
	return nil, errors.ErrUnsupported
}
