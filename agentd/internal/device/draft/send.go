package draft

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Carrier takes a draft's work away.
type Carrier interface {
	// Commit has write give the bundle that leads to a commit, from the heads of its repository.
	Commit(ctx context.Context, id proto.CommitID, write func(io.Writer) error) error
	// Content takes a file in Git LFS.
	Content(ctx context.Context, p commits.Pointer, content io.Reader) error
}

// Send gives the carrier one of the draft's commits, after all that it refers to.
func (d *Draft) Send(ctx context.Context, to Carrier, id proto.CommitID) error {
	for _, inner := range d.links {
		if inner == nil {
			continue
		}
		for _, linked := range slices.Sorted(maps.Keys(inner.cleared)) {
			if inner.isOld(ctx, linked) {
				continue
			}
			if err := inner.Send(ctx, to, linked); err != nil {
				return err
			}
		}
	}
	if err := d.sendContents(ctx, to, id); err != nil {
		return err
	}
	return to.Commit(ctx, id, func(w io.Writer) error { return d.git.Bundle(ctx, w, id, d.checkout.Heads) })
}

func (d *Draft) sendContents(ctx context.Context, to Carrier, id proto.CommitID) error {
	if len(d.contents) == 0 {
		return nil
	}
	pointers, err := d.git.PointersIn(ctx, d.ownUpTo(id)...)
	if err != nil {
		return err
	}
	for _, p := range pointers {
		if !d.contents[p] {
			continue
		}
		file, _, err := d.openContent(p)
		if err != nil {
			return err
		}
		if err := errors.Join(to.Content(ctx, p, file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
