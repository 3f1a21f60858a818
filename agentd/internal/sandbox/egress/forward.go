package egress

import (
	"context"
	"net"
	"net/netip"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

var localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Lead makes p the way out of a sandbox, also for the programs that ignore proxies, as far as wanted covers their hosts.
func (p *Proxy) Lead(spec *sandbox.Spec, wanted []Rule) {
	spec.Egress, spec.Forwards, spec.Names = p, p.Forwards(wanted), p.Names(wanted)
	spec.Loopback = Policy{Allow: wanted, Ceiling: p.Policy.Ceiling}.Loopback()
}

// Forwards returns a server for each port of this machine's loopback that wanted covers, and that it or the
// ceiling gives by number. Few programs send such addresses to a proxy. Each connection is still held to p's policy.
func (p *Proxy) Forwards(wanted []Rule) map[netip.AddrPort]sandbox.Server {
	servers := map[netip.AddrPort]sandbox.Server{}
	for _, r := range slices.Concat(p.Policy.Ceiling, wanted) {
		address := localhost
		if r.Network.IsSingleIP() {
			address = r.Network.Addr()
		}
		t := Target{address.String(), r.Port}
		if r.Name == "localhost" {
			t.Host = r.Name
		} else if !r.Network.Contains(address) {
			continue
		}
		if r.Port != 0 && address.Is4() && address.IsLoopback() && (Policy{Allow: wanted}).allows(t, address) {
			servers[netip.AddrPortFrom(address, r.Port)] = forward{p.twin(), t}
		}
	}
	return servers
}

// Loopback returns the ports of this machine's loopback that both lists allow, for [sandbox.Spec].
func (p Policy) Loopback() (ports []uint16) {
	for _, r := range slices.Concat(p.Ceiling, p.Allow) {
		for _, t := range []Target{{"localhost", r.Port}, {localhost.String(), r.Port}} {
			if p.allows(t, localhost) && p.permits(t, localhost) {
				ports = append(ports, r.Port)
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// forward takes every connection to one target.
type forward struct {
	proxy  *Proxy
	target Target
}

func (f forward) Serve(ctx context.Context, l net.Listener) error {
	defer f.proxy.begin(ctx)()
	return f.proxy.relay(l, f.target)
}

func (p *Proxy) relay(l net.Listener, t Target) error {
	return p.accept(l, func(client *stream) {
		if server, err := p.tunnel(t); err == nil {
			defer server.Close()
			p.splice(client, server)
		}
	})
}

// twin returns a proxy with the same settings, for another use.
func (p *Proxy) twin() *Proxy {
	return &Proxy{Policy: p.Policy, Ask: p.Ask, Refused: p.Refused, Resolve: p.Resolve, Upstream: p.Upstream}
}
