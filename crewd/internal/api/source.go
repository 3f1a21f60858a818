package api

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/proto"
)

// Origin is the parameters of a submission that say what it starts from, and for whom.
type Origin struct {
	Commit   string           `query:"commit" pattern:"^[0-9a-f]{40}$" doc:"A commit that this token has sent to /api/sources."`
	Lineage  string           `query:"line" pattern:"^[0-9a-f]{32}$" doc:"The hash of its first commits, which it was sent under."`
	Shallow  []proto.CommitID `query:"shallow,explode" maxItems:"1000" doc:"The commits at which its history is cut off."`
	Project  string           `query:"project" pattern:"^[0-9a-f]{32}$" doc:"Runs with the same value share build caches."`
	Folder   string           `query:"folder" maxLength:"255" doc:"The name that it is listed under."`
	Remote   string           `query:"origin" maxLength:"2048" doc:"The address of its remote, without a login. A push goes there unless the Workspace names another."`
	Outline  string           `query:"outline" pattern:"^[0-9a-f]{64}$" doc:"Content that this token has sent, with its branch's name and its tags."`
	HasParts bool             `query:"parts" doc:"Whether it has submodules, or files in Git LFS."`

	Repository string `query:"repository" pattern:"^[0-9a-f]{32}$" doc:"In place of all the above, the project of one of /api/repositories."`

	AuthorName  string `query:"author_name" maxLength:"128" doc:"Whose name commits carry. The default is the token's."`
	AuthorEmail string `query:"author_email" maxLength:"254"`
}

// source returns nil if the submission has none. The caller holds it against deletion.
func (s *server) source(ctx context.Context, sender proto.TokenID, in Origin) (*proto.Source, error) {
	if in.Commit == "" {
		return nil, nil
	}
	source := &proto.Source{
		Commit: proto.CommitID(in.Commit), Lineage: in.Lineage, Project: cmp.Or(in.Project, in.Lineage), Outline: in.Outline, HasParts: in.HasParts,
		Name: proto.Glance(in.Folder), Shallow: in.Shallow,
	}
	if _, err := proto.ParseRemote(in.Remote); err == nil {
		source.Origin = in.Remote
	}
	_, err := s.Objects.Find(ctx, sourceKey(sender, in.Lineage, in.Commit))
	if proto.CodeOf(err) == proto.CodeNotFound || slices.ContainsFunc(source.Shallow, func(id proto.CommitID) bool { return !id.Valid() }) {
		err = proto.Errorf(proto.CodeInvalid, "this token has not sent the commit %s as described", in.Commit).WithHint("Use: axcrew run --repo DIR")
	}
	return source, err
}

// sourceOf names a commit that a run's submitter has sent. It is a whole repository, and not only what the run
// changed, so it is for those who could have the run's agents read it out anyway.
func (s *server) sourceOf(ctx context.Context, id proto.RunID, commit string) (_ objects.Key, mayRead bool) {
	run, err := s.Scheduler.GetRun(ctx, id)
	mayControl := run.Submitter.Token == actor(ctx).Token || access.Require(actor(ctx), access.Operate) == nil
	return sourceKey(run.Submitter.Token, run.Lineage, commit), err == nil && run.Lineage != "" && mayControl
}

// known returns what the caller has sent of some commits and contents.
func (s *server) known(ctx context.Context, lineage string, asked proto.KnownSource) (found proto.KnownSource, failure error) {
	isSent := func(name string) bool {
		_, err := s.Objects.Find(ctx, sourceKey(actor(ctx).Token, lineage, name))
		if proto.CodeOf(err) != proto.CodeNotFound {
			failure = cmp.Or(failure, err)
		}
		return err == nil
	}
	found.Commits = []proto.CommitID{}
	if i := slices.IndexFunc(asked.Commits, func(id proto.CommitID) bool { return isSent(string(id)) }); i >= 0 {
		found.Commits = asked.Commits[i : i+1]
	}
	found.Contents = slices.DeleteFunc(asked.Contents, func(name string) bool { return !isSent(name) })
	return found, failure
}

// author leaves out what git cannot have in a name.
func (in Origin) author(submitter proto.Actor) proto.Author {
	clean := func(text string) string {
		return strings.Trim(strings.Map(func(r rune) rune {
			if r < ' ' || r == '<' || r == '>' {
				return -1
			}
			return r
		}, text), ` .,:;"'\`)
	}
	return proto.Author{Name: cmp.Or(clean(in.AuthorName), clean(submitter.Name), string(submitter.Role)), Email: clean(in.AuthorEmail)}
}
