package api

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

type reviewDiff struct {
	ApprovalPath
	Paths  []string       `query:"path,explode" maxItems:"1000" doc:"A file, or a folder. The default is all."`
	Commit proto.CommitID `query:"commit" doc:"That of one of the gate's changes. The default is all."`
}

func (s *server) routeReviews() {
	handle(s, route{pattern: "GET /api/permissions/{request_id}/changes", id: "getChanges", summary: "List every commit and file that a gate covers", right: access.Read},
		func(ctx context.Context, in *ApprovalPath) (*body[[]proto.Review], error) {
			_, reviews, err := s.reviews(ctx, in.ID)
			return reply(reviews, err)
		})

	handle(s, route{pattern: "GET /api/permissions/{request_id}/diff", id: "getApprovalDiff", summary: "Show the whole diff of a gate, or of some of its files", right: access.Read},
		s.diffOfApproval)
}

// reviews returns an approval, and its changes with their whole listings.
func (s *server) reviews(ctx context.Context, id proto.RequestID) (proto.Approval, []proto.Review, error) {
	approval, err := s.Index.Approval(id)
	if err != nil {
		return approval, nil, err
	}
	reviews := append([]proto.Review{}, approval.Changes...)
	for i := 0; i < len(reviews) && err == nil; i++ {
		if !reviews[i].Whole() {
			reviews[i].Listing, err = readJSON[proto.Listing](ctx, s.Objects, ObjectPath{proto.ObjectDiff, reviews[i].WholeListing}.key(approval.RunID), proto.MaxListingBytes)
		}
	}
	return approval, reviews, err
}

func (s *server) diffOfApproval(ctx context.Context, in *reviewDiff) (*huma.StreamResponse, error) {
	approval, reviews, err := s.reviews(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	if len(reviews) == 0 && len(in.Paths) == 0 { // a tool's request has all of its diff
		return sizedStream(plainText, int64(len(approval.Diff)), func(response huma.Context) { _, _ = io.WriteString(response.BodyWriter(), approval.Diff) }), nil
	}
	var (
		parts []func(io.Writer) error
		size  int64
	)
	found := map[string]bool{}
	for _, review := range reviews {
		if in.Commit != "" && in.Commit != review.Commit {
			continue
		}
		patch, err := s.Objects.Find(ctx, ObjectPath{proto.ObjectDiff, review.Patch}.key(approval.RunID))
		if err != nil {
			return nil, err
		}
		for _, span := range spansOf(review.Files, in.Paths, found) {
			parts = append(parts, func(w io.Writer) error { return s.Objects.CopyPart(ctx, w, patch, span.offset, span.size) })
			size += span.size
		}
	}
	if i := slices.IndexFunc(in.Paths, func(name string) bool { return !found[name] }); i >= 0 {
		return nil, proto.Errorf(proto.CodeNotFound, "%s covers no change to %.200q", in.ID, in.Paths[i]).
			WithHint("List its files with: axcrew describe approval %s", in.ID)
	}
	return sizedStream(plainText, size, func(response huma.Context) {
		for _, part := range parts {
			if part(response.BodyWriter()) != nil {
				return // the reader sees that the body is short
			}
		}
	}), nil
}

// span is a part of a patch, in bytes.
type span struct{ offset, size int64 }

// spansOf returns where the diffs of the files under any of paths are, or of all files. It notes the paths that it has found.
func spansOf(files []proto.ChangedFile, paths []string, found map[string]bool) (spans []span) {
	for _, file := range files {
		wanted := len(paths) == 0
		for _, name := range paths {
			if clean := path.Clean(name); clean == "." || clean == file.From || strings.HasPrefix(file.Path+"/", clean+"/") {
				wanted, found[name] = true, true
			}
		}
		switch last := len(spans) - 1; {
		case !wanted:
		case last >= 0 && spans[last].offset+spans[last].size == file.Offset:
			spans[last].size += file.Size
		default:
			spans = append(spans, span{file.Offset, file.Size})
		}
	}
	return spans
}
