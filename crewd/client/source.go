package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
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

	git commits.Git
}

// OpenRepository reads the repository that holds dir, and changes nothing in it.
func OpenRepository(ctx context.Context, dir string) (*Repository, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	git := commits.Own(dir).Env("GIT_OPTIONAL_LOCKS=0")
	if err := git.Do(ctx, "rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("%s: %w\nName a folder in a git repository, or make one with `git init` and a commit", dir, err)
	}
	head, err := git.ID(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if commits.Refused(err) {
		err = errors.New("it has no commit yet, and a run gets only what is committed\nMake one with `git add .` and `git commit`")
	}
	if err == nil {
		err = git.CheckCarried(ctx, head)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	r := &Repository{Source: proto.Source{Commit: head}, git: git}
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

// AuthorIn returns whom git would name for a commit in dir, as far as it is set.
func AuthorIn(ctx context.Context, dir string) proto.Author {
	setting := func(variable, key string) string {
		value, _ := commits.Own(dir).Text(ctx, "config", key)
		return cmp.Or(os.Getenv(variable), value)
	}
	return proto.Author{Name: setting("GIT_AUTHOR_NAME", "user.name"), Email: setting("GIT_AUTHOR_EMAIL", "user.email")}
}

// findLine works out where the history starts: at its first commits, or where a shallow clone cuts it off.
func (r *Repository) findLine(ctx context.Context) error {
	roots, err := r.git.IDs(ctx, "rev-list", "--max-parents=0", string(r.Source.Commit))
	if err != nil {
		return err
	}
	slices.Sort(roots)
	for _, root := range roots {
		raw, err := r.git.Text(ctx, "cat-file", "commit", string(root))
		if err != nil {
			return err
		}
		if header, _, _ := strings.Cut(raw, "\n\n"); strings.Contains(header, "\nparent ") {
			r.Source.Shallow = append(r.Source.Shallow, root)
		}
	}
	hash := func(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
	r.Source.Lineage = hash(fmt.Sprint(roots))
	r.Source.Project = r.Source.Lineage
	// A shallow clone starts somewhere else each time, but has the same origin.
	if origin, err := r.git.Text(ctx, "config", "remote.origin.url"); err == nil && len(r.Source.Shallow) > 0 {
		if u, err := url.Parse(origin); err == nil {
			origin = u.Host + u.Path
		}
		r.Source.Project = hash(origin)
	}
	return nil
}

// Send uploads the repository's HEAD, so that a [Submission] can start from its
// Source. It sends only what is new since a recent commit that this token has sent.
func (c *Client) Send(ctx context.Context, r *Repository) error {
	recent, err := r.git.IDs(ctx, "rev-list", "--max-count=200", string(r.Source.Commit))
	if err != nil {
		return err
	}
	known, err := call[proto.KnownSource](ctx, c, request{
		method: http.MethodPost, path: route("/api/sources/%s/known", r.Source.Lineage), body: proto.KnownSource{Commits: recent}, repeatable: true,
	})
	if err != nil || slices.Contains(known.Commits, r.Source.Commit) {
		return err
	}
	bundle, err := os.CreateTemp("", "axcrew-*.bundle")
	if err != nil {
		return err
	}
	defer os.Remove(bundle.Name())
	defer bundle.Close()
	unrelated := func(id proto.CommitID) bool { return !slices.Contains(recent, id) }
	if err := r.git.Bundle(ctx, bundle, r.Source.Commit, slices.DeleteFunc(known.Commits, unrelated)); err != nil {
		return err
	}
	return c.putSource(ctx, r.Source, bundle)
}
