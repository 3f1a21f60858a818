package access

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/axcrew/axcrew/proto"
)

// nameFor returns the name that a person who joins is known by. It cannot pass for that of anyone else with access.
func (r *Registry) nameFor(joining proto.Redemption, now time.Time) (string, error) {
	wanted := tidy(joining.Name)
	if wanted == "" || strings.ContainsFunc(wanted, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return "", proto.Errorf(proto.CodeInvalid, "a name must have letters, and no invisible characters")
	}
	tokens := r.Tokens()
	isTaken := func(name string) bool {
		return slices.ContainsFunc(tokens, func(t proto.Token) bool { return t.Works(now) && strings.EqualFold(tidy(t.Name), name) })
	}
	name := wanted
	for n := 2; isTaken(name); n++ {
		if !joining.AnyName {
			return "", proto.Errorf(proto.CodeConflict, "someone in this crew is already called %q", wanted).
				WithHint("The code still works, with another name. If that is you, sign in with a link from where you already are.")
		}
		name = fmt.Sprint(wanted, "-", n)
	}
	return name, nil
}

// tidy leaves single spaces between words, and none around them.
func tidy(name string) string { return strings.Join(strings.Fields(name), " ") }
