// Package hosts is the grammar of egress rules. The gateway checks workflows by it, and devices enforce them by it.
package hosts

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Rule matches hosts and ports.
type Rule struct {
	// Name is "*", "*.suffix" or a whole name. It is empty in a rule for a network.
	Name    string
	Network netip.Prefix
	Port    uint16 // zero for any
}

// Parse reads a rule of the form "*", "example.com", "*.example.com" (any depth,
// but not example.com itself), "192.0.2.1" or "10.0.0.0/8". Each may end in
// ":PORT", for which IPv6 needs brackets. Without one, it matches every port.
func Parse(text string) (r Rule, err error) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, "://") {
		return r, errors.New("write HOST or HOST:PORT, not a URL")
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		if r.Port, err = ParsePort(port); err != nil {
			return r, err
		}
		text = host
	} else if strings.HasPrefix(text, "[") {
		text = strings.TrimSuffix(text[1:], "]")
	}
	if address, err := netip.ParseAddr(text); err == nil {
		r.Network = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return r, nil
	}
	switch suffix, wild := strings.CutPrefix(text, "*."); {
	case text == "*":
		r.Name = text
	case strings.Contains(text, "/"):
		if r.Network, err = netip.ParsePrefix(text); err != nil {
			return r, errors.New("write a network like 10.0.0.0/8, or a host without a path")
		}
	case strings.Contains(suffix, "*"):
		return r, errors.New(`"*" may stand only alone, or first as in *.example.com`)
	case wild:
		r.Name, err = ParseName(suffix)
		r.Name = "*." + r.Name
	default:
		r.Name, err = ParseName(text)
	}
	return r, err
}

// names allows underscores, which real hosts have.
var names = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.VerifyDNSLength(true))

// ParseName returns a host's name in lower-case ASCII.
func ParseName(text string) (string, error) {
	name, err := names.ToASCII(strings.TrimSuffix(text, "."))
	last := name[strings.LastIndex(name, ".")+1:]
	// Some resolvers read a name that ends in a number, such as 127.1 or 0x7f000001, as an address.
	numeric := strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")
	if err != nil || numeric || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", fmt.Errorf("%.80q is neither a host's name nor an address", text)
	}
	return name, nil
}

// ParsePort reads a port that can be connected to.
func ParsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("the port %.80q is not a number from 1 to 65535", text)
	}
	return uint16(port), nil
}

// HasPort reports whether the rule matches a port.
func (r Rule) HasPort(port uint16) bool { return r.Port == 0 || r.Port == port }

// HasName reports whether the rule matches a name from [ParseName].
func (r Rule) HasName(host string) bool {
	suffix, wild := strings.CutPrefix(r.Name, "*")
	if !wild {
		return r.Name == host
	}
	return strings.HasSuffix(host, suffix)
}
