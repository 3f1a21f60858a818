package local

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
)

// Dial implements [sandbox.Sandbox]. A server that listens on "localhost" may have taken either address.
func (s *box) Dial(ctx context.Context, port uint16) (_ *net.TCPConn, err error) {
	dial := s.dialInside
	switch s.level {
	case Namespaces:
	case None:
		dial = func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", to.String())
		}
	default: // The port would be that of some program of the device's owner.
		return nil, fmt.Errorf("nothing can listen in a sandbox of the level %s", s.level)
	}
	for _, loopback := range []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()} {
		conn, failure := dial(ctx, netip.AddrPortFrom(loopback, port))
		if failure == nil {
			return conn.(*net.TCPConn), nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, fmt.Errorf("nothing in the task answers on port %d: %w", port, err)
}
