package review

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Review writes all that a push of head would add to base, in submodules too, and describes it. The patch must be empty.
func (p *Patch) Review(ctx context.Context, repo Repo, base, head proto.CommitID) (proto.Review, error) {
	r := proto.Review{Base: base, Commit: head}
	err := p.review(ctx, repo, base, head, &r)
	paths := map[string]bool{}
	for _, file := range p.Files {
		paths[file.Path] = true
		if file.Status != proto.FileUndone {
			r.Totals.Added += file.Added
			r.Totals.Removed += file.Removed
		}
	}
	r.Files, r.Totals.Commits, r.Totals.Files = p.Files, len(r.Commits), len(paths)
	r.Totals.Repeats = len(p.Files) - len(paths)
	return r, err
}

func (p *Patch) review(ctx context.Context, repo Repo, base, head proto.CommitID, r *proto.Review) error {
	lines, err := repo.Git.List(ctx, "log", "-z", "--reverse", "--topo-order", "--encoding=UTF-8", "--format=%H%n%an%n%s", string(base)+".."+string(head))
	if err != nil {
		return err
	}
	var ids []proto.CommitID
	for _, line := range lines {
		id, rest, _ := strings.Cut(line, "\n")
		author, subject, _ := strings.Cut(rest, "\n")
		if repo.submodule != "" {
			subject = "In " + strings.TrimSuffix(repo.submodule, "/") + ": " + subject
		}
		ids = append(ids, proto.CommitID(id))
		r.Commits = append(r.Commits, proto.Commit{ID: proto.CommitID(id), Author: proto.Glance(p.secrets.Mask(author)), Subject: proto.Glance(p.secrets.Mask(subject))})
	}
	edits, err := p.addOwn(ctx, repo, base, head)
	if err != nil {
		return err
	}
	err = repo.eachSubmodule(ctx, edits, func(inner Repo, from, to proto.CommitID) error { return p.review(ctx, inner, from, to, r) })
	if err != nil || len(ids) < 2 {
		return err
	}
	return p.addUndone(ctx, repo, base, head, ids)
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
		if undone := file.Status == proto.FileUndone; undone != inHistory {
			inHistory = undone
			text.WriteString(map[bool]string{
				true:  "# Later commits take these changes back, but a push sends them all the same\n",
				false: "# These changes stay\n",
			}[undone])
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
