package commits

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/axcrew/axcrew/proto/lazy"
)

// MaxPointerBytes bounds the text of a [Pointer].
const MaxPointerBytes = 1024

// Pointer is what a tree has in place of a file that is kept in Git LFS.
type Pointer struct {
	// OID is the content's SHA-256.
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

var pointerText = lazy.Regexp(`^version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]+)\r?\nsize (\d+)\s*$`)

// ParsePointer reports whether a file's content is a pointer.
func ParsePointer(text []byte) (Pointer, bool) {
	parts := pointerText().FindSubmatch(text)
	if parts == nil || len(parts[1]) != 2*sha256.Size {
		return Pointer{}, false
	}
	size, err := strconv.ParseInt(string(parts[2]), 10, 64)
	return Pointer{string(parts[1]), size}, err == nil
}

// PointerTo reads content to its end.
func PointerTo(content io.Reader) (Pointer, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, content)
	return Pointer{fmt.Sprintf("%x", hash.Sum(nil)), size}, err
}

// Text is the pointer as a tree has it.
func (p Pointer) Text() string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", p.OID, p.Size)
}

// Path is where git-lfs keeps the content, in its folder.
func (p Pointer) Path() string { return path.Join("objects", p.OID[:2], p.OID[2:4], p.OID) }

// Pointers returns the blobs that are pointers, by their IDs.
func (g Git) Pointers(ctx context.Context, blobs []string) (map[string]Pointer, error) {
	if len(blobs) == 0 {
		return nil, nil
	}
	const minPointerBytes = 120
	var small []string
	err := Given(g, blobs, "\n").Stream(ctx, func(r *bufio.Reader) error {
		for lines := bufio.NewScanner(r); lines.Scan(); {
			id, rest, _ := strings.Cut(lines.Text(), " blob ")
			if size, _ := strconv.Atoi(rest); size >= minPointerBytes && size <= MaxPointerBytes {
				small = append(small, id)
			}
		}
		return nil
	}, "cat-file", "--batch-check", "--buffer")
	if err != nil {
		return nil, err
	}
	pointers := map[string]Pointer{}
	return pointers, g.Read(ctx, small, func(id string, content *io.LimitedReader) error {
		text, err := io.ReadAll(content)
		if p, isOne := ParsePointer(text); isOne {
			pointers[id] = p
		}
		return err
	})
}

// PointersIn returns those that come with the revisions, as `git rev-list` takes them.
func (g Git) PointersIn(ctx context.Context, revisions ...string) ([]Pointer, error) {
	objects, err := Given(g, revisions, "\n").Text(ctx, "rev-list", "--objects", "--no-object-names", "--stdin")
	if err != nil {
		return nil, err
	}
	pointers, err := g.Pointers(ctx, strings.Fields(objects))
	return Distinct(maps.Values(pointers)), err
}

// Distinct returns each of the pointers once, in a fixed order.
func Distinct(pointers iter.Seq[Pointer]) []Pointer {
	return slices.Compact(slices.SortedFunc(pointers, func(a, b Pointer) int { return cmp.Compare(a.OID, b.OID) }))
}

// Store is a folder in which git-lfs keeps content.
type Store string

// Store returns the repository's own.
func (g Git) Store(ctx context.Context) (Store, error) {
	gitDir, err := g.Text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	chosen, _ := g.Text(ctx, "config", "lfs.storage")
	if filepath.IsAbs(chosen) {
		return Store(chosen), err
	}
	return Store(filepath.Join(gitDir, cmp.Or(chosen, "lfs"))), err
}

func (s Store) file(p Pointer) string { return filepath.Join(string(s), filepath.FromSlash(p.Path())) }

// Has reports whether the store has a pointer's content.
func (s Store) Has(p Pointer) bool {
	info, err := os.Stat(s.file(p))
	return err == nil && info.Mode().IsRegular() && info.Size() == p.Size
}

// Lacks returns the pointers whose content the store does not have.
func (s Store) Lacks(pointers []Pointer) []Pointer {
	return slices.DeleteFunc(slices.Clone(pointers), s.Has)
}

// Open opens a pointer's content.
func (s Store) Open(p Pointer) (*os.File, error) { return os.Open(s.file(p)) }

// Add has fill write a pointer's content into an empty file, and keeps that if it is right.
func (s Store) Add(p Pointer, fill func(*os.File) error) error {
	if s.Has(p) {
		return nil
	}
	scratch := filepath.Join(string(s), "tmp")
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(scratch, p.OID)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := fill(file); err != nil {
		return err
	}
	if got, err := PointerTo(io.NewSectionReader(file, 0, p.Size+1)); err != nil || got != p {
		return cmp.Or(err, fmt.Errorf("the content of the LFS object %.12s is not what its pointer says", p.OID))
	}
	if err := cmp.Or(file.Chmod(0o644), file.Sync(), file.Close(), os.MkdirAll(filepath.Dir(s.file(p)), 0o755)); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.file(p))
}

// Copy is [Store.Add] from a reader.
func (s Store) Copy(p Pointer, content io.Reader) error {
	return s.Add(p, func(to *os.File) error {
		_, err := io.Copy(to, io.LimitReader(content, p.Size+1))
		return err
	})
}
