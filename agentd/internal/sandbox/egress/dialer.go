package egress

import (
	"context"
	"net"
)

// A Dial makes a TCP connection.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// Dialer uses p in place of [Proxy.Serve], for what this process does on a
// task's behalf. Calling stop ends the questions that are still open.
func (p *Proxy) Dialer(ctx context.Context) (dial Dial, stop func()) {
	dial = func(_ context.Context, _, address string) (net.Conn, error) {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		t, err := newTarget(host, port)
		if err != nil {
			return nil, err
		}
		conn, err := p.tunnel(t)
		if err != nil {
			return nil, err
		}
		return conn, nil
	}
	return dial, p.begin(ctx)
}
