package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"
)

// Stars is what a secret is replaced with.
const Stars = "***"

// minPiece is the shortest line or encoding of a secret that is masked by itself. A "}" is not.
const minPiece = 8

// Mask hides secret values in text. It guards against accidents: a task that
// means to leak a value can always disguise it. The zero Mask hides nothing.
type Mask struct{ patterns [][]byte }

// NewMask hides each value, each of its lines, and its usual encodings.
func NewMask(values ...string) Mask {
	var patterns []string
	for _, value := range values {
		quoted, _ := json.Marshal(value)
		patterns = append(patterns, value, strings.TrimSpace(value), string(quoted[1:len(quoted)-1]), url.QueryEscape(value))
		// The last base64 digits depend on what follows the value.
		pieces := append(strings.Split(value, "\n"), base64.StdEncoding.EncodeToString([]byte(value[:len(value)/3*3])))
		for _, piece := range pieces {
			if piece = strings.TrimSpace(piece); len(piece) >= minPiece {
				patterns = append(patterns, piece)
			}
		}
	}
	slices.Sort(patterns)
	var m Mask
	for _, pattern := range slices.Compact(patterns) {
		if pattern != "" {
			m.patterns = append(m.patterns, []byte(pattern))
		}
	}
	return m
}

// String returns text with the secrets hidden.
func (m Mask) String(text string) string {
	if len(m.patterns) == 0 {
		return text
	}
	masked, _ := m.hide([]byte(text), 0, len(text))
	return string(masked)
}

// JSON returns data with the secrets hidden. If that breaks it, as a secret
// outside a string does, the result is one JSON string.
func (m Mask) JSON(data json.RawMessage) json.RawMessage {
	masked := m.String(string(data))
	if masked == string(data) || json.Valid([]byte(masked)) {
		return json.RawMessage(masked)
	}
	quoted, _ := json.Marshal(masked)
	return quoted
}

// hide masks text up to cut, of which the first hidden bytes are masked already.
// It also returns how many bytes after cut it has masked.
func (m Mask) hide(text []byte, hidden, cut int) (masked []byte, beyond int) {
	type span struct{ start, end int }
	var found []span
	for _, pattern := range m.patterns {
		for from := 0; ; from++ {
			i := bytes.Index(text[from:], pattern)
			if from += i; i < 0 || from >= cut {
				break
			}
			found = append(found, span{from, from + len(pattern)})
		}
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	at := hidden
	for _, s := range found {
		if s.start >= at {
			masked = append(append(masked, text[at:s.start]...), Stars...)
		}
		at = max(at, s.end)
	}
	return append(masked, text[min(at, cut):cut]...), max(at-cut, 0)
}

// undecided returns where the longest end of text starts that could grow into a secret.
func (m Mask) undecided(text []byte) int {
	cut := len(text)
	for _, pattern := range m.patterns {
		for i := max(len(text)-len(pattern)+1, 0); i < cut; i++ {
			if text[i] == pattern[0] && bytes.HasPrefix(pattern, text[i:]) {
				cut = i
			}
		}
	}
	return cut
}

// Writer returns a writer that masks on the way to w, however the text is cut
// into writes. It holds back only what could be the start of a secret, until it is closed.
func (m Mask) Writer(w io.WriteCloser) io.WriteCloser {
	if len(m.patterns) == 0 {
		return w
	}
	return &maskingWriter{mask: m, w: w}
}

type maskingWriter struct {
	mask Mask
	w    io.WriteCloser
	held []byte
	// hidden is how many of the held bytes belong to a secret that is already masked.
	hidden int
}

func (s *maskingWriter) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	return len(p), s.release(s.mask.undecided(s.held))
}

func (s *maskingWriter) Close() error { return cmp.Or(s.release(len(s.held)), s.w.Close()) }

func (s *maskingWriter) release(cut int) error {
	var masked []byte
	masked, s.hidden = s.mask.hide(s.held, s.hidden, cut)
	s.held = append(s.held[:0], s.held[cut:]...)
	_, err := s.w.Write(masked)
	return err
}
