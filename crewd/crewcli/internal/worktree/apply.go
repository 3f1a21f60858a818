// Package worktree applies a run's work to a person's own files: all of it or none, and with their index left alone.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Work is what to apply. The repository must have both commits.
type Work struct {
	// Name is the same for each revision of the work, and is safe as a file's name.
	Name         string
	Base, Result proto.CommitID
}

// Outcome says what became of each file that the work changes, apart from those that were up to date.
type Outcome struct {
	Written []string
	// New are those of Written that were not there.
	New []string
	// Edited were applied before, and have been changed since by the person alone. They are left as they are.
	Edited []string
}

// ChangedError names the files that are not as the work found them.
type ChangedError struct{ Paths []string }

func (e *ChangedError) Error() string {
	return "nothing was applied, because these files have changed since the run got them: " + commits.Some(e.Paths)
}

// file is the versions of one path. The zero version stands for none.
type file struct {
	base, applied, result commits.Version
	// current is what the work tree has.
	current commits.Version
	// owner is the submodule that has it, or the tree's own repository.
	owner *repository
}

// repository is the tree's own, or a submodule at any depth.
type repository struct {
	git commits.Git
	// prefix leads there from the top, and is empty or ends in a slash.
	prefix string
}

// byOwner groups paths by the repository that has them, under the names that they have there.
func byOwner(files map[string]*file, paths []string) map[*repository][]string {
	groups := map[*repository][]string{}
	for _, path := range paths {
		owner := files[path].owner
		groups[owner] = append(groups[owner], strings.TrimPrefix(path, owner.prefix))
	}
	return groups
}

