package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/axcrew/axcrew/proto"
)

// Submission is a workflow to run.
type Submission struct {
	// File is its name in error messages.
	File string
	// Workflow is YAML or JSON.
	Workflow []byte
	// Saved names a saved workflow to run, in place of File and Workflow.
	Saved string
	// Atespace is where saved resources are looked for.
	Atespace string
	Params   map[string]string
	// Changed, unless it is nil, has the files that the tasks' paths are matched against.
	Changed []string
	// Source, if set, is what the run starts from. See [Client.Send].
	Source *proto.Source
	// Repository, in place of that, is the project of one of [Client.Repositories].
	Repository string
	// Author is whose name the run's commits carry. The default is the token's.
	Author proto.Author
	// Key makes submissions share one run. Using it again with another workflow,
	// other parameters or changed files, or another commit is a conflict.
	Key string
}

// Submit starts a run, once, however often the request has to be sent. It
// reports whether the run was already there under the submission's key.
func (c *Client) Submit(ctx context.Context, s Submission) (run proto.Run, joined bool, err error) {
	query := queryOf("atespace", s.Atespace, "repository", s.Repository, "author_name", s.Author.Name, "author_email", s.Author.Email)
	for name, value := range s.Params {
		if !utf8.ValidString(value) { // JSON would change it
			return run, false, proto.Errorf(proto.CodeInvalid, "the value given for %.200q must be UTF-8 text", name)
		}
	}
	// Parameters go in the body: an address has little room, and proxies log it.
	path, body, with := "/api/runs", any(s.Workflow), proto.RunRequest{Params: s.Params, Changed: s.Changed}
	switch {
	case s.Saved != "":
		path, body = route("/api/workflows/%s/runs", s.Saved), with
	case len(s.Params) > 0 || s.Changed != nil:
		path, body = "/api/submissions", proto.Submission{RunRequest: with, Workflow: s.Workflow}
	}
	if s.Saved == "" && s.File != "" {
		query.Set("file", s.File)
	}
	if source := s.Source; source != nil {
		maps.Copy(query, queryOf("commit", string(source.Commit), "line", source.Lineage, "project", source.Project,
			"folder", source.Name, "origin", source.Origin, "outline", source.Outline))
		if source.HasParts {
			query.Set("parts", "true")
		}
		for _, id := range source.Shallow {
			query.Add("shallow", string(id))
		}
	}
	status, err := c.do(ctx, request{
		method: http.MethodPost, path: path, query: query, body: body,
		key: cmp.Or(s.Key, rand.Text()), repeatable: true,
	}, &run)
	return run, s.Key != "" && status == http.StatusOK, err
}

// Run returns a run with its tasks.
func (c *Client) Run(ctx context.Context, id proto.RunID) (proto.Run, error) {
	return get[proto.Run](ctx, c, route("/api/runs/%s", id), nil)
}

// RunSince describes a run with the tasks that have changed after the seq of an earlier description, and perhaps others.
func (c *Client) RunSince(ctx context.Context, id proto.RunID, seq uint64) (proto.Run, error) {
	return get[proto.Run](ctx, c, route("/api/runs/%s", id), url.Values{"since": {strconv.FormatUint(seq, 10)}})
}

// Wait returns the run once it has ended.
func (c *Client) Wait(ctx context.Context, id proto.RunID) (proto.Run, error) {
	for {
		run, err := c.Run(ctx, id)
		if err != nil || run.Status != proto.RunRunning {
			return run, err
		}
		if _, err := Collect(c.Follow(ctx, run, Filter{Kinds: []string{"run.*"}})); err != nil {
			return run, err
		}
	}
}

// Cancel asks for a run to stop. It stays running until devices have stopped its tasks: see [Client.Wait].
// Its `if: always()` shell tasks still run, unless it is cancelled a second time.
func (c *Client) Cancel(ctx context.Context, id proto.RunID) (proto.RunSummary, error) {
	return call[proto.RunSummary](ctx, c, request{method: http.MethodPost, path: route("/api/runs/%s/cancel", id), key: rand.Text(), repeatable: true})
}

// Retry runs again those tasks that did not complete.
func (c *Client) Retry(ctx context.Context, id proto.RunID, r proto.RetryRequest) (proto.RunSummary, error) {
	return call[proto.RunSummary](ctx, c, request{method: http.MethodPost, path: route("/api/runs/%s/retry", id), body: r})
}

// DeleteRun deletes a run that has ended, with its events, commits and artifacts.
func (c *Client) DeleteRun(ctx context.Context, id proto.RunID) error {
	_, err := c.do(ctx, request{method: http.MethodDelete, path: route("/api/runs/%s", id)}, nil)
	return err
}

// Replay has the gateway derive a run's decisions again from its log.
func (c *Client) Replay(ctx context.Context, id proto.RunID) (proto.Replay, error) {
	return get[proto.Replay](ctx, c, route("/api/runs/%s/replay", id), nil)
}

// Steer tells a running agent something.
func (c *Client) Steer(ctx context.Context, id proto.RunID, task, text string) error {
	path := route("/api/runs/%s/tasks/%s/steer", string(id), task)
	_, err := c.do(ctx, request{method: http.MethodPost, path: path, body: proto.SteerRequest{Text: text}}, nil)
	return err
}

// ApprovalFilter selects approvals. The zero value selects the pending ones of every run.
type ApprovalFilter struct {
	Run proto.RunID
	// All includes those that are no longer pending.
	All bool
}

// Approvals lists approvals.
func (c *Client) Approvals(ctx context.Context, f ApprovalFilter) iter.Seq2[proto.Approval, error] {
	query := queryOf("run", string(f.Run))
	if f.All {
		query.Set("status", "all")
	}
	return list[proto.Approval](ctx, c, "/api/permissions", query)
}

// Approval returns one approval.
func (c *Client) Approval(ctx context.Context, id proto.RequestID) (proto.Approval, error) {
	return get[proto.Approval](ctx, c, route("/api/permissions/%s", id), nil)
}

// Resolve answers an approval. The first answer wins, and a later one is a conflict that says which did.
func (c *Client) Resolve(ctx context.Context, id proto.RequestID, a proto.Answer) (proto.Approval, error) {
	return call[proto.Approval](ctx, c, request{method: http.MethodPost, path: route("/api/permissions/%s/resolve", id), body: a, repeatable: true})
}
