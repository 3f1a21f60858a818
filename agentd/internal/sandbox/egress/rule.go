// Package egress decides which hosts a sandbox may reach, and is the proxy that takes it there.
package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"

	"github.com/axcrew/axcrew/proto/hosts"
)

// Target is where a command wants to connect.
type Target struct {
	// Host is a name in lower-case ASCII, or an address.
	Host string
	Port uint16
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

func newTarget(host, port string) (Target, error) {
	number, err := hosts.ParsePort(port)
	if err != nil {
		return Target{}, err
	}
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return Target{address.Unmap().String(), number}, nil
	}
	host, err = hosts.ParseName(host)
	return Target{host, number}, err
}

// Rule matches targets.
type Rule = hosts.Rule

// ParseRules reads rules with [hosts.Parse], and reports every mistake.
func ParseRules(texts []string) ([]Rule, error) {
	rules := make([]Rule, len(texts))
	var errs []error
	for i, text := range texts {
		var err error
		if rules[i], err = hosts.Parse(text); err != nil {
			errs = append(errs, fmt.Errorf("egress rule %q: %w", text, err))
		}
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return rules, nil
}
