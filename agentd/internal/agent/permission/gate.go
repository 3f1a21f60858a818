package permission

import "slices"

// A Gate is several policies, of which the strictest wins. So adding one can only tighten it.
type Gate []Policy

// A Grant is a person's leave to do one exact thing for the rest of a session.
type Grant struct {
	Capability Capability `json:"capability"`
	Subject    string     `json:"subject"`
}

// Grant returns what allowing n for the session covers. What an unknown
// command does depends on its script, so it is granted only within that.
func (n Need) Grant() Grant {
	if n.Unknown {
		return Grant{n.Capability, n.Script}
	}
	return Grant{n.Capability, n.Subject}
}

// A Verdict is the decision on a whole call.
type Verdict struct {
	Decision Decision
	// Because holds the needs that are denied, or must be asked about.
	Because []Need
	// ByRule says that a rule stands in the way, and not only a capability's setting.
	ByRule bool
}

// Check decides on a call of tool. A grant answers an ask, but never lifts a deny.
func (g Gate) Check(tool string, needs []Need, granted func(Grant) bool) Verdict {
	v := Verdict{Decision: Allow}
	for _, n := range needs {
		d := Allow
		for _, p := range g {
			d = stricter(d, p.decide(tool, n))
		}
		if d == Allow || (d == Ask && granted(n.Grant())) || d != stricter(v.Decision, d) {
			continue
		}
		if d != v.Decision {
			v = Verdict{Decision: d}
		}
		v.Because = append(v.Because, n)
		v.ByRule = v.ByRule || g.Restricts(tool, n)
	}
	return v
}

// Restricts reports whether an ask or deny rule singles n out.
func (g Gate) Restricts(tool string, n Need) bool {
	return slices.ContainsFunc(g, func(p Policy) bool { return stricter(Allow, p.ruling(tool, n)) != Allow })
}
