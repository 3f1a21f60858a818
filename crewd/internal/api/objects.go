package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/retention"
	"github.com/axcrew/axcrew/proto"
)

// ObjectPath is the parameters that name an object of a run.
type ObjectPath struct {
	Kind proto.ObjectKind `path:"kind" enum:"commit,content,blob,diff,work"`
	Name string           `path:"name" maxLength:"512"`
}

func (p ObjectPath) key(run proto.RunID) objects.Key {
	return objects.Key{Owner: string(run), Name: string(p.Kind) + "/" + p.Name}
}

// sourceKey names what a token has sent with --repo.
func sourceKey(sender proto.TokenID, lineage, commit string) objects.Key {
	return objects.Key{Owner: objects.SourceOwner(sender, lineage), Name: commit}
}

// Upload is a body that is streamed, and the hash that it must have.
type Upload struct {
	SHA256 string `query:"sha256" required:"true" pattern:"^[0-9a-f]{64}$"`
	body   io.Reader
	length int64
}

// Resolve implements [huma.Resolver].
func (u *Upload) Resolve(ctx huma.Context) []error {
	r, _ := humachi.Unwrap(ctx)
	u.body, u.length = ctx.BodyReader(), max(r.ContentLength, 0)
	return nil
}

func (u *Upload) as(key objects.Key, sender proto.TokenID, limit int64) retention.Upload {
	return retention.Upload{Key: key, Sender: sender, Body: u.body, SHA256: u.SHA256, Announced: u.length, Limit: limit}
}

// LinePath is the parameter of the routes about sources.
type LinePath struct {
	Lineage string `path:"line" pattern:"^[0-9a-f]{32}$"`
}

func (s *server) routeObjects() {
	handle(s, route{pattern: "POST /api/sources/{line}/known", id: "findSource", summary: "Find the first of some commits that this token has sent", right: access.Submit},
		func(ctx context.Context, in *struct {
			LinePath
			Body proto.KnownSource
		}) (*body[proto.KnownSource], error) {
			if !in.Body.Further {
				s.Keeper.ExpectRun(objects.SourceOwner(actor(ctx).Token, in.Lineage))
			}
			return reply(s.known(ctx, in.Lineage, in.Body))
		})

	handle(s, route{pattern: "PUT /api/sources/{line}/{commit}", id: "putSource", summary: "Send a git bundle for runs to start from, or content that it needs", right: access.Submit},
		func(ctx context.Context, in *struct {
			LinePath
			Upload
			Commit string `path:"commit" pattern:"^([0-9a-f]{40}|[0-9a-f]{64})$" doc:"The commit that a bundle leads to, or the SHA-256 of content."`
		}) (*none, error) {
			if !proto.CommitID(in.Commit).Valid() && in.Commit != in.SHA256 {
				return nil, proto.Errorf(proto.CodeInvalid, "content must be named by its SHA-256")
			}
			sender := actor(ctx).Token
			key := sourceKey(sender, in.Lineage, in.Commit)
			release := s.Keeper.HoldSource(key.Owner)
			defer release(false)
			return nil, s.putOnce(ctx, in.as(key, sender, proto.MaxObjectBytes))
		})

	handle(s, route{pattern: "GET /api/runs/{id}/objects/{kind}/{name}", id: "getObject", summary: "Download a run's bundle, artifact or record of work", right: access.Read},
		func(ctx context.Context, in *struct {
			RunPath
			ObjectPath
		}) (*huma.StreamResponse, error) {
			if err := s.Scheduler.CheckRun(ctx, in.ID); err != nil && proto.CodeOf(err) != proto.CodeGone {
				return nil, err
			}
			response, err := s.download(ctx, "application/octet-stream", in.key(in.ID))
			if proto.CodeOf(err) == proto.CodeNotFound && (in.Kind == proto.ObjectCommit || in.Kind == proto.ObjectContent) {
				if key, mayRead := s.sourceOf(ctx, in.ID, in.Name); mayRead {
					return s.download(ctx, "application/octet-stream", key)
				}
			}
			return response, err
		})

	handle(s, route{pattern: "GET " + proto.AttemptObjectsPath + "{kind}/{name}", id: "getAttemptObject", summary: "Download an object, as a device", right: access.Attempt},
		func(ctx context.Context, in *ObjectPath) (*huma.StreamResponse, error) {
			pass := callerOf(ctx).pass
			response, err := s.download(ctx, "application/octet-stream", in.key(pass.Attempt.Run))
			if proto.CodeOf(err) == proto.CodeNotFound && (in.Kind == proto.ObjectCommit || in.Kind == proto.ObjectContent) && pass.Lineage != "" {
				return s.download(ctx, "application/octet-stream", sourceKey(pass.Submitter, pass.Lineage, in.Name))
			}
			return response, err
		})

	handle(s, route{pattern: "PUT " + proto.AttemptObjectsPath + "{kind}/{name}", id: "putAttemptObject", summary: "Upload an object, as a device", right: access.Attempt},
		func(ctx context.Context, in *struct {
			ObjectPath
			Upload
		}) (*none, error) {
			attempt, submitter := callerOf(ctx).pass.Attempt, callerOf(ctx).pass.Submitter
			namedByHash := in.Kind == proto.ObjectBlob || in.Kind == proto.ObjectDiff || in.Kind == proto.ObjectContent
			switch {
			case in.Kind == proto.ObjectWork && in.Name == attempt.WorkName():
				return nil, s.putWork(ctx, attempt, in.as(in.key(attempt.Run), submitter, proto.MaxWorkBytes))
			case namedByHash && in.Name == in.SHA256, in.Kind == proto.ObjectCommit && proto.CommitID(in.Name).Valid():
				return nil, s.putOnce(ctx, in.as(in.key(attempt.Run), submitter, proto.MaxObjectBytes))
			}
			return nil, proto.Errorf(proto.CodeForbidden, "%s may not write the %s %q", attempt, in.Kind, in.Name)
		})
}

