package commits

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Merge checks out the merge of heads, taken in order, over whatever the work
// tree has. It returns that commit, which depends on nothing but the arguments
// and git's version. If files conflict, it commits them with their markers,
// lists them, and leaves them unmerged in the index, as a merge by hand would.
func (g Git) Merge(ctx context.Context, heads []proto.CommitID, by proto.Author, at time.Time) (merged proto.CommitID, conflicts []string, err error) {
	date := fmt.Sprintf("@%d +0000", at.Unix())
	g = g.As(by).Env("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).Config("checkout.workers", "0")
	if err := g.Do(ctx, "reset", "--quiet", "--hard", string(heads[0])); err != nil || len(heads) == 1 {
		return heads[0], nil, err
	}
	unmerged := map[string][]string{}
	for _, head := range heads[1:] {
		more, err := g.mergeOne(ctx, head)
		if _, refused := errors.AsType[*Error](err); refused {
			more, err = g.mergeAroundChanges(ctx, head, err)
		}
		if err != nil {
			return "", nil, err
		}
		maps.Copy(unmerged, more)
	}
	if merged, err = g.ID(ctx, "rev-parse", "HEAD"); err != nil || len(unmerged) == 0 {
		return merged, nil, err
	}
	conflicts = slices.Sorted(maps.Keys(unmerged))
	var entries []string
	for _, path := range conflicts {
		entries = append(append(entries, "0 "+strings.Repeat("0", 40)+"\t"+path), unmerged[path]...)
	}
	return merged, conflicts, Given(g, entries, "\x00").Do(ctx, "update-index", "-z", "--index-info")
}

// mergeOne commits the merge with head, and returns what was unmerged.
func (g Git) mergeOne(ctx context.Context, head proto.CommitID) (map[string][]string, error) {
	subject, err := g.Text(ctx, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", string(head))
	if err != nil {
		return nil, err
	}
	message := fmt.Sprintf(`Merge "%.80s"`, subject)
	refusal := g.Do(ctx, "merge", "--quiet", "--message", message, string(head))
	if !Refused(refusal) {
		return nil, refusal
	}
	unmerged, err := g.unmerged(ctx)
	if err != nil || len(unmerged) == 0 { // git has refused to begin, and a commit would leave this head out
		return nil, refusal
	}
	if err := Given(g, slices.Collect(maps.Keys(unmerged)), "\x00").Do(ctx, "update-index", "--add", "--remove", "-z", "--stdin"); err != nil {
		return nil, err
	}
	return unmerged, g.Do(ctx, "commit", "--quiet", "--message", message+", with conflicts")
}

// mergeAroundChanges is for a work tree that differs from its commit as soon as it is checked out,
// as one does that has a CRLF file from before its attributes. Git will not merge over such files, but will without them.
func (g Git) mergeAroundChanges(ctx context.Context, head proto.CommitID, refusal error) (map[string][]string, error) {
	changed, err := g.List(ctx, "ls-files", "--modified", "-z")
	if err != nil || len(changed) == 0 {
		return nil, refusal
	}
	for _, command := range [][]string{{"rm", "--force"}, {"reset"}} {
		args := slices.Concat([]string{"--literal-pathspecs"}, command, []string{"--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"})
		if err := Given(g, changed, "\x00").Do(ctx, args...); err != nil {
			return nil, err
		}
	}
	unmerged, err := g.mergeOne(ctx, head)
	if err != nil {
		return nil, err
	}
	missing, err := g.List(ctx, "ls-files", "--deleted", "-z")
	if err != nil {
		return nil, err
	}
	return unmerged, Given(g, missing, "\x00").Do(ctx, "checkout-index", "--index", "-z", "--stdin")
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
