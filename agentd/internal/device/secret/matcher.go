package secret

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// Value is a secret, with the words that name it in a message.
type Value struct{ Name, Text string }

// Matcher finds secrets in text: each value, its longer lines, and its usual encodings. Whatever it
// masks, it also counts, so nothing that a reviewer sees as stars can travel unnoticed.
//
// It guards against accidents: a task that means to leak a value can always disguise it.
// The zero Matcher finds nothing.
type Matcher struct{ known *atomic.Pointer[patterns] }

// patterns are not changed once a matcher has them.
type patterns struct {
	list    []pattern
	longest int
	index   *index
}

// pattern is one form of the secret with that name.
type pattern struct {
	name string
	text []byte
}

// NewMatcher returns a matcher of the given secrets.
func NewMatcher(values ...Value) Matcher {
	m := Matcher{new(atomic.Pointer[patterns])}
	m.known.Store(&patterns{})
	m.Add(values...)
	return m
}

// Add has the matcher, its copies and its writers find more secrets, even while they are in use.
// Only one goroutine may add at a time. The writers of a matcher that was empty go on hiding nothing.
func (m Matcher) Add(values ...Value) {
	next := m.patterns()
	next.list = slices.Clone(next.list)
	seen := map[string]bool{"": true}
	for _, p := range next.list {
		seen[string(p.text)] = true
	}
	for _, value := range values {
		for _, form := range forms(value.Text) {
			if !seen[form] {
				seen[form] = true
				next.list, next.longest = append(next.list, pattern{value.Name, []byte(form)}), max(next.longest, len(form))
			}
		}
	}
	if len(next.list) > 0 {
		next.index = newIndex(next.list)
	}
	m.known.Store(&next)
}

func (m Matcher) patterns() patterns {
	if m.known == nil {
		return patterns{}
	}
	return *m.known.Load()
}

// Empty reports whether there is nothing to find.
func (m Matcher) Empty() bool { return len(m.patterns().list) == 0 }

// match is where a secret is in a text.
type match struct {
	name       string
	start, end int
}

// widest bounds the text that one match covers.
func (m Matcher) widest() int {
	longest := m.patterns().longest
	return longest + (longest/minWrapped+1)*(maxBreak+1)
}

// matches returns those that start before cut, in order. A secret is also found where its digits have been broken into lines.
func (m Matcher) matches(text []byte, cut int) (found []match) {
	index, u := m.patterns().index, unwrap(text)
	found = index.find(text)
	for _, s := range index.find(u.text) {
		if start, end := u.source(s.start), u.source(s.end-1)+1; end-start > s.end-s.start {
			found = append(found, match{s.name, start, end})
		}
	}
	found = slices.DeleteFunc(found, func(s match) bool { return s.start >= cut })
	slices.SortFunc(found, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	return found
}
