package workspace

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"os"

	"github.com/axcrew/axcrew/agentd/internal/device/review"
	"github.com/axcrew/axcrew/proto"
)

const (
	// A gate's request has this much of each line of work's diff, and of its listing. The rest can be fetched.
	maxExcerptBytes, maxListedBytes = 256 << 10, 128 << 10
	// quickUpload is a size that takes no time to send.
	quickUpload = 64 << 10
)

func (c *checkout) reviewed() review.Repo {
	if len(c.checkouts) > 1 {
		return review.Repo{Git: c.cache.Git, Folder: c.repo.Name + "/"}
	}
	return review.Repo{Git: c.cache.Git}
}

// sendDiffs sends what the task changed and, if a gate follows, all that has changed on the way to it.
func (d *delivery) sendDiffs(ctx context.Context) {
	if len(d.work.Commits) == 0 {
		return
	}
	d.step(ctx, "its diff cannot be sent", func() error {
		return d.withFile("*.diff", func(file *os.File) (err error) {
			d.work.Patch, err = d.sendPatch(ctx, file, func(patch *review.Patch) error { return d.writeOwnDiff(ctx, patch) })
			return err
		})
	})
	if !d.Handover.Reviewed || d.ending.Result.Cause != "" {
		return
	}
	for _, c := range d.checkouts {
		if id := d.work.Commits[c.repo.Name]; id != "" && len(d.problems) == 0 {
			d.step(ctx, "its changes cannot be sent for review", func() error {
				return d.withFile("*.diff", func(file *os.File) error { return d.sendReview(ctx, file, c, id) })
			})
		}
	}
}

func (d *delivery) writeOwnDiff(ctx context.Context, patch *review.Patch) error {
	for _, c := range d.checkouts {
		from := c.Start
		switch {
		case c.Given != "" && c.cache.Git.Has(ctx, c.Given): // a merge of needs that have changed is in no bundle
			from = c.Given
		case len(c.Conflicts) > 0:
			from = c.Heads[0]
		}
		if id := d.work.Commits[c.repo.Name]; id != "" {
			if err := patch.Add(ctx, c.reviewed(), from, id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *delivery) sendReview(ctx context.Context, file *os.File, c *checkout, id proto.CommitID) error {
	if len(c.Submodules) > 0 {
		_ = c.top().obtainParts(ctx, c.Base, id) // a commit that cannot be had cannot be pushed either
	}
	var shown proto.Review
	name, err := d.sendPatch(ctx, file, func(patch *review.Patch) (err error) {
		shown, err = patch.Review(ctx, c.reviewed(), c.Base, id)
		return err
	})
	if err != nil {
		return err
	}
	excerpt, err := review.Excerpt(file, shown.Files, maxExcerptBytes)
	if err != nil {
		return err
	}
	listing, _ := json.Marshal(shown.Listing)
	if len(listing) > proto.MaxListingBytes {
		return proto.Errorf(proto.CodeTooLarge, "%d files are too many to list", len(shown.Files))
	}
	if shown.WholeListing, err = d.gateway().Put(ctx, proto.ObjectDiff, "", bytes.NewReader(listing)); err != nil {
		return err
	}
	shown.Repo, shown.Task, shown.Patch, shown.Listing = c.repo.Name, d.Task.Name, name, shown.Within(maxListedBytes)
	d.reporter.Post(proto.Report{Change: &proto.Change{Commit: id, Diff: excerpt, Review: &shown}})
	return nil
}

// sendPatch has write fill an empty file, uploads that, and returns its name.
func (d *delivery) sendPatch(ctx context.Context, file *os.File, write func(*review.Patch) error) (string, error) {
	buffered := bufio.NewWriter(file)
	patch := review.NewPatch(buffered, d.reporter.Secrets)
	if err := write(patch); err != nil {
		return "", err
	}
	if err := buffered.Flush(); err != nil {
		return "", err
	}
	if patch.Size() > quickUpload {
		if err := d.recordWork(ctx); err != nil {
			return "", err
		}
	}
	return d.gateway().Put(ctx, proto.ObjectDiff, "", file)
}
