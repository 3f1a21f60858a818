package egress

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheLoopbackOpensWhereBothListsNameIt(t *testing.T) {
	for _, c := range [][3]string{
		{"localhost", "* localhost", "[0]"}, {"localhost", "127.0.0.1:8081", "[8081]"}, {"127.0.0.1:5432", "127.0.0.0/8", "[5432]"},
		{"localhost", "*", "[]"}, {"*", "localhost", "[]"}, {"", "localhost", "[]"}, {"localhost:1", "localhost:2", "[]"},
	} {
		asked, _ := ParseRules(strings.Fields(c[0]))
		allowed, _ := ParseRules(strings.Fields(c[1]))
		if got := fmt.Sprint(Policy{Allow: asked, Ceiling: allowed}.Loopback()); got != c[2] {
			t.Errorf("asking for %q within %q opens %s", c[0], c[1], got)
		}
	}
}