// putOnce stores an object unless it is there, so that nothing can replace what a run has built on.
func (s *server) putOnce(ctx context.Context, upload retention.Upload) error {
	_, err := s.Objects.Find(ctx, upload.Key)
	if proto.CodeOf(err) == proto.CodeNotFound {
		return s.Keeper.Store(ctx, upload)
	}
	if err == nil {
		_, _ = io.Copy(io.Discard, upload.Body) // or the sender would see a broken connection
	}
	return err
}

// putWork adds to an attempt's record of work, so that nothing that has been sent drops out of it.
func (s *server) putWork(ctx context.Context, id proto.AttemptID, upload retention.Upload) error {
	earlier, err := s.work(ctx, id)
	if proto.CodeOf(err) == proto.CodeNotFound {
		return s.Keeper.Store(ctx, upload)
	}
	if err = cmp.Or(err, objects.CheckSize(upload.Announced, upload.Limit)); err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(upload.Body, upload.Limit))
	if err != nil {
		return objects.BrokeOff(err)
	}
	var work proto.Work
	if hashOf(data) != upload.SHA256 || json.Unmarshal(data, &work) != nil {
		return proto.Errorf(proto.CodeInvalid, "the upload is not a record of work with the SHA-256 %s", upload.SHA256)
	}
	data, _ = json.Marshal(work.Over(earlier))
	upload.Body, upload.Announced, upload.SHA256 = bytes.NewReader(data), int64(len(data)), hashOf(data)
	return s.Keeper.Store(ctx, upload)
}

func hashOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// download streams an object.
func (s *server) download(ctx context.Context, contentType string, key objects.Key) (*huma.StreamResponse, error) {
	object, err := s.Objects.Find(ctx, key)
	return sizedStream(contentType, object.Size, func(response huma.Context) {
		response.SetHeader("ETag", strconv.Quote(object.SHA256))
		_ = s.Objects.Copy(ctx, response.BodyWriter(), object) // the reader sees that the body is short
	}), err
}

// sizedStream is a response of a known size, which a browser is told never to show as a page.
func sizedStream(contentType string, size int64, write func(huma.Context)) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(response huma.Context) {
		response.SetHeader("Content-Type", contentType)
		response.SetHeader("X-Content-Type-Options", "nosniff")
		response.SetHeader("Content-Length", strconv.FormatInt(size, 10))
		write(response)
	}}
}

func (s *server) work(ctx context.Context, id proto.AttemptID) (proto.Work, error) {
	return readJSON[proto.Work](ctx, s.Objects, ObjectPath{proto.ObjectWork, id.WorkName()}.key(id.Run), proto.MaxWorkBytes)
}

// readJSON decodes an object that lists files.
func readJSON[T any](ctx context.Context, store *objects.Store, key objects.Key, limit int64) (value T, err error) {
	object, err := store.Find(ctx, key)
	if err != nil {
		return value, err
	}
	if object.Size > limit {
		return value, proto.Errorf(proto.CodeTooLarge, "the list of files is larger than %d MiB", limit>>20)
	}
	var data bytes.Buffer
	if err := store.Copy(ctx, &data, object); err != nil {
		return value, err
	}
	err = json.Unmarshal(data.Bytes(), &value)
	return value, err
}
