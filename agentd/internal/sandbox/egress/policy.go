package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Policy says where a task may connect. The zero Policy allows nothing.
type Policy struct {
	// Allow is what the task asks for.
	Allow []Rule
	// Ceiling is the most that the device's owner permits, whatever the task or
	// an approval says. It covers an address that is not public only by a
	// network that holds it, or by a whole name: never by a wildcard.
	Ceiling []Rule
	// TrustNames is for the daemon's own connections, whose names no task has chosen. Any may be looked up to match a network.
	TrustNames bool

	// own holds this machine's addresses. Even a public one leads behind its firewall.
	own []netip.Addr
}

// allows says whether the task asked for t, at address. Given the zero address,
// it goes by the name alone. "*" asks for no more than it would permit.
func (p Policy) allows(t Target, address netip.Addr) bool {
	return slices.ContainsFunc(p.Allow, func(r Rule) bool {
		return r.HasPort(t.Port) && (r.Network.Contains(address) || r.HasName(t.Host) && (r.Name != "*" || !p.private(address)))
	})
}

// permits is like allows, for the ceiling.
func (p Policy) permits(t Target, address netip.Addr) bool {
	return slices.ContainsFunc(p.Ceiling, func(r Rule) bool {
		wild := strings.HasPrefix(r.Name, "*")
		return r.HasPort(t.Port) && (r.Network.Contains(address) || r.HasName(t.Host) && (!wild || !p.private(address)))
	})
}

// CheckCeiling refuses a host that the ceiling does not cover, going by its name alone.
func (p Policy) CheckCeiling(host string, port int) error {
	t, err := newTarget(host, strconv.Itoa(port))
	if address, _ := netip.ParseAddr(t.Host); err == nil && !p.permits(t, address) {
		return &Refusal{t, AboveCeiling}
	}
	return err
}

// hasNetwork says whether rules could match t by an address that is not known yet.
func hasNetwork(rules []Rule, t Target) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Network.IsValid() && r.HasPort(t.Port) })
}

// mayCover says whether it is worth looking up t's name to see if a network among rules holds it. Since a look-up
// carries data out, the name must be one that the task cannot have made up: the other list has to spell it out.
func (p Policy) mayCover(rules, other []Rule, t Target) bool {
	spelledOut := slices.ContainsFunc(other, func(r Rule) bool { return r.Name == t.Host })
	return hasNetwork(rules, t) && (spelledOut || t.Host == "localhost" || p.TrustNames)
}

// special holds the ranges that are not public, beyond those that package netip knows.
var special = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carriers, and overlay networks
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's host
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("2001::/32"), // Teredo and 6to4 wrap any IPv4 address
	netip.MustParsePrefix("2002::/16"),
	netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func (p Policy) private(address netip.Addr) bool {
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsValid() && (!address.IsGlobalUnicast() || address.IsPrivate() || slices.Contains(p.own, address) ||
		slices.ContainsFunc(special, func(network netip.Prefix) bool { return network.Contains(address) }))
}

func ownAddresses() (own []netip.Addr) {
	assigned, _ := net.InterfaceAddrs()
	for _, address := range assigned {
		if network, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, network.Addr())
		}
	}
	return own
}

// CheckWithin refuses rules that could match more than a ceiling permits. It is
// for a policy that something other than a [Proxy] will enforce, by the names alone.
func CheckWithin(texts []string, ceiling []Rule) error {
	rules, err := ParseRules(texts)
	for i, r := range rules {
		covered := slices.ContainsFunc(ceiling, func(c Rule) bool {
			switch {
			case c.Port != 0 && c.Port != r.Port:
				return false
			case r.Name != "":
				return c.HasName(r.Name)
			case c.Name == "*":
				return r.Network.IsSingleIP() && !Policy{}.private(r.Network.Addr())
			}
			return c.Network.Contains(r.Network.Addr()) && c.Network.Bits() <= r.Network.Bits()
		})
		if !covered {
			return fmt.Errorf("egress refused: %s %s", texts[i], AboveCeiling)
		}
	}
	return err
}
