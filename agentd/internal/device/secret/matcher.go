package secret

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
)

// Value is a secret, with the words that name it in a message.
type Value struct{ Name, Text string }

// Matcher finds secrets in text: each value, its longer lines, and its usual encodings. Whatever it
// masks, it also counts, so nothing that a reviewer sees as stars can travel unnoticed.
//
// It guards against accidents: a task that means to leak a value can always disguise it.
// The zero Matcher finds nothing.
type Matcher struct {
	patterns []pattern
	longest  int
}

// pattern is one form of the secret with that name.
type pattern struct {
	name string
	text []byte
}

// NewMatcher returns a matcher of the given secrets.
func NewMatcher(values ...Value) Matcher {
	var m Matcher
	seen := map[string]bool{"": true}
	for _, value := range values {
		for _, form := range forms(value.Text) {
			if !seen[form] {
				seen[form] = true
				m.patterns, m.longest = append(m.patterns, pattern{value.Name, []byte(form)}), max(m.longest, len(form))
			}
		}
	}
	return m
}

// Empty reports whether there is nothing to find.
func (m Matcher) Empty() bool { return len(m.patterns) == 0 }

// match is where a secret is in a text.
type match struct {
	name       string
	start, end int
}

// matches returns those that start before cut, in order.
func (m Matcher) matches(text []byte, cut int) (found []match) {
	for _, p := range m.patterns {
		for from := 0; ; from++ {
			i := bytes.Index(text[from:], p.text)
			if from += i; i < 0 || from >= cut {
				break
			}
			found = append(found, match{p.name, from, from + len(p.text)})
		}
	}
	slices.SortFunc(found, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	return found
}

// Counts says how often each secret was found, by name.
type Counts map[string]int

// Beyond returns the name of a secret that c has more often than before does, or "".
func (c Counts) Beyond(before Counts) (name string) {
	for candidate, n := range c {
		if n > before[candidate] && (name == "" || candidate < name) {
			name = candidate
		}
	}
	return name
}

// Count reads r to its end.
func (m Matcher) Count(r io.Reader) (Counts, error) {
	const step = 256 << 10
	counts := Counts{}
	var window bytes.Buffer
	for {
		_, err := io.CopyN(&window, r, int64(step+m.longest))
		cut := window.Len()
		if err == nil {
			cut -= m.longest // a secret that starts in the rest may end in the next step
		}
		for _, found := range m.matches(window.Bytes(), cut) {
			counts[found.name]++
		}
		if errors.Is(err, io.EOF) {
			return counts, nil
		} else if err != nil {
			return nil, err
		}
		window.Next(cut)
	}
}
