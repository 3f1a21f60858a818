// Package review makes what people are shown of commits: a patch, and a list of the files in it.
//
// It is given the device's own repository, where no task has had a say in what is shown.
package review

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

// maxForcedText is the largest file that is shown as text although git takes it for binary.
const maxForcedText = 32 << 20

// Patch writes unified diffs, with secrets masked, and notes where each file's is.
type Patch struct {
	secrets secret.Matcher
	out     counter
	Files   []proto.ChangedFile
}

// NewPatch returns a patch that writes to w.
func NewPatch(w io.Writer, secrets secret.Matcher) *Patch {
	return &Patch{secrets: secrets, out: counter{Writer: w}, Files: []proto.ChangedFile{}}
}

// Size is how many bytes have been written.
func (p *Patch) Size() int64 { return p.out.written }

// Repo is a repository whose commits are shown.
type Repo struct {
	Git commits.Git
	// Folder, if set, comes before each name in a patch. It ends in a slash.
	Folder string
	// submodule leads from the top to one, and ends in a slash. Its commits are among the repository's objects.
	submodule string
}

// eachSubmodule visits those that move from one commit to another, if the repository has both.
func (repo Repo) eachSubmodule(ctx context.Context, edits []commits.Edit, visit func(inner Repo, from, to proto.CommitID) error) error {
	for _, edit := range edits {
		from, to := proto.CommitID(edit.Before[0].ID), proto.CommitID(edit.After.ID)
		if edit.MovesSubmodule() && repo.Git.Has(ctx, from) && repo.Git.Has(ctx, to) {
			if err := visit(Repo{repo.Git, repo.Folder, repo.submodule + edit.Path + "/"}, from, to); err != nil {
				return err
			}
		}
	}
	return nil
}

// binary is the diff of a file that git does not show.
type binary struct {
	commits.Edit
	notice []byte
}

// Add writes the difference between two commits or trees, and then that inside each submodule.
func (p *Patch) Add(ctx context.Context, repo Repo, from, to proto.CommitID) error {
	edits, err := p.addOwn(ctx, repo, from, to)
	if err != nil {
		return err
	}
	return repo.eachSubmodule(ctx, edits, func(inner Repo, from, to proto.CommitID) error { return p.Add(ctx, inner, from, to) })
}

// addOwn shows of a submodule only its commit.
func (p *Patch) addOwn(ctx context.Context, repo Repo, from, to proto.CommitID) ([]commits.Edit, error) {
	edits, binaries, err := p.diff(ctx, repo, "--find-renames", string(from), string(to))
	if err != nil {
		return nil, err
	}
	return edits, p.addBinaries(ctx, repo, from, to, binaries)
}

func (p *Patch) addBinaries(ctx context.Context, repo Repo, from, to proto.CommitID, binaries []binary) error {
	// Git takes a file for binary if it has one NUL byte, which a script can have and still run.
	isText, err := findText(ctx, repo.Git, binaries)
	if err != nil {
		return err
	}
	var forced []string
	for _, b := range binaries {
		before := b.Before[0]
		switch {
		case b.After.Exists() && isText[b.After.ID], !b.After.Exists() && isText[before.ID]:
			forced = append(forced, b.Path)
			if b.From != "" {
				forced = append(forced, b.From)
			}
		default:
			file := p.begin(repo, b.Edit)
			file.Binary = true
			if err := p.end(file, func(w io.Writer) error { _, err := w.Write(b.notice); return err }); err != nil {
				return err
			}
		}
	}
	const pathsAtOnce = 100 // for the limit on a command's arguments
	for paths := range slices.Chunk(forced, pathsAtOnce) {
		if _, _, err := p.diff(ctx, repo, append([]string{"--text", string(from), string(to), "--"}, paths...)...); err != nil {
			return err
		}
	}
	return nil
}

// diff writes the files that git shows, and returns all the edits, and the others.
func (p *Patch) diff(ctx context.Context, repo Repo, args ...string) (edits []commits.Edit, binaries []binary, err error) {
	folder := repo.Folder + repo.submodule
	args = append([]string{
		"--literal-pathspecs", "diff-tree", "-r", "-z", "--raw", "--patch", "--ignore-submodules=none", "--src-prefix=a/" + folder, "--dst-prefix=b/" + folder,
	}, args...)
	err = repo.Git.Stream(ctx, func(r *bufio.Reader) (err error) {
		edits, err = commits.ReadEdits(r)
		for i := 0; i < len(edits) && err == nil; i++ {
			var notice []byte
			if notice, err = p.copyFile(r, repo, edits[i]); notice != nil {
				binaries = append(binaries, binary{edits[i], notice})
			}
		}
		return err
	}, args...)
	return edits, binaries, err
}

