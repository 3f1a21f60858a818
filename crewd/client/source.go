package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/commits"
	"github.com/axcrew/axcrew/proto"
)

// Repository is a local git repository's HEAD, ready to be sent.
type Repository struct {
	Source proto.Source
	// Author is whom the repository's settings name. It may be empty.
	Author proto.Author
	// Uncommitted lists the changed and new files that stay behind.
	Uncommitted []string
	// For, if it is set, is the submission that will start from it. What that leaves out is not sent.
	For *Submission
	// Lacking says, once it has been sent, what this checkout lacks of its submodules and its files in Git LFS.
	Lacking []string

	git   commits.Git
	roots []proto.CommitID
}

// OpenRepository reads the repository that holds dir, and changes nothing in it.
func OpenRepository(ctx context.Context, dir string) (*Repository, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	git := commits.Own(dir).Env("GIT_OPTIONAL_LOCKS=0")
	gitDir, err := git.Text(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, fmt.Errorf("%s: %w\nName a folder in a git repository, or make one with `git init` and a commit", dir, err)
	}
	head, err := git.ID(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if commits.Refused(err) {
		err = errors.New("it has no commit yet, and a run gets only what is committed\nMake one with `git add .` and `git commit`")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	r := &Repository{Source: proto.Source{Commit: head, Name: folderOf(gitDir)}, git: git}
	if err := r.findLine(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	r.Author = AuthorIn(ctx, dir)
	changes, _ := git.List(ctx, "status", "--porcelain", "--no-renames", "-z") // a bare repository has none
	for _, change := range changes {
		r.Uncommitted = append(r.Uncommitted, change[len("XY "):])
	}
	return r, nil
}

// folderOf names a repository after git's folder for it, which may be a linked work tree's, a submodule's or a bare one.
func folderOf(gitDir string) string {
	gitDir, _, _ = strings.Cut(gitDir, ".git/worktrees/")
	return path.Base(strings.TrimSuffix(gitDir, ".git"))
}

// AuthorIn returns whom git would name for a commit in dir, as far as it is set.
func AuthorIn(ctx context.Context, dir string) proto.Author {
	setting := func(variable, key string) string {
		value, _ := commits.Own(dir).Text(ctx, "config", key)
		return cmp.Or(os.Getenv(variable), value)
	}
	return proto.Author{Name: setting("GIT_AUTHOR_NAME", "user.name"), Email: setting("GIT_AUTHOR_EMAIL", "user.email")}
}

// findLine works out where the history starts: at its first commits, or where a shallow clone cuts it off.
func (r *Repository) findLine(ctx context.Context) (err error) {
	if r.roots, r.Source.Shallow, err = findRoots(ctx, r.git, r.Source.Commit); err != nil {
		return err
	}
	r.Source.Lineage = digest(fmt.Sprint(r.roots))
	r.Source.Project = r.Source.Lineage
	origin, _ := r.git.Text(ctx, "remote", "get-url", "origin")
	if _, err := proto.ParseRemote(proto.WithoutLogin(origin)); err == nil { // any other may still hold a password
		r.Source.Origin = proto.WithoutLogin(origin)
	}
	// A shallow clone starts somewhere else each time, but has the same origin.
	if origin != "" && len(r.Source.Shallow) > 0 {
		if u, err := url.Parse(origin); err == nil {
			origin = u.Host + u.Path
		}
		r.Source.Project = digest(origin)
	}
	return nil
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// findRoots returns the first commits of a history, and those of them that have parents elsewhere.
func findRoots(ctx context.Context, git commits.Git, tips ...proto.CommitID) (roots, cutOff []proto.CommitID, err error) {
	if roots, err = commits.Given(git, tips, "\n").IDs(ctx, "rev-list", "--max-parents=0", "--stdin"); err != nil {
		return nil, nil, err
	}
	slices.Sort(roots)
	for _, root := range roots {
		raw, err := git.Text(ctx, "cat-file", "commit", string(root))
		if err != nil {
			return nil, nil, err
		}
		if header, _, _ := strings.Cut(raw, "\n\n"); strings.Contains(header, "\nparent ") {
			cutOff = append(cutOff, root)
		}
	}
	return roots, cutOff, nil
}

// include adds to the Source what goes with its commit. A history that is cut off elsewhere is of another lineage.
func (r *Repository) include(ctx context.Context, top *member) error {
	var further []proto.CommitID
	for _, m := range top.all() {
		r.Source.HasParts = r.Source.HasParts || m.usesLFS || len(m.members) > 0
		if m.LeftOut || m == top && len(m.beyond) == 0 {
			continue
		}
		if shallow, _ := m.git.Text(ctx, "rev-parse", "--is-shallow-repository"); shallow != "true" {
			continue
		}
		_, cutOff, err := findRoots(ctx, m.git, append(m.beyond, m.Commit)...)
		if err != nil {
			return err
		}
		further = append(further, cutOff...)
	}
	if len(further) > 0 {
		r.Source.Shallow = slices.Compact(slices.Sorted(slices.Values(append(further, r.Source.Shallow...))))
		r.Source.Lineage = digest(fmt.Sprint(r.roots, r.Source.Shallow))
	}
	return nil
}
