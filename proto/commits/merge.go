package commits

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Merge checks out the merge of heads, taken in order, over whatever the work
// tree has. It returns that commit, which depends on nothing but the arguments
// and git's version. If files conflict, it commits them with their markers and lists them.
func (g Git) Merge(ctx context.Context, heads []proto.CommitID, by proto.Author, at time.Time) (merged proto.CommitID, conflicts []string, err error) {
	date := fmt.Sprintf("@%d +0000", at.Unix())
	g = g.As(by).Env("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).Config("checkout.workers", "0")
	if err := g.Do(ctx, "reset", "--quiet", "--hard", string(heads[0])); err != nil || len(heads) == 1 {
		return heads[0], nil, err
	}
	for _, head := range heads[1:] {
		subject, err := g.Text(ctx, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", string(head))
		if err != nil {
			return "", nil, err
		}
		message := fmt.Sprintf(`Merge "%.80s"`, subject)
		err = g.Do(ctx, "merge", "--quiet", "--message", message, string(head))
		if Refused(err) {
			// Without files in conflict, git has refused to begin, and a commit would leave this head out.
			if files, listErr := g.List(ctx, "diff", "--name-only", "--diff-filter=U", "-z"); listErr == nil && len(files) > 0 {
				conflicts, err = append(conflicts, files...), g.Do(ctx, "commit", "--quiet", "--all", "--message", message+", with conflicts")
			}
		}
		if err != nil {
			return "", nil, err
		}
	}
	merged, err = g.ID(ctx, "rev-parse", "HEAD")
	slices.Sort(conflicts)
	return merged, slices.Compact(conflicts), err
}
