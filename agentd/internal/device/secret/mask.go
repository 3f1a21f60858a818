package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
)

// Stars is what a secret is replaced with.
const Stars = "***"

// Mask returns text with the secrets hidden.
func (m Matcher) Mask(text string) string {
	if m.Empty() {
		return text
	}
	masked, _ := m.hide([]byte(text), 0, len(text))
	return string(masked)
}

// MaskJSON returns data with the secrets hidden. If that breaks it, as a secret
// outside a string does, the result is one JSON string.
func (m Matcher) MaskJSON(data json.RawMessage) json.RawMessage {
	masked := m.Mask(string(data))
	if masked == string(data) || json.Valid([]byte(masked)) {
		return json.RawMessage(masked)
	}
	quoted, _ := json.Marshal(masked)
	return quoted
}

// hide masks text up to cut, of which the first hidden bytes are masked already.
// The result may be a part of text. It also returns how many bytes after cut it has masked.
func (m Matcher) hide(text []byte, hidden, cut int) (masked []byte, beyond int) {
	at := hidden
	for _, s := range m.matches(text, cut) {
		if s.start >= at {
			masked = append(append(masked, text[at:s.start]...), Stars...)
		}
		at = max(at, s.end)
	}
	rest := text[min(at, cut):cut]
	if masked == nil {
		return rest, max(at-cut, 0)
	}
	return append(masked, rest...), max(at-cut, 0)
}

// undecided returns where the longest end of text starts that could grow into a secret.
func (m Matcher) undecided(text []byte) int {
	cut := m.openEnd(text)
	if u := unwrap(text); len(u.gaps) > 0 {
		cut = min(cut, u.source(m.openEnd(u.text)))
	}
	return cut
}

func (m Matcher) openEnd(text []byte) int {
	cut := len(text)
	for _, p := range m.patterns().list {
		for i := max(len(text)-len(p.text)+1, 0); i < cut; i++ {
			if text[i] == p.text[0] && bytes.HasPrefix(p.text, text[i:]) {
				cut = i
			}
		}
	}
	return cut
}

// MaskWriter returns a writer that masks on the way to w, however the text is cut
// into writes. It holds back only what could be the start of a secret, until it is closed.
func (m Matcher) MaskWriter(w io.WriteCloser) io.WriteCloser {
	if m.Empty() {
		return w
	}
	return &maskingWriter{matcher: m, w: w}
}

type maskingWriter struct {
	matcher Matcher
	w       io.WriteCloser
	held    []byte
	// hidden is how many of the held bytes are dealt with: they are written, or belong to a secret that is already masked.
	hidden int
}

func (s *maskingWriter) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	return len(p), s.release(s.matcher.undecided(s.held))
}

func (s *maskingWriter) Close() error { return cmp.Or(s.release(len(s.held)), s.w.Close()) }

func (s *maskingWriter) release(cut int) error {
	masked, beyond := s.matcher.hide(s.held, s.hidden, cut)
	_, err := s.w.Write(masked)
	before := min(cut, minWrapped) // these tell whether a line break that follows is among digits
	s.held, s.hidden = append(s.held[:0], s.held[cut-before:]...), before+beyond
	return err
}
