package secret

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"os"
)

// Counts says how often each secret was found, by name.
type Counts map[string]int

// unsearched is counted in place of a secret where a search ends before its file does.
const unsearched = "an archive that is too large or too deeply nested to search for secrets"

// Beyond says what c has more often than before does, such as "the value of NAME", or returns "".
// What could not be searched may hold anything, so it is never taken as having been there before.
func (c Counts) Beyond(before Counts) string {
	name := ""
	for candidate, n := range c {
		if candidate != unsearched && n > before[candidate] && (name == "" || candidate < name) {
			name = candidate
		}
	}
	switch {
	case name != "":
		return "the value of " + name
	case c[unsearched] > 0:
		return unsearched
	}
	return ""
}

// CountText looks in a short text, such as a file's name.
func (m Matcher) CountText(text string) Counts {
	t := tally{Matcher: m, counts: Counts{}, window: []byte(text)}
	t.countUpTo(len(text))
	return t.counts
}

// These bound what is unpacked of one file. One round of deflate stays within maxRatio, even with a tar inside, whose content counts twice.
const (
	maxDepth                 = 8
	maxRatio                 = 2200
	freeBytes, ratioPastFree = 256 << 20, 20
)

// Count reads a file of that size to its end. It also looks in what gzip, tar and zip have packed there.
func (m Matcher) Count(file io.Reader, size int64) (Counts, error) {
	s := search{Matcher: m, counts: Counts{}, allowance: min(maxRatio*size, freeBytes+ratioPastFree*size)}
	if err := s.in(file, 0); err != nil {
		return nil, err
	}
	return s.counts, s.failure
}

// search counts in one file and all that it holds. An archive that is damaged is searched as far as it can be read.
type search struct {
	Matcher
	counts Counts
	// allowance is how many more bytes may be unpacked.
	allowance int64
	// failure is the device's own, and leaves the counts incomplete.
	failure error
}

func (s *search) in(file io.Reader, depth int) error {
	const tarMagicAt = 257
	t := &tally{Matcher: s.Matcher, counts: s.counts}
	r := bufio.NewReader(io.TeeReader(file, t))
	switch head, _ := r.Peek(tarMagicAt + len("ustar")); {
	case depth > maxDepth:
		s.counts[unsearched] = 1
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		if inflated, err := gzip.NewReader(r); err == nil {
			_ = s.in(metered{inflated, s}, depth+1)
		}
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		if err := s.inZip(r, depth+1); err != nil {
			s.failure = err
		}
	case len(head) > tarMagicAt && string(head[tarMagicAt:]) == "ustar":
		archive := tar.NewReader(r)
		for _, err := archive.Next(); err == nil; _, err = archive.Next() {
			_ = s.in(metered{archive, s}, depth+1) // a sparse file is larger than its archive
		}
	}
	_, err := io.Copy(io.Discard, r)
	t.countUpTo(len(t.window))
	return err
}

// inZip needs a copy, since a zip file lists its content at the end.
func (s *search) inZip(r io.Reader, depth int) error {
	spool, err := os.CreateTemp("", "axcrew-*.zip")
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	size, err := io.Copy(spool, r)
	if err != nil {
		return err
	}
	archive, _ := zip.NewReader(spool, size)
	for i := 0; archive != nil && i < len(archive.File) && s.counts[unsearched] == 0; i++ {
		if entry, err := archive.File[i].Open(); err == nil {
			_ = s.in(metered{entry, s}, depth)
			_ = entry.Close()
		}
	}
	return nil
}

// metered is unpacked content. It ends at the first damage, and when the search's allowance does.
type metered struct {
	io.Reader
	*search
}

func (m metered) Read(p []byte) (int, error) {
	if m.allowance <= 0 {
		m.counts[unsearched] = 1
		return 0, io.EOF
	}
	n, err := m.Reader.Read(p)
	m.allowance -= int64(n)
	if err != nil {
		err = io.EOF
	}
	return n, err
}

// tally counts in the text that is written to it.
type tally struct {
	Matcher
	counts Counts
	window []byte
	// counted is how many of the window's bytes are there only as what comes before the rest.
	counted int
}

func (t *tally) Write(p []byte) (int, error) {
	const step = 256 << 10
	t.window = append(t.window, p...)
	if cut := len(t.window) - t.widest(); cut > step { // a secret that starts in the rest may end in a later write
		t.countUpTo(cut)
		t.window, t.counted = append(t.window[:0], t.window[cut-minWrapped:]...), minWrapped
	}
	return len(p), nil
}

func (t *tally) countUpTo(cut int) {
	for _, found := range t.matches(t.window, cut) {
		if found.start >= t.counted {
			t.counts[found.name]++
		}
	}
}
