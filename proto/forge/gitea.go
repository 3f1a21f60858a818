package forge

import (
	"context"
	"net/http"
	"time"

	"github.com/axcrew/axcrew/proto"
)

type gitea struct{ hub }

func (g gitea) Describe(ctx context.Context) (Repository, error) {
	repo, err := get[hubRepository](ctx, g.api, g.repo)
	described := Repository{DefaultBranch: repo.DefaultBranch}
	if !repo.Permissions.Admin {
		described.Lacks = "Gitea tells only a repository's admins who may write to it, so make the token's account one"
	}
	return described, err
}

func (g gitea) Branches(ctx context.Context) (map[string]proto.CommitID, error) {
	heads, err := g.branches(ctx, g.at("git/refs/heads"))
	return heads, g.unlessNone(ctx, err)
}

// unlessNone drops the error that Gitea gives for a list which is turned off, or is an empty repository's.
func (g gitea) unlessNone(ctx context.Context, err error) error {
	if Has(err, http.StatusNotFound) {
		_, err = g.Describe(ctx)
	}
	return err
}

func (g gitea) Commit(ctx context.Context, id proto.CommitID) (Commit, error) {
	return g.commit(ctx, g.at("git/commits/%s?stat=false&files=false&verification=false", id))
}

// Changed adds up the commits between the two, which is right only if one leads straight to the other.
func (g gitea) Changed(ctx context.Context, from, to proto.CommitID) ([]string, error) {
	type comparison struct {
		Commits []struct {
			Files   []hubFile  `json:"files"`
			Parents []struct{} `json:"parents"`
		} `json:"commits"`
	}
	undone, err := get[comparison](ctx, g.api, g.at("compare/%s...%s?files=false&verification=false", to, from))
	if err != nil || len(undone.Commits) > 0 {
		return nil, err
	}
	added, err := get[comparison](ctx, g.api, g.at("compare/%s...%s?verification=false", from, to))
	var files []hubFile
	for _, commit := range added.Commits {
		if files = append(files, commit.Files...); len(commit.Parents) > 1 && len(commit.Files) == 0 {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return namesOf(files), nil
}

func (g gitea) Pulls(ctx context.Context, since time.Time) ([]Topic, error) {
	pulls, err := g.pulls(ctx, since, "sort", "recentupdate")
	return pulls, g.unlessNone(ctx, err)
}

func (g gitea) Issues(ctx context.Context, since time.Time) ([]Topic, error) {
	issues, err := g.hub.Issues(ctx, since)
	return issues, g.unlessNone(ctx, err)
}

// PullChanges is unknown until the pull request's ref, from which Gitea lists the files, has followed its branch.
func (g gitea) PullChanges(ctx context.Context, pull Topic) ([]string, error) {
	refs, err := get[[]hubRef](ctx, g.api, g.at("git/%s", pull.Ref))
	if len(refs) == 0 || refs[0].Object.SHA != pull.Head {
		return nil, err
	}
	return g.hub.PullChanges(ctx, pull)
}

func (g gitea) Comments(ctx context.Context, on Address, since time.Time) ([]Remark, error) {
	remarks, reviews, err := g.commentsAndReviews(ctx, on, since)
	if err != nil {
		return nil, err
	}
	for _, review := range reviews { // A reply joins the review that it answers, however old.
		comments, err := get[[]struct {
			hubRemark
			Line int `json:"position"`
		}](ctx, g.api, g.at("pulls/%d/reviews/%d/comments", on.Number, review.ID))
		if err != nil {
			return nil, err
		}
		for _, c := range comments {
			remarks = append(remarks, c.inReview(review, c.Line))
		}
	}
	return remarks, nil
}

func (g gitea) Labelings(ctx context.Context, on Address) ([]Remark, error) {
	type event struct {
		hubRemark
		Type string `json:"type"`
	}
	return collect(each[event](ctx, g.api, g.at("issues/%d/timeline", on.Number)), func(e event) (Remark, bool) {
		added := e.Type == "label" && e.Body == "1"
		e.Body = e.Label.Name
		return e.as(Labeling), added
	})
}

func (g gitea) PullFrom(ctx context.Context, branch string) (Topic, error) {
	return pullFrom(each[hubTopic](ctx, g.api, g.at("pulls"), "state", "open"), branch)
}

func (g gitea) OpenPull(ctx context.Context, branch string, pull proto.PullRequest) (Topic, error) {
	if pull.Draft {
		pull.Title, pull.Draft = "WIP: "+pull.Title, false
	}
	return g.hub.OpenPull(ctx, branch, pull)
}
