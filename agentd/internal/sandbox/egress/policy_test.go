package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
)

func rules(t testing.TB, text string) []Rule {
	t.Helper()
	parsed, err := ParseRules(strings.Fields(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// These cases only decide. Nothing is dialled.
func TestDecisions(t *testing.T) {
	const public = "203.0.113.7"
	for _, c := range []struct {
		allow, ceiling, target string
		resolves               string // empty if the name must not be looked up
		want                   string // the addresses, or a Reason
	}{
		{"", "*", "a.test:443", "", string(Unlisted)},
		{"a.test", "", "a.test:443", "", string(AboveCeiling)},
		{"a.test", "*", "A.Test.:22", public, public},
		{"a.test", "*", "b.a.test:443", "", string(Unlisted)},
		{"a.test:443", "*", "a.test:80", "", string(Unlisted)},
		{"a.test", "*:443", "a.test:80", "", string(AboveCeiling)},
		{"*.a.test", "*", "c.b.a.test:443", public, public},
		{"*.a.test", "*", "a.test:443", "", string(Unlisted)},
		{"*.a.test", "*", "nota.test:443", "", string(Unlisted)},
		{"*", "*.a.test", "b.test:443", "", string(AboveCeiling)},
		{"bücher.test", "*", "xn--bcher-kva.test:443", public, public},
		{"*", "*", public + ":443", "", public},
		{"203.0.113.0/24:443", "a.test", "a.test:443", public + " 198.51.100.1", public},
		{"203.0.113.0/24", "a.test", "a.test:443", "198.51.100.1", string(Unlisted)},
		{"203.0.113.0/24", "*", "data.a.test:443", "", string(Unlisted)},
		{"10.0.0.0/8", "10.0.0.0/8", "data.a.test:443", "", string(AboveCeiling)},
		{"*", "b.test 10.0.0.0/8", "data.a.test:443", "", string(AboveCeiling)},
		{"*.a.test", "10.0.0.0/8", "data.a.test:443", "", string(AboveCeiling)},
		{"127.0.0.1:8081", "* 127.0.0.1", "data.a.test:8081", "", string(Unlisted)},
		{"127.0.0.1:8081", "* 127.0.0.1", "localhost:8081", "127.0.0.1", "127.0.0.1"},
		{"[2001:db8::/32]:443", "*", "[2001:db8::1]:443", "", "2001:db8::1"},

		{"a.test", "*", "a.test:443", "127.0.0.1", string(Private)},
		{"a.test", "*.test", "a.test:443", "10.0.0.1", string(Private)},
		{"a.test", "*", "a.test:443", "10.0.0.1 " + public, public},
		{"a.test", "a.test", "a.test:443", "10.0.0.1", "10.0.0.1"},
		{"a.test", "10.0.0.0/8", "a.test:443", "::ffff:10.0.0.1", "10.0.0.1"},
		{"*.test", "*.test 10.0.0.0/8", "a.test:443", "10.0.0.1", "10.0.0.1"},
		{"*", "* 10.0.0.0/8", "10.0.0.1:443", "", string(Unlisted)},
		{"*", "* 10.0.0.0/8", "a.test:443", "10.0.0.1", string(Unlisted)},
		{"*", "*", "a.test:443", "203.0.113.99", string(Private)},
		{"127.0.0.1", "*", "127.0.0.1:80", "", string(Private)},
		{"*", "*", "[::ffff:127.0.0.1]:80", "", string(Private)},
		{"*", "*", "a.test:80", "0.0.0.0 :: ::1 fe80::1%eth0 fd00::1 169.254.1.1 100.64.0.1 192.168.0.1 224.0.0.1 64:ff9b::a00:1", string(Private)},
	} {
		p := Proxy{
			Policy: Policy{Allow: rules(t, c.allow), Ceiling: rules(t, c.ceiling), own: []netip.Addr{netip.MustParseAddr("203.0.113.99")}},
			Resolve: func(_ context.Context, host string) (addresses []netip.Addr, _ error) {
				if c.resolves == "" {
					t.Errorf("%+v: looked up %s", c, host)
				}
				for text := range strings.FieldsSeq(c.resolves) {
					addresses = append(addresses, netip.MustParseAddr(text))
				}
				return addresses, nil
			},
		}
		host, port, _ := net.SplitHostPort(c.target)
		target, err := newTarget(host, port)
		if err != nil {
			t.Fatal(err)
		}
		addresses, err := p.decide(t.Context(), target, false)
		var got []string
		for _, address := range addresses {
			got = append(got, address.String())
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			got = []string{string(refusal.Reason)}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestTheDaemonsOwnNamesAreLookedUpToMatchANetwork(t *testing.T) {
	network, address := rules(t, "10.0.0.0/8"), netip.MustParseAddr("10.0.0.1")
	p := Proxy{
		Policy:  Policy{Allow: network, Ceiling: network, TrustNames: true},
		Resolve: func(context.Context, string) ([]netip.Addr, error) { return []netip.Addr{address}, nil },
	}
	if got, err := p.decide(t.Context(), Target{"git.test", 443}, false); err != nil || len(got) != 1 || got[0] != address {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadRulesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"https://a.test": "not a URL", "a.test/path": "without a path", "10.0.0.0/33": "a network like",
		"a.test:0": "port", "a.test:https": "port", "a.test:": "port", "a*.test": "only alone", "*.*.test": "only alone",
		"": "neither", "a b": "neither", "a..test": "neither", "127.1": "neither", "0x7f000001": "neither", "a.test,b.test": "neither",
	} {
		if _, err := ParseRules([]string{text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestRulesForAnotherEnforcerStayWithinTheCeiling(t *testing.T) {
	ceiling, _ := ParseRules([]string{"*.example.com", "example.org:443", "10.1.0.0/16"})
	for rule, within := range map[string]bool{
		"a.example.com:22": true, "*.a.example.com": true, "*.example.com": true, "example.org:443": true, "10.1.2.0/24": true,
		"example.com": false, "*": false, "*.com": false, "example.org": false, "*.example.org:443": false, "10.1.0.0/8": false, "a b": false,
	} {
		if err := CheckWithin([]string{rule}, ceiling); (err == nil) != within {
			t.Errorf("%s: %v", rule, err)
		}
	}
}
