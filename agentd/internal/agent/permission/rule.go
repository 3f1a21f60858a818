package permission

import (
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Rule decides on the commands, paths or hosts that match a pattern.
type Rule struct {
	// Tool is a capability, or a tool's name.
	Tool string `yaml:"tool"`
	// Match is the pattern. An empty one matches everything.
	Match    string   `yaml:"match"`
	Decision Decision `yaml:"decision"`
}

var fileTools = []string{"read", "write", "filesystem", "patch", "search", "find_files", "glob", "view_image", "skill", "memory"}

// Validate refuses a rule that could never match.
func (r Rule) Validate() error {
	switch {
	case r.Tool == "" || r.Decision == "":
		return errors.New("a rule needs a tool and a decision")
	case slices.Contains(fileTools, r.Tool):
		if !doublestar.ValidatePattern(r.Match) {
			return fmt.Errorf("%q is not a valid glob", r.Match)
		}
		if strings.HasPrefix(r.Match, "/") || strings.HasPrefix(r.Match, "~/") || strings.HasPrefix(r.Match, "../") {
			return fmt.Errorf("%q would match nothing: paths are relative to the workspace, as in ./secrets", r.Match)
		}
	case r.Tool == "web" || r.Tool == string(Network):
		if strings.Contains(r.Match, "/") {
			return fmt.Errorf("%q would match nothing: give a host, as in *.example.com", r.Match)
		}
	case Capability(r.Tool).Validate() != nil && !strings.HasPrefix(r.Tool, "mcp__"):
		return fmt.Errorf("%q is neither a tool nor a capability", r.Tool)
	}
	return nil
}

// decide returns "" if r has nothing to say. In doubt, a rule that allows does
// not match, and one that restricts does.
func (r Rule) decide(tool string, n Need) Decision {
	if r.Tool == "glob" {
		r.Tool = "find_files"
	}
	if r.Tool != string(n.Capability) && !wildcard(r.Tool, tool) {
		return ""
	}
	if r.Match == "" || r.Match == "*" {
		return r.Decision
	}
	if r.Decision == Allow {
		if !n.Unknown && matches(n.Capability, r.Match, n.Subject) {
			return Allow
		}
		return ""
	}
	hit := func(subject string) bool {
		if n.Capability == Read || n.Capability == Write { // The file system may ignore case.
			return matchPath(strings.ToLower(r.Match), strings.ToLower(subject))
		}
		return matches(n.Capability, r.Match, subject)
	}
	if hit(n.Subject) || slices.ContainsFunc(n.Aliases, hit) {
		return r.Decision
	}
	fixed, _, open := strings.Cut(r.Match, "*")
	if n.Unknown && (strings.HasPrefix(fixed+" ", n.Prefix) || (open && strings.HasPrefix(n.Prefix, fixed))) {
		return Ask
	}
	return ""
}

func matches(c Capability, pattern, subject string) bool {
	switch c {
	case Read, Write:
		return matchPath(pattern, subject)
	case Network, Browser:
		pattern = strings.ToLower(pattern)
		host, _, err := net.SplitHostPort(subject)
		return wildcard(pattern, subject) || (err == nil && wildcard(pattern, host))
	default:
		bare, optional := strings.CutSuffix(pattern, " *")
		return wildcard(pattern, subject) || (optional && wildcard(bare, subject))
	}
}

// matchPath matches as .gitignore does: a pattern without a slash applies at
// any depth, and a folder stands for all that is in it.
func matchPath(pattern, name string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = path.Clean(pattern)
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

// wildcard matches text against a pattern in which * stands for anything.
func wildcard(pattern, text string) bool {
	head, pattern, more := strings.Cut(pattern, "*")
	if !more {
		return head == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		if head, pattern, more = strings.Cut(pattern, "*"); !more {
			return strings.HasSuffix(text, head)
		}
		_, text, ok = strings.Cut(text, head)
	}
	return false
}
