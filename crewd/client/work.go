package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/download"
	"github.com/axcrew/axcrew/proto/progress"
)

// attemptQuery selects an attempt by its number, or the latest by 0.
func attemptQuery(attempt int) url.Values { return queryOf("attempt", strconv.Itoa(attempt)) }

// Work lists the commits and artifacts that an attempt left. Attempt 0 is the latest.
func (c *Client) Work(ctx context.Context, id proto.RunID, task string, attempt int) (proto.Work, error) {
	return get[proto.Work](ctx, c, route("/api/runs/%s/tasks/%s/work", string(id), task), attemptQuery(attempt))
}

// Diff returns what an attempt changed, as a unified diff. Attempt 0 is the latest.
func (c *Client) Diff(ctx context.Context, id proto.RunID, task string, attempt int) ([]byte, error) {
	return c.text(ctx, c.address(route("/api/runs/%s/tasks/%s/diff", string(id), task), attemptQuery(attempt)))
}

// Log returns what an attempt has printed so far. Attempt 0 is the latest.
func (c *Client) Log(ctx context.Context, id proto.RunID, task string, attempt int) ([]byte, error) {
	return c.text(ctx, c.address(route("/api/runs/%s/tasks/%s/log", string(id), task), attemptQuery(attempt)))
}

// Changes lists every commit and file that a gate covers. A [proto.Ask] has only the start of a long listing.
func (c *Client) Changes(ctx context.Context, id proto.RequestID) ([]proto.Review, error) {
	return get[[]proto.Review](ctx, c, route("/api/permissions/%s/changes", id), nil)
}

// ApprovalDiff returns the whole diff of the given files or folders that a gate covers, or of all.
func (c *Client) ApprovalDiff(ctx context.Context, id proto.RequestID, paths ...string) ([]byte, error) {
	return c.text(ctx, c.address(route("/api/permissions/%s/diff", id), url.Values{"path": paths}))
}

func (c *Client) text(ctx context.Context, address string) (text []byte, err error) {
	err = c.stream(ctx, http.MethodGet, address, nil, func(resp *http.Response) (err error) {
		text, err = io.ReadAll(resp.Body)
		return err
	})
	return text, err
}

// Artifacts lists those of one task, or of all if task is empty.
func (c *Client) Artifacts(ctx context.Context, id proto.RunID, task string) iter.Seq2[proto.Artifact, error] {
	return list[proto.Artifact](ctx, c, route("/api/runs/%s/artifacts", id), queryOf("task", task))
}

// Download replaces a file's content with an object of a run, and checks its
// hash. An artifact is the blob that its SHA256 names.
func (c *Client) Download(ctx context.Context, id proto.RunID, kind proto.ObjectKind, name string, to *os.File) error {
	address := c.address(route("/api/runs/%s/objects/%s/%s", string(id), string(kind), name), nil)
	return c.stream(ctx, http.MethodGet, address, nil, func(resp *http.Response) error {
		return download.Save(to, resp, kind, name)
	})
}

// Find fails with [proto.CodeNotFound] unless a run has an object.
func (c *Client) Find(ctx context.Context, id proto.RunID, kind proto.ObjectKind, name string) error {
	address := c.address(route("/api/runs/%s/objects/%s/%s", string(id), string(kind), name), nil)
	return c.stream(ctx, http.MethodGet, address, nil, func(*http.Response) error { return nil })
}

// stream makes a repeatable request whose body, or reply, may take any time.
func (c *Client) stream(ctx context.Context, method, address string, body *io.SectionReader, read func(*http.Response) error) error {
	var local error
	err := c.persist(ctx, true, func(ctx context.Context) error {
		var content io.Reader
		if body != nil {
			content = progress.Reader(ctx, io.NewSectionReader(body, 0, body.Size()), body.Size())
		}
		req, err := http.NewRequestWithContext(ctx, method, address, content)
		if err != nil {
			return err
		}
		req.Header = c.header()
		if body != nil {
			req.ContentLength = body.Size() // so that the gateway can refuse it before it is sent
		}
		err = c.exchange(req, read)
		if _, onDisk := errors.AsType[*fs.PathError](err); onDisk { // trying again would not help
			local, err = err, nil
		}
		return err
	})
	return cmp.Or(local, err)
}
