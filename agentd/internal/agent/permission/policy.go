// Package permission decides whether a tool call may run, must be asked about,
// or is refused. It does no I/O.
package permission

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Capability is a kind of thing that tools do.
type Capability string

// The capabilities, by their names in settings.
const (
	Read     Capability = "read"
	Write    Capability = "write"
	Shell    Capability = "shell"
	Network  Capability = "network"
	MCP      Capability = "mcp"
	Browser  Capability = "browser"
	Subagent Capability = "subagent"
)

var capabilities = []Capability{Read, Write, Shell, Network, MCP, Browser, Subagent}

// Validate refuses a name that is no capability.
func (c Capability) Validate() error {
	if !slices.Contains(capabilities, c) {
		return fmt.Errorf("%q is not a capability; use one of %s", c, capabilities)
	}
	return nil
}

// A Decision is the answer to a [Need]. The zero value is "not set".
type Decision string

// The decisions, from the loosest to the strictest.
const (
	Allow Decision = "allow"
	Ask   Decision = "ask"
	Deny  Decision = "deny"
)

var strictness = []Decision{Allow, Ask, Deny}

// Validate refuses a word that is no decision.
func (d Decision) Validate() error {
	if !slices.Contains(strictness, d) {
		return fmt.Errorf("%q is not a decision; use allow, ask or deny", d)
	}
	return nil
}

func stricter(a, b Decision) Decision {
	if slices.Index(strictness, b) > slices.Index(strictness, a) {
		return b
	}
	return a
}

// A Need is one thing that a call would do.
type Need struct {
	Capability Capability
	// Subject is a command, a path in the workspace, or a host.
	Subject string
	// Aliases are other spellings of Subject. Only ask and deny rules see them.
	Aliases []string
	// Unknown marks a command that is put together as it runs. Only Prefix is certain.
	Unknown bool
	Prefix  string
	// Script is the whole script that an Unknown command is part of.
	Script string
}

// A Policy is one party's settings. What it leaves unset, it allows.
type Policy struct {
	Settings map[Capability]Decision `yaml:",inline"`
	Rules    []Rule                  `yaml:"rules"`
}

// Defaults is the policy that settings are laid over. A crew task has a copy
// of the files to itself, so it may change them and run commands.
func Defaults(crew bool) Policy {
	change := Ask
	if crew {
		change = Allow
	}
	return Policy{Settings: map[Capability]Decision{
		Read: Allow, Write: change, Shell: change, Network: Ask, MCP: Ask, Browser: Ask, Subagent: Allow,
	}}
}

// ReadOnly denies all that could change something.
var ReadOnly = Policy{Settings: map[Capability]Decision{Write: Deny, Shell: Deny, MCP: Deny, Browser: Deny}}

// With returns p with q's settings in place of its own, and the rules of both.
func (p Policy) With(q Policy) Policy {
	settings := map[Capability]Decision{}
	maps.Copy(settings, p.Settings)
	maps.Copy(settings, q.Settings)
	return Policy{settings, slices.Concat(p.Rules, q.Rules)}
}

// Allowing returns p with those of the capabilities that ask set to allow.
func (p Policy) Allowing(allowed []Capability) Policy {
	p = p.With(Policy{})
	for _, c := range allowed {
		if p.Settings[c] == Ask {
			p.Settings[c] = Allow
		}
	}
	return p
}

// ruling is the strictest decision among the rules that match, if any does.
func (p Policy) ruling(tool string, n Need) (d Decision) {
	for _, r := range p.Rules {
		d = stricter(d, r.decide(tool, n))
	}
	return d
}

func (p Policy) decide(tool string, n Need) Decision {
	setting := stricter(Allow, p.Settings[n.Capability])
	if d := p.ruling(tool, n); d != "" && setting != Deny {
		return d
	}
	return setting
}

// Allows reports whether p says "allow" anywhere.
func (p Policy) Allows() bool {
	return slices.Contains(slices.Collect(maps.Values(p.Settings)), Allow) ||
		slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.Decision == Allow })
}

// String lists the settings and the rules, one to a line.
func (p Policy) String() string {
	var b strings.Builder
	for _, c := range slices.Sorted(maps.Keys(p.Settings)) {
		fmt.Fprintf(&b, "%-6s%s\n", p.Settings[c], c)
	}
	for _, r := range p.Rules {
		fmt.Fprintf(&b, "%-6s%s %s\n", r.Decision, r.Tool, r.Match)
	}
	return b.String()
}