// Apply brings the files of the work tree that holds dir to the work's result. Each that it has to write must be as it
// was in the base, or as an earlier Apply of the same name left it. If it fails, no file has changed.
func Apply(ctx context.Context, dir string, work Work) (Outcome, error) {
	t, err := open(ctx, dir)
	if err != nil {
		return Outcome{}, err
	}
	defer t.close()
	files, err := t.filesOf(ctx, work)
	if err == nil {
		err = t.readCurrent(ctx, files)
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := decide(files)
	if changed, ok := errors.AsType[*ChangedError](err); ok {
		err = cmp.Or(t.checkSparse(ctx, changed.Paths), err)
	}
	if err == nil && len(outcome.Written) > 0 {
		err = t.write(ctx, files, outcome.Written)
	}
	if err != nil {
		return Outcome{}, err
	}
	// Without this note the next revision finds these files changed, which loses nothing.
	if os.MkdirAll(t.notes, 0o777) == nil {
		_ = os.WriteFile(filepath.Join(t.notes, work.Name), []byte(work.Result), 0o666)
	}
	return outcome, nil
}

func decide(files map[string]*file) (outcome Outcome, err error) {
	var changed []string
	for _, path := range slices.Sorted(maps.Keys(files)) {
		switch f := files[path]; {
		case f.current == f.result:
		case f.current == f.base, f.current == f.applied:
			outcome.Written = append(outcome.Written, path)
			if !f.current.Exists() {
				outcome.New = append(outcome.New, path)
			}
		case f.applied == f.result:
			outcome.Edited = append(outcome.Edited, path)
		default:
			changed = append(changed, path)
		}
	}
	if len(changed) == 0 && len(outcome.Written) == 0 {
		changed = outcome.Edited // With nothing new to apply, these are what was asked for.
	}
	if len(changed) > 0 {
		return Outcome{}, &ChangedError{changed}
	}
	return outcome, nil
}

// checkSparse refuses those of some files that a sparse checkout leaves out, which would seem to have been deleted.
func (t *tree) checkSparse(ctx context.Context, paths []string) error {
	entries, _ := commits.Own(t.root.Name()).List(ctx, "ls-files", "-t", "-z") // Without them, the files count as changed.
	var left []string
	for _, entry := range entries {
		path, isSkipped := strings.CutPrefix(entry, "S ")
		if _, found := slices.BinarySearch(paths, path); found && isSkipped && !t.hasFile(path) {
			left = append(left, path)
		}
	}
	if len(left) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was applied, because your sparse checkout leaves out %s\nAdd their folders with `git sparse-checkout add`", commits.Some(left))
}

// filesOf returns each path that the work changes, or that an earlier revision of it did.
func (t *tree) filesOf(ctx context.Context, work Work) (map[string]*file, error) {
	applied := work.Base
	if note, _ := os.ReadFile(filepath.Join(t.notes, work.Name)); t.git.Has(ctx, proto.CommitID(note)) {
		applied = proto.CommitID(note)
	}
	now, err := t.changes(ctx, t.owners[""], work.Base, work.Result)
	if err != nil {
		return nil, err
	}
	before, err := t.changes(ctx, t.owners[""], work.Base, applied)
	files := map[string]*file{}
	for path, c := range before {
		files[path] = &file{base: c.from, applied: c.to, result: c.from, owner: c.owner}
	}
	for path, c := range now {
		if files[path] == nil {
			files[path] = &file{base: c.from, applied: c.from, owner: c.owner}
		}
		if files[path].result = c.to; c.from.Mode == commits.SubmoduleMode || c.to.Mode == commits.SubmoduleMode {
			err = errors.Join(err, fmt.Errorf("nothing was applied, because the work adds or removes the submodule %s, or takes it to a commit that is not here\nPull without --apply", path))
		}
	}
	return files, err
}

type change struct {
	from, to commits.Version
	owner    *repository
}

// changes compares two commits. A rename is a path that goes and one that comes, and a submodule that moves is the files that change in it.
func (t *tree) changes(ctx context.Context, owner *repository, from, to proto.CommitID) (map[string]change, error) {
	edits, err := owner.git.EditsBetween(ctx, from, to)
	if err != nil {
		return nil, err
	}
	orNone := func(v commits.Version) commits.Version {
		if !v.Exists() {
			return commits.Version{}
		}
		return v
	}
	changes := make(map[string]change, len(edits))
	for _, e := range edits {
		if inner := t.movedSubmodule(ctx, owner, e); inner != nil {
			more, err := t.changes(ctx, inner, proto.CommitID(e.Before[0].ID), proto.CommitID(e.After.ID))
			if err != nil {
				return nil, err
			}
			maps.Copy(changes, more)
		} else if e.From != "" {
			changes[owner.prefix+e.From], changes[owner.prefix+e.Path] = change{from: e.Before[0], owner: owner}, change{to: e.After, owner: owner}
		} else {
			changes[owner.prefix+e.Path] = change{orNone(e.Before[0]), orNone(e.After), owner}
		}
	}
	return changes, nil
}

// movedSubmodule returns the one that an edit moves, if it is checked out and has both commits.
func (t *tree) movedSubmodule(ctx context.Context, owner *repository, e commits.Edit) *repository {
	if !e.MovesSubmodule() || e.From != "" {
		return nil
	}
	git, checkedOut := owner.git.CheckedOut(ctx, e.Path)
	if !checkedOut || !git.Has(ctx, proto.CommitID(e.Before[0].ID)) || !git.Has(ctx, proto.CommitID(e.After.ID)) {
		return nil
	}
	prefix := owner.prefix + e.Path + "/"
	if t.owners[prefix] == nil {
		t.owners[prefix] = &repository{plain(git), prefix}
	}
	return t.owners[prefix]
}

// readCurrent has git read each file as it would for a commit, with the user's filters and line ends.
func (t *tree) readCurrent(ctx context.Context, files map[string]*file) error {
	present := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(path string) bool { return !t.hasFile(path) })
	for owner, names := range byOwner(files, present) {
		// How git reads a file's mode and line ends depends on what its index has.
		known := map[string]commits.Version{}
		for _, name := range names {
			known[name] = files[owner.prefix+name].applied
		}
		git := t.withIndex(owner)
		if err := git.Set(ctx, known); err != nil {
			return err
		}
		if err := commits.Given(git, names, "\x00").Do(ctx, "update-index", "--add", "--info-only", "-z", "--stdin"); err != nil {
			return err
		}
		entries, err := git.List(ctx, "ls-files", "--stage", "-z")
		if err != nil {
			return err
		}
		for _, entry := range entries {
			about, name, _ := strings.Cut(entry, "\t")
			if words, f := strings.Fields(about), files[owner.prefix+name]; f != nil {
				f.current = commits.Version{Mode: words[0], ID: words[1]}
			}
		}
	}
	return nil
}
