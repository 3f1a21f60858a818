package api

import (
	"context"
	"slices"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/proto"
)

func (s *server) routeRepositories() {
	handle(s, route{pattern: "GET /api/repositories", id: "listRepositories", summary: "List the repositories that the caller has sent, newest first", right: access.Operate},
		paged(s.sentByCaller))
}

// sentByCaller returns the repositories that are still kept, of the caller's token or of the one that signed its browser in.
// Another person's are not offered: they may hold changes that were never committed.
func (s *server) sentByCaller(ctx context.Context) (kept []proto.SentRepository, _ error) {
	all, err := s.Index.SentRepositories()
	if err != nil {
		return nil, err
	}
	holder := s.Access.Holder(actor(ctx).Token)
	for _, sent := range all {
		if sent.Sender != holder {
			continue
		}
		if _, err := s.Objects.Find(ctx, sourceKey(sent.Sender, sent.Lineage, string(sent.Commit))); err == nil {
			kept = append(kept, sent)
		} else if proto.CodeOf(err) != proto.CodeNotFound {
			return nil, err
		}
	}
	return kept, nil
}

// sentBefore describes the repository that a submission names, as its sender did. The run is the sender's, since devices look for its commits under that token.
func (s *server) sentBefore(ctx context.Context, in Origin) (_ Origin, sender proto.TokenID, _ error) {
	if err := access.Require(actor(ctx), access.Operate); err != nil {
		return in, "", err
	}
	if in.Commit != "" {
		return in, "", proto.Errorf(proto.CodeInvalid, "a run starts from a repository or from a commit, and this names both")
	}
	all, err := s.sentByCaller(ctx)
	if err != nil {
		return in, "", err
	}
	i := slices.IndexFunc(all, func(sent proto.SentRepository) bool { return sent.Project == in.Repository })
	if i < 0 {
		return in, "", proto.Errorf(proto.CodeNotFound, "the gateway no longer has that repository").WithHint("Send it again, by running `axcrew do` in it.")
	}
	sent := all[i]
	return Origin{
		Commit: string(sent.Commit), Lineage: sent.Lineage, Shallow: sent.Shallow, Project: sent.Project, Folder: sent.Name, Remote: sent.Origin,
		Outline: sent.Outline, HasParts: sent.HasParts, AuthorName: sent.Author.Name, AuthorEmail: sent.Author.Email,
	}, sent.Sender, nil
}
