package secret

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// Counts says how often each secret was found, by name.
type Counts map[string]int

// These are counted in place of a secret where a search ends before its file does.
const (
	unsearched = "an archive that is too large or too deeply nested to search for secrets"
	unreadable = "an archive in a format that cannot be searched for secrets"
)

// Beyond says what c has more often than before does, such as "the value of NAME", or returns "".
// What could not be searched may hold anything, so it is never taken as having been there before.
func (c Counts) Beyond(before Counts) string {
	name := ""
	for candidate, n := range c {
		if candidate != unsearched && candidate != unreadable && n > before[candidate] && (name == "" || candidate < name) {
			name = candidate
		}
	}
	switch {
	case name != "":
		return "the value of " + name
	case c[unsearched] > 0:
		return unsearched
	case c[unreadable] > 0:
		return unreadable
	}
	return ""
}

// ExcuseFormats takes archives in a format that cannot be searched to be clean.
func (c Counts) ExcuseFormats() { delete(c, unreadable) }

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
	// maxWindow bounds the memory of zstd, as its own program does.
	maxWindow = 128 << 20
)

// sealed holds the first bytes of formats that nothing here can unpack.
var sealed = []string{
	"\xfd7zXZ\x00", "\x5d\x00\x00\x80\x00", "LZIP\x01", "7z\xbc\xaf\x27\x1c", "Rar!\x1a\x07", // xz, lzma, lzip, 7z, rar
	"\x04\x22\x4d\x18", "\x89LZO\x00", "\x1f\x9d\x90", // lz4, lzop, compress
	"!<arch>\ndebian-binary", "\xed\xab\xee\xdb", // deb, rpm
}

func startsWith(head []byte, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) })
}

// Count reads a file of that size to its end. It also looks in what gzip, bzip2, zstd, tar and zip have packed there.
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
	case startsWith(head, sealed...):
		s.counts[unreadable] = 1
	case startsWith(head, "\x1f\x8b"):
		if inflated, err := gzip.NewReader(r); err == nil {
			_ = s.in(metered{inflated, s}, depth+1)
		}
	case startsWith(head, "BZh") && bytes.Index(head, []byte("1AY&SY")) == len("BZh9"):
		_ = s.in(metered{bzip2.NewReader(r), s}, depth+1)
	case startsWith(head, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"): // pzstd starts with the second, a frame to skip
		if err := s.inZstd(r, depth+1); err != nil {
			s.failure = err
		}
	case startsWith(head, "PK\x03\x04"):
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

func (s *search) inZstd(r io.Reader, depth int) error {
	unpacked, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return err
	}
	defer unpacked.Close()
	return s.in(metered{unpacked, s}, depth)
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
	if archive == nil { // its entries may be whole all the same
		s.counts[unreadable] = 1
		return nil
	}
	const encrypted = 1
	for i := 0; s.counts[unsearched] == 0 && i < len(archive.File); i++ {
		entry, err := archive.File[i].Open()
		if err != nil || archive.File[i].Flags&encrypted != 0 {
			s.counts[unreadable] = 1
			continue
		}
		_ = s.in(metered{entry, s}, depth)
		_ = entry.Close()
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
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrUnknownDictionary) {
		m.counts[unreadable] = 1 // no damage: a reader with more memory, or the dictionary, goes on
	}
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
