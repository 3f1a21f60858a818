package draft

import (
	"cmp"
	"context"
	"fmt"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// commit commits the index.
func (d *Draft) commit(ctx context.Context, message Message) error {
	parent, err := d.chooseParent(ctx)
	if err != nil {
		return err
	}
	tree, edits, err := d.writeTree(ctx, parent)
	if err != nil {
		return err
	}
	parents := []proto.CommitID{parent}
	switch {
	case len(d.checkout.Conflicts) > 0: // no commit with conflict markers is left in the history
		parents = d.checkout.Heads
	case len(edits) == 0 && parent == d.checkout.Start:
		return nil
	case len(edits) == 0:
		d.Commit = parent
		return nil
	}
	message.Account = d.checkout.Secrets.Mask(message.Account) // before it is cut
	args := []string{"commit-tree", "--no-gpg-sign", "-m", d.checkout.Secrets.Mask(message.text(edits)), string(tree)}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	d.Commit, err = d.git.ID(ctx, args...)
	return err
}

// chooseParent returns the task's last commit if its commits can travel as they are. Otherwise their changes become one.
func (d *Draft) chooseParent(ctx context.Context) (proto.CommitID, error) {
	start := d.checkout.Start
	if d.head == start || len(d.checkout.Conflicts) > 0 {
		return start, nil
	}
	switch err := d.git.Do(ctx, "merge-base", "--is-ancestor", string(start), string(d.head)); {
	case commits.Refused(err) && d.prefix == "": // The task has rewritten history that others build on. A submodule may move anywhere.
		return start, nil
	case err != nil && !commits.Refused(err):
		return "", err
	}
	edits, objections, err := d.inspectHistory(ctx, d.head)
	for _, w := range objections {
		w.Repair += " It is in a commit of yours too, so take those back with `git reset " + string(start) + "`, which keeps the files."
		d.withhold(w)
	}
	d.noteChanged(edits)
	if len(objections) > 0 {
		return start, err
	}
	return d.head, err
}

// writeTree takes out of the index what cannot travel, and returns how the rest differs from the parent.
func (d *Draft) writeTree(ctx context.Context, parent proto.CommitID) (tree proto.CommitID, edits []commits.Edit, err error) {
	taken := map[string]bool{}
	for {
		if tree, err = d.git.ID(ctx, "write-tree"); err != nil {
			return "", nil, err
		}
		edits, err := d.git.EditsBetween(ctx, parent, tree)
		if err != nil {
			return "", nil, err
		}
		d.noteChanged(edits)
		objections, err := d.inspect(ctx, edits)
		if err != nil || len(objections) == 0 {
			return tree, edits, err
		}
		restored := map[string]commits.Version{}
		for i, edit := range edits {
			w, objected := objections[i]
			if !objected {
				continue
			}
			if taken[edit.Path] {
				return "", nil, fmt.Errorf("%s %s, and cannot be left out", d.checkout.Secrets.Mask(w.Path), w.Why)
			}
			d.withhold(w)
			taken[edit.Path] = true
			restored[edit.Path] = commits.Version{}
			restored[cmp.Or(edit.From, edit.Path)] = edit.Before[0]
		}
		if err := d.git.Set(ctx, restored); err != nil {
			return "", nil, err
		}
	}
}

func (d *Draft) noteChanged(edits []commits.Edit) {
	for _, edit := range edits {
		d.Changed = append(d.Changed, edit.Path)
	}
}
