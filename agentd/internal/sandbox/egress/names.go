package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto/hosts"
)

// maxNames bounds the daemon's files that one sandbox's names can tie up.
const maxNames = 250

// usualPorts are forwarded for a name whose rule gives none.
var usualPorts = []uint16{443, 80, 22}

// Names serves the programs that ignore proxies. It gives each name that wanted covers an address on the
// sandbox's loopback, and forwards the connections to that under p's policy. It is nil if there is no such name.
func (p *Proxy) Names(wanted []Rule) sandbox.NameServer {
	if !slices.ContainsFunc(wanted, func(r Rule) bool { return r.Name != "" }) {
		return nil
	}
	return &names{proxy: p.twin(), wanted: Policy{Allow: wanted, Ceiling: p.Policy.Ceiling}, addresses: map[string]netip.Addr{}}
}

type names struct {
	proxy  *Proxy
	wanted Policy
	listen sandbox.Listen

	mu        sync.Mutex
	addresses map[string]netip.Addr
}

func (n *names) ServeNames(ctx context.Context, conn net.PacketConn, listen sandbox.Listen) {
	n.listen = listen
	defer n.proxy.begin(ctx)()
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	const maxLookUps = 32
	slots := make(chan struct{}, maxLookUps)
	for packet := make([]byte, 1500); ; {
		size, client, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:size]) != nil || query.Response || len(query.Questions) != 1 {
			continue
		}
		slots <- struct{}{}
		n.proxy.work.Go(func() {
			defer func() { <-slots }()
			if reply, err := n.answer(query).Pack(); err == nil {
				_, _ = conn.WriteTo(reply, client) // It asks again.
			}
		})
	}
}

func (n *names) answer(query dnsmessage.Message) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: query.ID, Response: true, RecursionDesired: query.RecursionDesired, RecursionAvailable: true},
		Questions: query.Questions,
	}
	q := query.Questions[0]
	address, err := n.find(strings.TrimSuffix(q.Name.String(), "."))
	_, refused := errors.AsType[*Refusal](err)
	failure, _ := errors.AsType[*net.DNSError](err)
	switch {
	case refused || failure != nil && failure.IsNotFound:
		reply.RCode = dnsmessage.RCodeNameError
	case err != nil:
		reply.RCode = dnsmessage.RCodeServerFailure
	case q.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: q.Name, Class: dnsmessage.ClassINET}, Body: &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply
}

// find returns the address that stands for a name, if that exists and may be reached.
func (n *names) find(text string) (netip.Addr, error) {
	name, err := hosts.ParseName(text)
	ports := n.wanted.portsOf(name)
	if err != nil || len(ports) == 0 {
		return netip.Addr{}, &Refusal{Target{Host: text}, Unlisted}
	}
	// A name that needs an approval is not looked up until a connection has one.
	if t := (Target{name, ports[0]}); n.proxy.Policy.allows(t, netip.Addr{}) {
		if _, err := n.proxy.route("https", t); err != nil {
			return netip.Addr{}, err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if address, known := n.addresses[name]; known {
		return address, nil
	} else if len(n.addresses) == maxNames {
		return address, errors.New("too many names")
	}
	address := netip.AddrFrom4([4]byte{127, 97, 120, byte(len(n.addresses) + 1)})
	n.addresses[name] = address
	for _, port := range ports {
		if l, err := n.listen(netip.AddrPortFrom(address, port)); err == nil { // A command may have taken the port.
			n.proxy.work.Go(func() { _ = n.proxy.relay(l, Target{name, port}) })
		}
	}
	return address, nil
}

// portsOf returns the ports of a name that the task asks for, as far as they are
// usual or given by number. Those that the ceiling may permit come first.
func (p Policy) portsOf(name string) []uint16 {
	var candidates, permitted, others []uint16
	for _, r := range slices.Concat(p.Ceiling, p.Allow) {
		if r.Port != 0 && r.HasName(name) {
			candidates = append(candidates, r.Port)
		}
	}
	candidates = append(candidates, usualPorts...)
	for i, port := range candidates {
		switch t := (Target{name, port}); {
		case slices.Contains(candidates[:i], port) || !p.allows(t, netip.Addr{}):
		case p.permits(t, netip.Addr{}) || p.mayCover(p.Ceiling, p.Allow, t):
			permitted = append(permitted, port)
		default:
			others = append(others, port)
		}
	}
	return append(permitted, others...)
}
