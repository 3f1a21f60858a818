package forge

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

type gitHub struct {
	hub
	// app is nil for a token.
	app *app
}

func newGitHub(api *api, login Login) (Forge, error) {
	g := gitHub{hub: hub{api}}
	if login.App == "" {
		return g, nil
	}
	var err error
	if g.app, err = newApp(api, login); err != nil {
		return nil, err
	}
	api.authorization = g.app.installationToken
	return g, nil
}

func (g gitHub) Describe(ctx context.Context) (Repository, error) {
	repo, err := get[hubRepository](ctx, g.api, g.repo)
	return Repository{DefaultBranch: repo.DefaultBranch}, err
}

func (g gitHub) Self(ctx context.Context) (string, error) {
	if g.app != nil {
		return g.app.name(ctx)
	}
	return g.hub.Self(ctx)
}

func (g gitHub) Branches(ctx context.Context) (map[string]proto.CommitID, error) {
	return g.branches(ctx, g.at("git/matching-refs/heads"))
}

func (g gitHub) Commit(ctx context.Context, id proto.CommitID) (Commit, error) {
	return g.commit(ctx, g.at("commits/%s?per_page=1", id))
}

func (g gitHub) Changed(ctx context.Context, from, to proto.CommitID) ([]string, error) {
	const mostListed = 300
	comparison, err := get[struct {
		Status string    `json:"status"`
		Files  []hubFile `json:"files"`
	}](ctx, g.api, g.at("compare/%s...%s?per_page=1", from, to))
	if err != nil || comparison.Status != "ahead" || len(comparison.Files) >= mostListed {
		return nil, err
	}
	return namesOf(comparison.Files), nil
}

func (g gitHub) Pulls(ctx context.Context, since time.Time) ([]Topic, error) {
	return g.pulls(ctx, since, "sort", "updated", "direction", "desc")
}

func (g gitHub) Comments(ctx context.Context, on Address, since time.Time) ([]Remark, error) {
	remarks, reviews, err := g.commentsAndReviews(ctx, on, since)
	if err != nil || len(reviews) == 0 {
		return remarks, err
	}
	type comment struct {
		hubRemark
		Review int64  `json:"pull_request_review_id"`
		Line   int    `json:"line"`
		Side   string `json:"side"`
	}
	onCode, err := collect(each[comment](ctx, g.api, g.at("pulls/%d/comments", on.Number)), func(c comment) (Remark, bool) {
		review, published := reviews[c.Review]
		if c.Side == "LEFT" {
			c.Line = 0
		}
		return c.inReview(review, c.Line), published
	})
	return append(remarks, onCode...), err
}

func (g gitHub) Labelings(ctx context.Context, on Address) ([]Remark, error) {
	type event struct {
		hubRemark
		Event string  `json:"event"`
		Actor hubUser `json:"actor"`
	}
	return collect(each[event](ctx, g.api, g.at("issues/%d/events", on.Number)), func(e event) (Remark, bool) {
		e.User, e.Body = e.Actor, e.Label.Name
		return e.as(Labeling), e.Event == "labeled"
	})
}

func (g gitHub) PullFrom(ctx context.Context, branch string) (Topic, error) {
	owner := strings.Split(g.repo, "/")[1]
	return pullFrom(each[hubTopic](ctx, g.api, g.at("pulls"), "state", "open", "head", fmt.Sprint(owner, ":", branch)), branch)
}