// copyFile writes the next file's diff, unless git takes it for binary: then it returns what git says instead.
func (p *Patch) copyFile(r *bufio.Reader, repo Repo, edit commits.Edit) (notice []byte, err error) {
	header, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(header, []byte("\nBinary files ")) && edit.Status != 'T' {
		return header, nil
	}
	file := p.begin(repo, edit)
	return nil, p.end(file, func(w io.Writer) error {
		err := copyHunks(w, r, header, file)
		if edit.Status == 'T' && err == nil { // git shows that as a deletion and an addition
			if header, err = readHeader(r); err == nil {
				err = copyHunks(w, r, header, file)
			}
		}
		return err
	})
}

var statuses = map[byte]proto.FileStatus{
	'A': proto.FileAdded, 'D': proto.FileDeleted, 'M': proto.FileModified, 'T': proto.FileModified, 'R': proto.FileRenamed,
}

func (p *Patch) begin(repo Repo, edit commits.Edit) *proto.ChangedFile {
	edit.Path = repo.submodule + edit.Path
	if edit.From != "" {
		edit.From = repo.submodule + edit.From
	}
	return &proto.ChangedFile{Path: p.secrets.Mask(edit.Path), From: p.secrets.Mask(edit.From), Status: statuses[edit.Status], Offset: p.out.written}
}

// end has write give the file's diff, and lists the file.
func (p *Patch) end(file *proto.ChangedFile, write func(io.Writer) error) error {
	masked := p.secrets.MaskWriter(&p.out)
	if err := write(masked); err != nil {
		return err
	}
	err := masked.Close()
	file.Size = p.out.written - file.Offset
	p.Files = append(p.Files, *file)
	return err
}

// readHeader reads a file's diff up to its first hunk, if it has one.
func readHeader(r *bufio.Reader) (header []byte, err error) {
	for {
		line, err := r.ReadBytes('\n')
		if err != nil {
			return nil, err
		}
		header = append(header, line...)
		if next, _ := r.Peek(1); len(next) == 0 || next[0] == '@' || startsFile(r) {
			return header, nil
		}
	}
}

func startsFile(r *bufio.Reader) bool {
	const start = "diff --git "
	next, _ := r.Peek(len(start))
	return string(next) == start
}

// copyHunks writes a header and the hunks that follow it, and counts their lines. A line can be of any length.
func copyHunks(w io.Writer, r *bufio.Reader, header []byte, file *proto.ChangedFile) error {
	if _, err := w.Write(header); err != nil {
		return err
	}
	for atStart := true; !atStart || !startsFile(r); {
		piece, err := r.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		case atStart && piece[0] == '+':
			file.Added++
		case atStart && piece[0] == '-':
			file.Removed++
		}
		atStart = err == nil
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// findText returns the IDs of the versions that are mostly text.
func findText(ctx context.Context, git commits.Git, binaries []binary) (map[string]bool, error) {
	var ids []string
	for _, b := range binaries {
		if b.After.Exists() {
			ids = append(ids, b.After.ID)
		} else {
			ids = append(ids, b.Before[0].ID)
		}
	}
	isText := map[string]bool{}
	return isText, git.Read(ctx, ids, func(id string, content *io.LimitedReader) error {
		if content.N > maxForcedText {
			return nil
		}
		data, err := io.ReadAll(content)
		isText[id] = mostlyText(data)
		return err
	})
}

// mostlyText does not count NUL bytes, so that no padding hides a script, and UTF-16 is shown.
func mostlyText(data []byte) bool {
	var text, other int
	for _, r := range string(data) {
		switch {
		case r == 0:
		case r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r):
			other++
		default:
			text++
		}
	}
	return text > 4*other
}

// counter counts the bytes that pass through it.
type counter struct {
	io.Writer
	written int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.written += int64(n)
	return n, err
}

func (*counter) Close() error { return nil }
