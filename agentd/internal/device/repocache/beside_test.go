package repocache

import (
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
)

// These cases only decide. Nothing is dialled.
func TestANewAddressMustBePlainAndOnANamedHost(t *testing.T) {
	listed, err := egress.ParseRules([]string{"*", "*.wild.test", "0.0.0.0/0", "listed.test:443", "192.0.2.1"})
	if err != nil {
		t.Fatal(err)
	}
	for address, allowed := range map[string]bool{
		"https://Forge.test/other/lib.git":   true,
		"git@forge.test:other/lib.git":       true,
		"https://listed.test/lib":            true,
		"https://192.0.2.1:8443/lib":         true,
		"/srv/git/lib":                       true,
		"https://forge.test:8443/lib":        false,
		"https://forge.test/go?to=elsewhere": false,
		"https://forge.test/go/https://a":    false,
		"https://forge.test/a%2Fb":           false,
		"https://data.forge.test/lib":        false,
		"https://data.wild.test/lib":         false,
		"https://*.wild.test/lib":            false,
		"https://listed.test:444/lib":        false,
		"https://192.0.2.2/lib":              false,
	} {
		if err := (Remote{URL: address}).CheckBeside(Remote{URL: "git@forge.test:team/app.git"}, listed); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
