package draft

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
)

// maxBranches bounds those that travel besides the commit.
const maxBranches = 20

// These find commits in a reflog: each that was stashed, and each that was left while HEAD was detached.
var (
	stashed  = lazy.Regexp(`(?m)^\w{40} (\w{40}) `)
	detached = lazy.Regexp(`(?m)\tcheckout: moving from ([0-9a-f]{40}) to `)
)

// findBranches finds the commits that the task has made, and has then left by switching or stashing.
func (d *Draft) findBranches(ctx context.Context) error {
	candidates, err := d.sideTips(ctx)
	if err != nil {
		return err
	}
	for _, branch := range candidates {
		where := "the branch " + branch.Name
		if len(d.Branches) == maxBranches || d.checkout.Secrets.Mask(branch.Name) != branch.Name || !proto.IsBranch(branch.Name) {
			d.withhold(Withheld{where, "is one too many, or cannot travel under that name", "Merge it, or delete it."})
			continue
		}
		_, objections, err := d.inspectHistory(ctx, branch.Commit)
		if err != nil {
			return err
		}
		for _, w := range objections {
			d.withhold(Withheld{w.Path + " on " + where, w.Why, "Delete the branch."})
		}
		if len(objections) == 0 {
			d.Branches = append(d.Branches, branch)
		}
	}
	return nil
}

// sideTips names the last commit of each line of work that the task's own last commit does not have.
func (d *Draft) sideTips(ctx context.Context) (tips []proto.Branch, err error) {
	if tips, err = d.sideRefs(ctx); err != nil {
		return nil, err
	}
	if d.standsIn {
		return tips, nil
	}
	for n, id := range d.logged("refs/stash", stashed()) {
		tips = append(tips, proto.Branch{Name: numbered("stash", n), Commit: id})
	}
	for n, id := range d.logged("HEAD", detached()) {
		isOwn, err := d.isOwn(ctx, id, tips)
		if err != nil {
			return nil, err
		}
		if isOwn {
			tips = append(tips, proto.Branch{Name: numbered("detached", n), Commit: id})
		}
	}
	return tips, nil
}

// sideRefs returns the branches and tags that have commits of the task's which its last one does not.
func (d *Draft) sideRefs(ctx context.Context) (tips []proto.Branch, err error) {
	all, err := d.git.Text(ctx, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags")
	if err != nil || !slices.ContainsFunc(slices.Collect(strings.Lines(all)), func(line string) bool {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		return id != string(d.head) && id != string(d.checkout.Refs[name])
	}) {
		return nil, err
	}
	args := []string{"for-each-ref", "--format=%(refname:lstrip=1) %(*objectname) %(objectname)", "refs/heads", "refs/tags"}
	args = append(args, commits.Args("--no-merged=", append([]proto.CommitID{d.head, d.checkout.Start}, d.checkout.Others...)...)...)
	unmerged, err := d.git.Text(ctx, args...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(unmerged) {
		fields := strings.Fields(line) // an annotated tag has its commit first
		tip := proto.Branch{Name: strings.TrimPrefix(fields[0], "heads/"), Commit: proto.CommitID(fields[1])}
		if isOwn, err := d.isOwn(ctx, tip.Commit, nil); err != nil {
			return nil, err
		} else if isOwn {
			tips = append(tips, tip)
		}
	}
	return tips, nil
}

// isOwn reports whether a commit is neither one that the task was given or has fetched, nor on its way already.
func (d *Draft) isOwn(ctx context.Context, id proto.CommitID, tips []proto.Branch) (bool, error) {
	args := []string{"rev-list", "--ignore-missing", "--max-count=1", string(id), "--not", "--remotes", string(d.head), string(d.checkout.Start)}
	args = slices.Concat(args, commits.Args("", d.checkout.Others...), commits.Args("", cmp.Or(d.checkout.Base, d.head)))
	for _, tip := range tips {
		args = append(args, string(tip.Commit))
	}
	unreached, err := d.git.IDs(ctx, args...)
	return len(unreached) > 0, err
}

// logged returns the commits that a pattern finds in a reflog, the latest first.
func (d *Draft) logged(ref string, pattern *regexp.Regexp) (ids []proto.CommitID) {
	const most = 4 << 20
	file, _, err := OpenFile(d.top.Root, d.gitDir+"/logs/"+ref)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, most))
	for _, match := range slices.Backward(pattern.FindAllSubmatch(text, -1)) {
		ids = append(ids, proto.CommitID(match[1]))
	}
	return ids
}

func numbered(name string, n int) string {
	return strings.TrimSuffix(fmt.Sprintf("%s-%d", name, n), "-0")
}
