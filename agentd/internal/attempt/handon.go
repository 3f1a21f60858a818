package attempt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/courier"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/proto"
)

// Bounds on the diff of a task, and on the one that a gate shows.
const (
	maxDiffBytes     = 8 << 20
	maxGateDiffBytes = 256 << 10
)

func (a *Attempt) courier() courier.Courier {
	c := a.device.Courier
	c.Token = a.Handover.Token
	return c
}

// handOn sends what the task left, whether or not it succeeded, and notes that in the result.
func (a *Attempt) handOn(ctx context.Context, result *proto.Result, answer string, succeeded bool) error {
	if a.Handover == nil {
		return nil
	}
	var work proto.Work
	commitErr := a.sendCommits(ctx, &work, answer, succeeded)
	artifactErr := a.sendArtifacts(ctx, &work, succeeded)
	if len(work.Commits)+len(work.Artifacts) > 0 {
		data, _ := json.Marshal(work)
		if _, err := a.courier().Put(ctx, proto.ObjectWork, a.Attempt.WorkName(), bytes.NewReader(data)); err != nil {
			return err
		}
	}
	result.Commits, result.Artifacts = work.Commits, len(work.Artifacts)
	return cmp.Or(commitErr, artifactErr)
}

func (a *Attempt) sendCommits(ctx context.Context, work *proto.Work, answer string, succeeded bool) error {
	if len(a.checkouts) == 0 || a.Task.NoCommit {
		return nil
	}
	box, err := a.openBare(ctx, sandbox.Spec{})
	if err != nil {
		return err
	}
	defer box.Close()
	work.Commits = map[string]proto.CommitID{}
	diff := firstBytes{limit: maxDiffBytes}
	for _, c := range a.checkouts {
		git := c.gitIn(box)
		id, err := c.commit(ctx, git, a.commitMessage(answer))
		if err == nil && id != "" {
			err = c.send(ctx, git, id)
		}
		if err != nil {
			return fmt.Errorf("its changes to %s cannot be handed on: %w", c.repo.Name, err)
		}
		if id == "" {
			continue
		}
		work.Commits[c.repo.Name] = id
		from := c.Start
		if len(c.Conflicts) > 0 {
			from = c.Heads[0]
		}
		if err := c.diff(ctx, &diff, from, id); err != nil {
			return err
		}
		if a.Handover.Reviewed && succeeded {
			whole := firstBytes{limit: maxGateDiffBytes}
			if err := c.diff(ctx, &whole, c.Base, id); err != nil {
				return err
			}
			a.post(proto.Report{Change: &proto.Change{Commit: id, Diff: a.mask.String(whole.String())}})
		}
	}
	if len(diff.kept) > 0 {
		work.Diff, err = a.courier().Put(ctx, proto.ObjectBlob, "", strings.NewReader(a.mask.String(diff.String())))
	}
	return err
}

// firstBytes keeps the start of a diff.
type firstBytes struct {
	limit, dropped int
	kept           []byte
}

func (b *firstBytes) Write(p []byte) (int, error) {
	n := min(len(p), b.limit-len(b.kept))
	b.kept, b.dropped = append(b.kept, p[:n]...), b.dropped+len(p)-n
	return len(p), nil
}

func (b *firstBytes) String() string {
	if b.dropped == 0 {
		return string(b.kept)
	}
	return fmt.Sprintf("%s\n[… %d more bytes of this diff are left out. See them with axcrew pull …]\n", b.kept, b.dropped)
}
