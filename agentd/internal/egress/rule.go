// Package egress decides which hosts a sandbox may reach, and is the proxy that takes it there.
package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Target is where a command wants to connect.
type Target struct {
	// Host is a name in lower-case ASCII, or an address.
	Host string
	Port uint16
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

func newTarget(host, port string) (Target, error) {
	number, err := parsePort(port)
	if err != nil {
		return Target{}, err
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return Target{address.Unmap().String(), number}, nil
	}
	host, err = parseName(host)
	return Target{host, number}, err
}

// Rule matches targets.
type Rule struct {
	// name is "*", "*.suffix" or a whole name. It is empty in a rule for a network.
	name    string
	network netip.Prefix
	port    uint16 // zero for any
}

// ParseRules reads rules of the forms "*", "example.com", "*.example.com" (any
// depth, but not example.com itself), "192.0.2.1" and "10.0.0.0/8". Each may end
// in ":PORT", for which IPv6 needs brackets. Without one, it matches every port.
func ParseRules(texts []string) ([]Rule, error) {
	rules := make([]Rule, len(texts))
	var errs []error
	for i, text := range texts {
		if err := rules[i].parse(strings.TrimSpace(text)); err != nil {
			errs = append(errs, fmt.Errorf("egress rule %q: %w", text, err))
		}
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return rules, nil
}

func (r *Rule) parse(text string) (err error) {
	if strings.Contains(text, "://") {
		return errors.New("write HOST or HOST:PORT, not a URL")
	}
	if host, port, err := net.SplitHostPort(text); err == nil {
		if r.port, err = parsePort(port); err != nil {
			return err
		}
		text = host
	} else if strings.HasPrefix(text, "[") {
		text = strings.TrimSuffix(text[1:], "]")
	}
	if address, err := netip.ParseAddr(text); err == nil {
		r.network = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return nil
	}
	switch suffix, wild := strings.CutPrefix(text, "*."); {
	case text == "*":
		r.name = text
	case strings.Contains(text, "/"):
		if r.network, err = netip.ParsePrefix(text); err != nil {
			return errors.New("write a network like 10.0.0.0/8, or a host without a path")
		}
	case strings.Contains(suffix, "*"):
		return errors.New(`"*" may stand only alone, or first as in *.example.com`)
	case wild:
		r.name, err = parseName(suffix)
		r.name = "*." + r.name
	default:
		r.name, err = parseName(text)
	}
	return err
}

// names allows underscores, which real hosts have.
var names = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.VerifyDNSLength(true))

func parseName(text string) (string, error) {
	name, err := names.ToASCII(strings.TrimSuffix(text, "."))
	last := name[strings.LastIndex(name, ".")+1:]
	// Some resolvers read a name that ends in a number, such as 127.1 or 0x7f000001, as an address.
	numeric := strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x")
	if err != nil || numeric || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", fmt.Errorf("%q is neither a host's name nor an address", text)
	}
	return name, nil
}

func parsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, fmt.Errorf("the port %q is not a number from 1 to 65535", text)
	}
	return uint16(port), nil
}

func (r Rule) hasPort(port uint16) bool { return r.port == 0 || r.port == port }

func (r Rule) hasName(host string) bool {
	suffix, wild := strings.CutPrefix(r.name, "*")
	if !wild {
		return r.name == host
	}
	return strings.HasSuffix(host, suffix)
}
