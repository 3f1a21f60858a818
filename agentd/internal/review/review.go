package review

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/commits"
)

// Review writes all that a push of head would add to base, and describes it. The patch must be empty.
func (p *Patch) Review(ctx context.Context, repo Repo, base, head proto.CommitID) (proto.Review, error) {
	r := proto.Review{Base: base, Commit: head}
	lines, err := repo.Git.List(ctx, "log", "-z", "--reverse", "--topo-order", "--encoding=UTF-8", "--format=%H%n%an%n%s", string(base)+".."+string(head))
	if err != nil {
		return r, err
	}
	var ids []proto.CommitID
	for _, line := range lines {
		id, rest, _ := strings.Cut(line, "\n")
		author, subject, _ := strings.Cut(p.secrets.Mask(rest), "\n")
		ids = append(ids, proto.CommitID(id))
		r.Commits = append(r.Commits, proto.Commit{ID: proto.CommitID(id), Author: proto.Glance(author), Subject: proto.Glance(subject)})
	}
	if err := p.Add(ctx, repo, base, head); err != nil {
		return r, err
	}
	for _, file := range p.Files {
		r.Totals.Added += file.Added
		r.Totals.Removed += file.Removed
	}
	if len(ids) > 1 {
		err = p.addUndone(ctx, repo, base, ids)
	}
	r.Files, r.Totals.Commits, r.Totals.Files = p.Files, len(r.Commits), len(p.Files)
	return r, err
}

// addUndone writes the last version of each file that the commits change, and that is not yet in the patch.
func (p *Patch) addUndone(ctx context.Context, repo Repo, base proto.CommitID, ids []proto.CommitID) error {
	edits, err := repo.Git.EditsIn(ctx, ids)
	if err != nil {
		return err
	}
	shown := map[string]bool{}
	for _, file := range p.Files {
		shown[file.Path] = file.Status != proto.FileDeleted
	}
	undone, original := map[string]commits.Version{}, map[string]commits.Version{}
	for _, edit := range edits {
		if _, seen := original[edit.Path]; !seen && edit.From == "" {
			original[edit.Path] = edit.Before[0]
		}
		if edit.After.Exists() && edit.After != original[edit.Path] && !shown[edit.Path] {
			undone[edit.Path] = edit.After
		}
	}
	for len(undone) > 0 {
		if err := p.addVersions(ctx, repo, base, takeCompatible(undone)); err != nil {
			return err
		}
	}
	return nil
}

// takeCompatible removes files from the set, and returns them, so that one tree can hold them: none is another's folder.
func takeCompatible(files map[string]commits.Version) map[string]commits.Version {
	taken := map[string]commits.Version{}
	for name, version := range files {
		inFile := false
		for dir := path.Dir(name); dir != "." && !inFile; dir = path.Dir(dir) {
			_, inFile = files[dir]
		}
		if !inFile {
			taken[name] = version
		}
	}
	maps.DeleteFunc(files, func(name string, _ commits.Version) bool { return taken[name].Exists() })
	return taken
}

// addVersions writes how some versions of files differ from the base, as undone.
func (p *Patch) addVersions(ctx context.Context, repo Repo, base proto.CommitID, versions map[string]commits.Version) error {
	dir, err := os.MkdirTemp("", "axcrew-review-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	git := repo.Git.Env("GIT_INDEX_FILE=" + filepath.Join(dir, "index"))
	if err := git.Do(ctx, "read-tree", string(base)); err != nil {
		return err
	}
	if err := git.Set(ctx, versions); err != nil {
		return err
	}
	tree, err := git.ID(ctx, "write-tree")
	if err != nil {
		return err
	}
	first := len(p.Files)
	err = p.Add(ctx, repo, base, tree)
	for i := first; i < len(p.Files); i++ {
		p.Files[i].Status = proto.FileUndone
	}
	return err
}

// Excerpt returns the diffs of as many files as fit in size bytes. The smallest
// are chosen, so that a lock file does not crowd out the code.
func Excerpt(patch io.ReaderAt, files []proto.ChangedFile, size int64) (string, error) {
	chosen := slices.SortedStableFunc(slices.Values(files), func(a, b proto.ChangedFile) int { return cmp.Compare(a.Size, b.Size) })
	for i, file := range chosen {
		if size -= file.Size; size < 0 {
			chosen = chosen[:i]
			break
		}
	}
	slices.SortFunc(chosen, func(a, b proto.ChangedFile) int { return cmp.Compare(a.Offset, b.Offset) })
	var text strings.Builder
	inHistory := false
	for _, file := range chosen {
		if file.Status == proto.FileUndone && !inHistory {
			inHistory = true
			text.WriteString("# Later commits take these changes back, but a push sends them all the same\n")
		}
		if _, err := io.Copy(&text, io.NewSectionReader(patch, file.Offset, file.Size)); err != nil {
			return "", err
		}
	}
	if left := len(files) - len(chosen); left > 0 {
		fmt.Fprintf(&text, "[… left out here for their size: %d of the files. See any with: axcrew diff APPROVAL FILE …]\n", left)
	}
	return text.String(), nil
}
