package commits

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Merge checks out the merge of heads, taken in order, over whatever the work
// tree has. It returns that commit, which depends on nothing but the arguments
// and git's version. If files conflict, it commits them with their markers,
// lists them, and leaves them unmerged in the index, as a merge by hand would.
//
// A submodule that two heads have moved is merged likewise, in its own repository, and its conflicts are listed too.
func (r Repo) Merge(ctx context.Context, heads []proto.CommitID, by proto.Author, at time.Time) (merged proto.CommitID, conflicts []string, err error) {
	date := fmt.Sprintf("@%d +0000", at.Unix())
	r.Git = r.As(by).Env("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).Config("checkout.workers", "0")
	if err := r.Do(ctx, "reset", "--quiet", "--hard", string(heads[0])); err != nil || len(heads) == 1 {
		return heads[0], nil, err
	}
	m := merger{Repo: r, by: by, at: at}
	unmerged := map[string][]string{}
	for _, head := range r.gather(ctx, heads[1:]) {
		more, err := m.mergeOne(ctx, head)
		if _, refused := err.(*Error); refused { //nolint:errorlint // a submodule's failure is wrapped, and is not this git's
			more, err = m.mergeAroundChanges(ctx, head, err)
		}
		if err != nil {
			return "", nil, err
		}
		maps.Copy(unmerged, more)
	}
	if merged, err = r.ID(ctx, "rev-parse", "HEAD"); err != nil || len(unmerged) == 0 {
		return merged, nil, err
	}
	conflicts = slices.Sorted(maps.Keys(unmerged))
	var entries []string
	for _, path := range conflicts {
		if len(unmerged[path]) > 0 {
			entries = append(append(entries, "0 "+strings.Repeat("0", 40)+"\t"+path), unmerged[path]...)
		}
	}
	return merged, conflicts, Given(r.Git, entries, "\x00").Do(ctx, "update-index", "-z", "--index-info")
}

// MergeAside is [Repo.Merge] in a work tree of its own, which shares only the repository's objects.
func (r Repo) MergeAside(ctx context.Context, heads []proto.CommitID, by proto.Author, at time.Time) (merged proto.CommitID, conflicts []string, err error) {
	if len(heads) == 1 {
		return heads[0], nil, nil
	}
	shared, err := r.Text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("", "axcrew-merge-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	if err := Clean(dir).Do(ctx, "init", "--quiet", "--template="); err != nil {
		return "", nil, err
	}
	r.Git = Clean(dir).Env("GIT_OBJECT_DIRECTORY="+filepath.Join(shared, "objects"), "GIT_SHALLOW_FILE="+filepath.Join(shared, "shallow"))
	return r.Merge(ctx, heads, by, at)
}

type merger struct {
	Repo
	by proto.Author
	at time.Time
}

// mergeOne commits the merge with head, and returns the index's entries for what was unmerged. A file in a submodule has none.
func (m merger) mergeOne(ctx context.Context, head proto.CommitID) (map[string][]string, error) {
	subject, err := m.Text(ctx, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", string(head))
	if err != nil {
		return nil, err
	}
	message := fmt.Sprintf(`Merge "%.80s"`, subject)
	refusal := m.Do(ctx, "merge", "--quiet", "--message", message, string(head))
	if !Refused(refusal) {
		return nil, refusal
	}
	unmerged, err := m.unmerged(ctx)
	if err != nil || len(unmerged) == 0 { // git has refused to begin, and a commit would leave this head out
		return nil, refusal
	}
	links, files := map[string]Version{}, []string{}
	for _, path := range slices.Sorted(maps.Keys(unmerged)) {
		sides := linkedSides(unmerged[path])
		if len(sides) == 0 {
			files = append(files, path)
			continue
		}
		merged, conflicts, err := m.mergeSubmodule(ctx, path, sides)
		if errors.Is(err, ErrLeftOut) {
			links[path] = Version{SubmoduleMode, string(sides[0])}
			continue
		} else if err != nil {
			return nil, fmt.Errorf("the submodule %s: %w", path, err)
		}
		links[path] = Version{SubmoduleMode, string(merged)}
		delete(unmerged, path)
		for _, file := range conflicts {
			unmerged[path+"/"+file] = nil
		}
	}
	if err := cmp.Or(m.Set(ctx, links), Given(m.Git, files, "\x00").Do(ctx, "update-index", "--add", "--remove", "-z", "--stdin")); err != nil {
		return nil, err
	}
	if len(unmerged) > 0 {
		message += ", with conflicts"
	}
	return unmerged, m.Do(ctx, "commit", "--quiet", "--message", message)
}

// linkedSides returns the commits that the two sides of a conflict have at its path, where they have a submodule.
func linkedSides(entries []string) (sides []proto.CommitID) {
	const ancestor = "1"
	for _, entry := range entries {
		if fields := strings.Fields(entry); fields[0] == SubmoduleMode && fields[2] != ancestor {
			sides = append(sides, proto.CommitID(fields[1]))
		}
	}
	return sides
}

func (m merger) mergeSubmodule(ctx context.Context, path string, sides []proto.CommitID) (proto.CommitID, []string, error) {
	submodules, err := m.Submodules(ctx, "HEAD")
	i := slices.IndexFunc(submodules, func(s Submodule) bool { return s.Path == path })
	if err != nil || i < 0 || len(sides) < 2 || m.Open == nil {
		return "", nil, cmp.Or(err, ErrLeftOut)
	}
	inner, err := m.Open(ctx, submodules[i], sides...)
	if err != nil {
		return "", nil, err
	}
	return inner.MergeAside(ctx, sides, m.by, m.at)
}

// mergeAroundChanges is for a work tree that differs from its commit as soon as it is checked out,
// as one does that has a CRLF file from before its attributes. Git will not merge over such files, but will without them.
func (m merger) mergeAroundChanges(ctx context.Context, head proto.CommitID, refusal error) (map[string][]string, error) {
	changed, err := m.List(ctx, "ls-files", "--modified", "-z")
	if err != nil || len(changed) == 0 {
		return nil, refusal
	}
	for _, command := range [][]string{{"rm", "--force"}, {"reset"}} {
		args := slices.Concat([]string{"--literal-pathspecs"}, command, []string{"--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"})
		if err := Given(m.Git, changed, "\x00").Do(ctx, args...); err != nil {
			return nil, err
		}
	}
	unmerged, err := m.mergeOne(ctx, head)
	if err != nil {
		return nil, err
	}
	missing, err := m.List(ctx, "ls-files", "--deleted", "-z")
	if err != nil {
		return nil, err
	}
	return unmerged, Given(m.Git, missing, "\x00").Do(ctx, "checkout-index", "--index", "-z", "--stdin")
}

// unmerged returns the index's entries for each file that is in conflict.
func (g Git) unmerged(ctx context.Context) (map[string][]string, error) {
	entries, err := g.List(ctx, "ls-files", "--unmerged", "-z")
	unmerged := map[string][]string{}
	for _, entry := range entries {
		_, path, _ := strings.Cut(entry, "\t")
		unmerged[path] = append(unmerged[path], entry)
	}
	return unmerged, err
}

// Independent returns the commits that none of the others builds on, in their order.
func (g Git) Independent(ctx context.Context, ids []proto.CommitID) ([]proto.CommitID, error) {
	tips, err := g.IDs(ctx, append([]string{"merge-base", "--independent"}, Args("", ids...)...)...)
	return slices.DeleteFunc(slices.Clone(ids), func(id proto.CommitID) bool { return !slices.Contains(tips, id) }), err
}
