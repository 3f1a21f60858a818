package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// SnapshotSubject is that of the commit in which a run gets uncommitted changes.
const SnapshotSubject = "Uncommitted changes"

// Snapshot is a repository with its uncommitted changes as one more commit.
type Snapshot struct {
	// Repository is at that commit, or at HEAD if nothing has changed. Its Uncommitted are those that still stay behind.
	*Repository
	// Changed lists the files that the commit changes.
	Changed []string
}

// Snapshot commits the changes to tracked files, staged or not, and perhaps the untracked files that git does not ignore.
// It adds objects to the repository, and leaves its files, index and refs as they are. The same changes give the same commit.
//
// Send the repository before its snapshot, so that later runs find its HEAD on the gateway.
func (r *Repository) Snapshot(ctx context.Context, untracked bool) (Snapshot, error) {
	if len(r.Uncommitted) == 0 && !untracked {
		return Snapshot{Repository: r}, nil
	}
	scratch, err := os.MkdirTemp("", "axcrew-index-")
	if err != nil {
		return Snapshot{}, err
	}
	defer os.RemoveAll(scratch)
	git, err := withOwnIndex(ctx, r.git, filepath.Join(scratch, "index"))
	if err != nil {
		return Snapshot{}, err
	}
	tree, behind, err := stage(ctx, git, untracked)
	if err != nil {
		return Snapshot{}, fmt.Errorf("cannot read the uncommitted changes: %w", err)
	}
	next := *r
	next.Uncommitted = behind
	s := Snapshot{Repository: &next}
	if tree, err = s.addSubmodules(ctx, git, tree, untracked); err != nil {
		return Snapshot{}, err
	}
	edits, err := git.EditsBetween(ctx, r.Source.Commit, tree)
	if err != nil || len(edits) == 0 {
		return s, err
	}
	for _, e := range edits {
		if !e.MovesSubmodule() || !slices.ContainsFunc(s.Changed, func(inner string) bool { return strings.HasPrefix(inner, e.Path+"/") }) {
			s.Changed = append(s.Changed, e.Path)
		}
	}
	next.Source.Commit, err = r.commitOnHead(ctx, tree)
	return s, err
}

// addSubmodules takes a snapshot of each submodule that has changes, and returns the tree with links to those.
func (s *Snapshot) addSubmodules(ctx context.Context, git commits.Git, tree proto.CommitID, untracked bool) (proto.CommitID, error) {
	if len(s.Uncommitted) == 0 {
		return tree, nil
	}
	submodules, err := git.Submodules(ctx, tree)
	if err != nil || len(submodules) == 0 {
		return tree, err
	}
	links := map[string]commits.Version{}
	for _, submodule := range submodules {
		i := slices.Index(s.Uncommitted, submodule.Path)
		own, checkedOut := git.CheckedOut(ctx, submodule.Path)
		if i < 0 || !checkedOut {
			continue
		}
		head := &Repository{Source: proto.Source{Commit: submodule.Commit}, Author: s.Author, Uncommitted: []string{"."}, git: own}
		inner, err := head.Snapshot(ctx, untracked)
		if err != nil {
			return "", fmt.Errorf("the submodule %s: %w", submodule.Path, err)
		}
		links[submodule.Path] = commits.Version{Mode: commits.SubmoduleMode, ID: string(inner.Source.Commit)}
		s.Changed = append(s.Changed, inside(submodule.Path, inner.Changed)...)
		s.Uncommitted = slices.Replace(s.Uncommitted, i, i+1, inside(submodule.Path, inner.Uncommitted)...)
	}
	if err := git.Set(ctx, links); err != nil {
		return "", err
	}
	return git.ID(ctx, "write-tree")
}

func inside(dir string, names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, dir+"/"+name)
	}
	return paths
}

// withOwnIndex returns git at the top of its work tree, with a copy of its index at path.
func withOwnIndex(ctx context.Context, git commits.Git, path string) (commits.Git, error) {
	top, err := git.Text(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	index, err := git.Text(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("nothing is checked out, so there are no changes to send")
	} else if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(index)
	if err != nil {
		return nil, err
	}
	// Git trusts an entry only if its file is older than the index, so the copy must be no newer.
	err = errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, info.ModTime(), info.ModTime()))
	return commits.Own(top).Env("GIT_INDEX_FILE="+path).Config("core.splitIndex", "false", "core.safecrlf", "false"), err
}

// stage returns the tree of the work tree's files, and the paths whose changes it leaves out.
func stage(ctx context.Context, git commits.Git, untracked bool) (tree proto.CommitID, behind []string, err error) {
	if err := git.Do(ctx, "add", "--update"); err != nil {
		return "", nil, err
	}
	if untracked {
		others, err := git.List(ctx, "ls-files", "--others", "--exclude-standard", "-z")
		if err != nil {
			return "", nil, err
		}
		isRepository := func(path string) bool { return strings.HasSuffix(path, "/") } // It would arrive as an empty folder.
		if err := commits.Given(git, slices.DeleteFunc(others, isRepository), "\x00").Do(ctx, "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return "", nil, err
		}
	}
	changes, err := git.List(ctx, "status", "--porcelain", "--no-renames", "--untracked-files=normal", "-z")
	if err != nil {
		return "", nil, err
	}
	for _, change := range changes {
		if isStaged := change[1] == ' '; !isStaged {
			behind = append(behind, change[len("XY "):])
		}
	}
	tree, err = git.ID(ctx, "write-tree")
	return tree, behind, err
}

// commitOnHead gives the commit HEAD's date, so that it does not depend on when it is made.
func (r *Repository) commitOnHead(ctx context.Context, tree proto.CommitID) (proto.CommitID, error) {
	date, err := r.git.Text(ctx, "log", "-1", "--no-show-signature", "--format=@%ct +0000", string(r.Source.Commit))
	if err != nil {
		return "", err
	}
	git := r.git.As(proto.Author{Name: cmp.Or(r.Author.Name, "axcrew"), Email: r.Author.Email}).Env("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	return git.ID(ctx, "commit-tree", "--no-gpg-sign", "-p", string(r.Source.Commit), "-m", SnapshotSubject, string(tree))
}
