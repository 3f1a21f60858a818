package draft

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/agentd/internal/device/secret"
	"github.com/axcrew/axcrew/proto"
)

func holdsSecret(where, what string) Withheld {
	return Withheld{where, "holds " + what, "Take that out, or remove the file, or add it to .gitignore."}
}

// ownUpTo returns the revisions of the commits that the task has added on the way to head.
func (d *Draft) ownUpTo(head proto.CommitID) []string {
	return append(commits.Not(d.checkout.Others), string(head), "^"+string(d.checkout.Start))
}

// inspectHistory looks at the commits that the task has made on the way to head.
func (d *Draft) inspectHistory(ctx context.Context, head proto.CommitID) (edits []commits.Edit, objections []Withheld, err error) {
	ids, err := d.git.IDs(ctx, append([]string{"rev-list"}, d.ownUpTo(head)...)...)
	if err != nil {
		return nil, nil, err
	}
	if edits, err = d.git.EditsIn(ctx, ids); err != nil {
		return nil, nil, err
	}
	byEdit, err := d.inspect(ctx, edits)
	if err != nil {
		return nil, nil, err
	}
	for _, i := range slices.Sorted(maps.Keys(byEdit)) {
		objections = append(objections, byEdit[i])
	}
	unfiltered, err := d.unfilteredAtTheTime(ctx, head)
	if err != nil {
		return nil, nil, err
	}
	objections = append(objections, unfiltered...)
	objects := commits.Args("", ids...)
	found, err := d.countSecrets(ctx, objects)
	for _, id := range objects {
		if what := found[id].Beyond(nil); what != "" {
			objections = append(objections, Withheld{"the message of the commit " + id[:12], "holds " + what, ""})
		}
	}
	return edits, objections, err
}

// inspect says why edits cannot travel, by their index.
func (d *Draft) inspect(ctx context.Context, edits []commits.Edit) (map[int]Withheld, error) {
	var paths []string
	for _, edit := range edits {
		paths = append(paths, edit.Path, cmp.Or(edit.From, edit.Path))
	}
	if err := d.lookUp(ctx, paths); err != nil {
		return nil, err
	}
	objections, err := d.findSecrets(ctx, edits)
	if err != nil {
		return nil, err
	}
	if err := d.inspectContent(ctx, edits, objections); err != nil {
		return nil, err
	}
	for i, edit := range edits {
		if edit.After.Mode == commits.SubmoduleMode {
			if w, err := d.inspectLink(ctx, edit.Path, proto.CommitID(edit.After.ID)); err != nil {
				return nil, err
			} else if w != nil {
				objections[i] = *w
			}
		} else if isNewContent(edit) || edit.From != "" && d.attributes[edit.From].filter != d.attributes[edit.Path].filter {
			if w, unfiltered := d.unfiltered(ctx, edit.Path); unfiltered {
				objections[i] = w
			}
		}
	}
	return objections, nil
}

func isNewContent(edit commits.Edit) bool {
	return edit.After.IsFile() && !slices.ContainsFunc(edit.Before, func(v commits.Version) bool { return v.ID == edit.After.ID })
}

// newBlobs returns the IDs of the content that edits bring.
func newBlobs(edits []commits.Edit) (ids []string) {
	for _, edit := range edits {
		if isNewContent(edit) {
			ids = append(ids, edit.After.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// findSecrets objects to the edits that add a secret. One that only keeps or removes what the file had is fine.
func (d *Draft) findSecrets(ctx context.Context, edits []commits.Edit) (map[int]Withheld, error) {
	objections := map[int]Withheld{}
	if d.checkout.Secrets.Empty() {
		return objections, nil
	}
	now, err := d.countSecrets(ctx, newBlobs(edits))
	if err != nil {
		return nil, err
	}
	var replaced []string
	for _, edit := range edits {
		if len(now[edit.After.ID]) > 0 && edit.Before[0].IsFile() {
			replaced = append(replaced, edit.Before[0].ID)
		}
	}
	before, err := d.countSecrets(ctx, replaced)
	for i, edit := range edits {
		what := now[edit.After.ID].Beyond(before[edit.Before[0].ID])
		if what == "" && (edit.From != "" || !edit.Before[0].Exists()) {
			what = d.checkout.Secrets.CountText(edit.Path).Beyond(nil)
		}
		if what != "" {
			objections[i] = holdsSecret(edit.Path, what)
		}
	}
	return objections, err
}

// countSecrets looks in objects, by their ID.
func (d *Draft) countSecrets(ctx context.Context, ids []string) (map[string]secret.Counts, error) {
	counts := map[string]secret.Counts{}
	if d.checkout.Secrets.Empty() {
		return counts, nil
	}
	return counts, d.git.Read(ctx, ids, func(id string, content *io.LimitedReader) (err error) {
		counts[id], err = d.checkout.Secrets.Count(content, content.N)
		return err
	})
}
