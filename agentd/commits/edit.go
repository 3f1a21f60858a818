package commits

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Version is a file as a tree has it.
type Version struct{ Mode, ID string }

// Exists reports whether the tree has the file at all.
func (v Version) Exists() bool { return strings.Trim(v.Mode, "0") != "" }

// IsFile reports whether it exists, and is no repository.
func (v Version) IsFile() bool { return v.Exists() && v.Mode != SubmoduleMode }

// Edit is a change to one file.
type Edit struct {
	// Path is its name after the change, and From the one before, if it was renamed.
	Path, From string
	// Status is git's letter, such as A for added or T for a file that has become a link.
	Status byte
	// Before has a version for each parent.
	Before []Version
	After  Version
}

// ReadEdits reads what `git diff-tree -z --raw` prints, up to the patch if one follows.
func ReadEdits(r *bufio.Reader) (edits []Edit, err error) {
	field := func() (text string) {
		if err == nil {
			text, err = r.ReadString(0)
		}
		return strings.TrimSuffix(text, "\x00")
	}
	for {
		header := field() // a colon for each parent, the modes, the IDs and the status
		if header == "" && (err == nil || errors.Is(err, io.EOF)) {
			return edits, nil
		}
		words := strings.Fields(strings.TrimLeft(header, ":"))
		parents := strings.Count(header, ":")
		e := Edit{Path: field()}
		if err != nil {
			return nil, err
		}
		if parents == 0 || len(words) != 2*parents+3 {
			return nil, fmt.Errorf("git printed %.80q where a change should be", header)
		}
		for i := range parents {
			e.Before = append(e.Before, Version{words[i], words[parents+1+i]})
		}
		e.After, e.Status = Version{words[parents], words[2*parents+1]}, words[2*parents+2][0]
		if parents == 1 && e.Status == 'R' {
			e.From, e.Path = e.Path, field()
		}
		edits = append(edits, e)
	}
}

func (g Git) edits(ctx context.Context, args ...string) (edits []Edit, err error) {
	err = g.Stream(ctx, func(r *bufio.Reader) (err error) {
		edits, err = ReadEdits(r)
		return err
	}, append([]string{"diff-tree", "-r", "-z", "--raw", "--find-renames", "--ignore-submodules=none"}, args...)...)
	return edits, err
}

// EditsBetween compares two trees or commits.
func (g Git) EditsBetween(ctx context.Context, from, to proto.CommitID) ([]Edit, error) {
	return g.edits(ctx, string(from), string(to))
}

// EditsIn lists what each of the commits changes, in their order. A merge changes what none of its parents has.
func (g Git) EditsIn(ctx context.Context, ids []proto.CommitID) ([]Edit, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return Given(g, ids, "\n").edits(ctx, "--stdin", "--no-commit-id", "--root", "-c")
}

// Set changes files in the index, and removes those whose version does not exist.
func (g Git) Set(ctx context.Context, files map[string]Version) error {
	if len(files) == 0 {
		return nil
	}
	var lines []string
	for path, v := range files {
		if !v.Exists() {
			v = Version{"0", strings.Repeat("0", 40)}
		}
		lines = append(lines, v.Mode+" "+v.ID+"\t"+path)
	}
	return Given(g, lines, "\x00").Do(ctx, "update-index", "-z", "--index-info")
}

// Read calls visit with the content of each of the objects, in their order.
func (g Git) Read(ctx context.Context, ids []string, visit func(id string, content *io.LimitedReader) error) error {
	if len(ids) == 0 {
		return nil
	}
	return Given(g, ids, "\n").Stream(ctx, func(r *bufio.Reader) error {
		for _, id := range ids {
			header, err := r.ReadString('\n')
			if err != nil {
				return err
			}
			content := &io.LimitedReader{R: r}
			if _, err := fmt.Sscan(header, new(string), new(string), &content.N); err != nil {
				return fmt.Errorf("git cannot read the object %s", id)
			}
			if err := visit(id, content); err != nil {
				return err
			}
			if _, err := r.Discard(int(content.N) + len("\n")); err != nil {
				return err
			}
		}
		return nil
	}, "cat-file", "--batch")
}
