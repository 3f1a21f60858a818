package egress

import "net/netip"

// Public reports whether address is on the open internet, and not this machine's own.
func Public(address netip.Addr) bool {
	return address.IsValid() && !Policy{own: ownAddresses()}.private(address.Unmap().WithZone(""))
}
