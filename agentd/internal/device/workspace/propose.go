package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/report"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
	"github.com/axcrew/axcrew/proto/sleep"
)

// forgePatience is how long a task waits for a forge that is down, or that limits its rate.
const forgePatience = 65 * time.Minute

// propose pushes on top of whatever the branch has, and sees that it has a pull request.
func (c *checkout) propose(ctx context.Context, push proto.Push) (proto.Push, error) {
	pull := c.Task.PullRequest
	if pull.Base == "" && c.outline.Refs[commits.Tracking+c.outline.Branch] != "" && c.outline.Branch != push.Branch {
		pull.Base = c.outline.Branch
	}
	if push.Branch == pull.Base || push.Branch == c.outline.Default {
		return push, fmt.Errorf("a pull request needs a branch of its own, and %s is the one that it would change", push.Branch)
	}
	pull.Title, pull.Body = c.reporter.Secrets.Mask(pull.Title), c.reporter.Secrets.Mask(pull.Body)
	if err := c.checkStillWanted(ctx, push.Branch); err != nil {
		return push, err
	}
	sent, err := c.sendOnTop(ctx, push)
	if _, conflicts := errors.AsType[report.Failure](err); err != nil && !conflicts && c.forgeAnswers(ctx) {
		sent, err = c.sendOnTop(ctx, push)
	}
	if push = sent; err != nil {
		return push, err
	}
	if err := c.checkStillWanted(ctx, push.Branch); err != nil { // A push can take long.
		return push, err
	}
	err = c.askForge(ctx, func(f forge.Forge) error {
		opened, err := forge.Propose(ctx, f, c.Attempt.Run, push.Branch, pull)
		push.Number, push.Page = opened.Number, opened.URL
		return err
	})
	if err != nil {
		return push, fmt.Errorf("%s is pushed, but its pull request cannot be opened: %w", push.Branch, err)
	}
	c.say("Pull request: %s", push.Page)
	return push, nil
}

// checkStillWanted fails if people have closed the task's pull request. To open another would overrule them.
func (c *checkout) checkStillWanted(ctx context.Context, branch string) error {
	page := c.Opened[c.repo.Name]
	if page == "" {
		return nil
	}
	var open forge.Topic
	err := c.askForge(ctx, func(f forge.Forge) (err error) {
		open, err = f.PullFrom(ctx, branch)
		return err
	})
	if err == nil && open.Number == 0 {
		return fmt.Errorf("%s has been closed or merged. Reopen it and run `axcrew retry %s`, or open another with `axcrew pr %[2]s`", page, c.Attempt.Run)
	}
	return err
}

// askForge repeats a request for as long as the forge is down or limits its rate, up to forgePatience.
func (c *checkout) askForge(ctx context.Context, ask func(forge.Forge) error) error {
	return c.remote().WithForge(ctx, c.repo.Forge, func(f forge.Forge) error {
		for failures, began := 0, time.Now(); ; failures++ {
			err := ask(f)
			if !forge.Passing(err) || time.Since(began) > forgePatience {
				return err
			}
			c.say("Trying again, because %v", err)
			if !sleep.For(ctx, forge.Pause(err, failures)) {
				return context.Cause(ctx)
			}
		}
	})
}

// forgeAnswers waits out an outage, which git's errors do not tell from a refusal.
func (c *checkout) forgeAnswers(ctx context.Context) bool {
	return c.askForge(ctx, func(f forge.Forge) error {
		_, err := f.Describe(ctx)
		return err
	}) == nil
}

// sendOnTop merges what others have pushed to the branch, and does so again if they push meanwhile.
func (c *checkout) sendOnTop(ctx context.Context, push proto.Push) (proto.Push, error) {
	var (
		refusal error
		tried   proto.CommitID
	)
	for range 5 {
		tip, err := c.cache.Tip(ctx, c.remote(), push.Branch)
		if err != nil || refusal != nil && tip == tried {
			return push, cmp.Or(refusal, err)
		}
		var known []proto.CommitID
		if tried = tip; tip != "" {
			known = []proto.CommitID{tip}
			if push.Commit, err = c.mergeOnto(ctx, tip); err != nil {
				return push, err
			}
		}
		push.Merged = push.Commit != c.Start
		if refusal = c.send(ctx, push, known...); refusal == nil {
			break
		}
	}
	return push, refusal
}

func (c *checkout) mergeOnto(ctx context.Context, tip proto.CommitID) (proto.CommitID, error) {
	git := c.ownGit()
	heads, err := git.Independent(ctx, slices.Compact([]proto.CommitID{tip, c.Start}))
	if err != nil {
		return "", err
	}
	merged, conflicts, err := c.top().family(git).Merge(ctx, heads, c.Handover.Author, time.Now())
	if len(conflicts) > 0 {
		err = report.Failf(proto.CauseConflict, "the work conflicts with what has been pushed to %s, in %s", c.Task.Push, commits.Some(conflicts))
	}
	return merged, err
}

// catchUp has an agent go on from what people have pushed to its pull request too. The gateway
// gets those commits, since the agent's next will build on them. If that fails, the push merges them.
func (c *checkout) catchUp(ctx context.Context) {
	own := c.earlierHeads()
	if own == nil || c.Continuation.Proposed[c.repo.Name] == "" || c.repo.Source != nil {
		return
	}
	heads, err := c.withProposed(ctx, own)
	if err != nil {
		c.say("This checkout lacks what others may have pushed to its pull request: %v", err)
		return
	}
	c.Continuation.Heads[c.repo.Name] = heads
}

func (c *checkout) withProposed(ctx context.Context, own []proto.CommitID) ([]proto.CommitID, error) {
	tip, err := c.cache.Tip(ctx, c.remote(), c.Continuation.Proposed[c.repo.Name])
	for i := 0; i < len(own) && err == nil; i++ {
		err = c.obtain(ctx, own[i])
	}
	if err != nil || tip == "" || slices.Contains(own, tip) {
		return own, err
	}
	heads, err := c.cache.Git.Independent(ctx, append(slices.Clone(own), tip))
	if err != nil || !slices.Contains(heads, tip) {
		return own, err
	}
	return heads, (&carrier{checkout: c}).Commit(ctx, tip, func(w io.Writer) error {
		return c.cache.Git.Bundle(ctx, w, tip, own)
	})
}
