package commits

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/axcrew/axcrew/proto"
)

// fewHeads are merged one by one, which makes the plainest history.
const fewHeads = 8

// gather puts merges in the place of neighbours among heads, level by level, until few are left.
// It needs no work tree, and each merge costs only as much as its two sides have changed.
// Neighbours that conflict stay apart, for a merge in the work tree to mark.
func (g Git) gather(ctx context.Context, heads []proto.CommitID) []proto.CommitID {
	if len(heads) <= fewHeads {
		return heads
	}
	if tips, err := g.Independent(ctx, heads); err == nil {
		heads = tips
	}
	for before := len(heads) + 1; len(heads) > fewHeads && len(heads) < before; {
		before = len(heads)
		pairs := slices.Collect(slices.Chunk(heads, 2))
		var merging errgroup.Group
		merging.SetLimit(runtime.GOMAXPROCS(0))
		for i, pair := range pairs {
			merging.Go(func() error {
				pairs[i] = g.join(ctx, pair)
				return nil
			})
		}
		_ = merging.Wait()
		heads = slices.Concat(pairs...)
	}
	return heads
}

// join returns the merge of two commits or, if git cannot make that by itself, both.
func (g Git) join(ctx context.Context, pair []proto.CommitID) []proto.CommitID {
	if len(pair) < 2 {
		return pair
	}
	ours, theirs := string(pair[0]), string(pair[1])
	tree, err := g.ID(ctx, "merge-tree", "--write-tree", "--no-messages", ours, theirs)
	if err != nil {
		return pair
	}
	merged, err := g.ID(ctx, "commit-tree", "--no-gpg-sign", "-p", ours, "-p", theirs, "-m", fmt.Sprintf("Merge %.12s and %.12s", ours, theirs), string(tree))
	if err != nil {
		return pair
	}
	return []proto.CommitID{merged}
}
