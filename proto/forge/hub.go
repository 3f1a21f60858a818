package forge

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// hub is the part of GitHub's API that Gitea has too.
type hub struct{ *api }

type hubUser struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

func (u hubUser) user() User { return User{u.ID, u.Login} }

type hubTopic struct {
	Number  int       `json:"number"`
	Title   string    `json:"title"`
	Body    string    `json:"body"`
	URL     string    `json:"html_url"`
	User    hubUser   `json:"user"`
	State   string    `json:"state"`
	Updated time.Time `json:"updated_at"`
	// Pull is set in a list of issues, on those that are pull requests.
	Pull *struct{} `json:"pull_request"`
	Head hubBranch `json:"head"`
	Base hubBranch `json:"base"`
}

type hubBranch struct {
	Ref  string         `json:"ref"`
	SHA  proto.CommitID `json:"sha"`
	Repo struct {
		ID int64 `json:"id"`
	} `json:"repo"`
}

func (t hubTopic) topic() Topic {
	topic := Topic{Address: Address{t.Number, t.Base.Ref != ""}, Title: t.Title, Body: t.Body, URL: t.URL, Author: t.User.user(), Open: t.State == "open"}
	if topic.IsPull {
		topic.Head, topic.Branch, topic.Base, topic.Ref = t.Head.SHA, t.Head.Ref, t.Base.Ref, fmt.Sprintf("refs/pull/%d/head", t.Number)
		topic.FromFork = t.Head.Repo.ID != t.Base.Repo.ID || t.Head.Ref == topic.Ref // Gitea takes one with no branch at all
	}
	return topic
}

// hubRemark is a comment, a review, or an event of a topic's.
type hubRemark struct {
	ID        int64     `json:"id"`
	Body      string    `json:"body"`
	URL       string    `json:"html_url"`
	User      hubUser   `json:"user"`
	Created   time.Time `json:"created_at"`
	Submitted time.Time `json:"submitted_at"`
	State     string    `json:"state"`
	Path      string    `json:"path"`
	Label     struct {
		Name string `json:"name"`
	} `json:"label"`
}

func (r hubRemark) as(kind RemarkKind) Remark {
	return Remark{Kind: kind, ID: r.ID, At: cmp.Or(r.Submitted, r.Created), Author: r.User.user(), Text: r.Body, URL: r.URL, Path: r.Path}
}

// isPublished reports whether a review is one that others can see.
func (r hubRemark) isPublished() bool { return r.State != "PENDING" && r.State != "REQUEST_REVIEW" }

func (r hubRemark) review() Remark {
	if r.State == "APPROVED" {
		return r.as(Approval)
	}
	return r.as(Review)
}

// inReview returns a remark on code, which nobody sees before its review is submitted.
func (r hubRemark) inReview(review hubRemark, line int) Remark {
	remark := r.as(OnCode)
	if remark.Line = line; remark.At.Before(review.Submitted) {
		remark.At = review.Submitted
	}
	return remark
}

type hubRepository struct {
	DefaultBranch string `json:"default_branch"`
	Permissions   struct {
		Admin bool `json:"admin"`
	} `json:"permissions"`
}

type hubFile struct {
	Name     string `json:"filename"`
	Previous string `json:"previous_filename"`
}

// namesOf never returns nil. A file that was renamed has two.
func namesOf(files []hubFile) []string {
	names := []string{}
	for _, file := range files {
		if names = append(names, file.Name); file.Previous != "" {
			names = append(names, file.Previous)
		}
	}
	return names
}

func (h hub) Self(ctx context.Context) (string, error) {
	self, err := get[hubUser](ctx, h.api, "user")
	return self.Login, err
}

func (h hub) MayWrite(ctx context.Context, who User) (bool, error) {
	if who.Name == "" {
		return false, nil
	}
	access, err := get[struct {
		Permission string `json:"permission"`
	}](ctx, h.api, h.at("collaborators/%s/permission", url.PathEscape(who.Name)))
	if Has(err, http.StatusNotFound) {
		return false, nil
	}
	return access.Permission == "write" || access.Permission == "admin" || access.Permission == "owner", err
}

type hubRef struct {
	Ref    string `json:"ref"`
	Object struct {
		SHA proto.CommitID `json:"sha"`
	} `json:"object"`
}

func (h hub) branches(ctx context.Context, path string) (map[string]proto.CommitID, error) {
	refs, err := get[[]hubRef](ctx, h.api, path)
	heads := map[string]proto.CommitID{}
	for _, ref := range refs {
		if name, isBranch := strings.CutPrefix(ref.Ref, "refs/heads/"); isBranch {
			heads[name] = ref.Object.SHA
		}
	}
	if Has(err, http.StatusConflict) { // the repository is empty
		err = nil
	}
	return heads, err
}

func (h hub) commit(ctx context.Context, path string) (Commit, error) {
	c, err := get[struct {
		URL    string  `json:"html_url"`
		Author hubUser `json:"author"`
		Commit struct {
			Message string `json:"message"`
			Author  struct {
				Name string `json:"name"`
			} `json:"author"`
		} `json:"commit"`
	}](ctx, h.api, path)
	return Commit{c.Commit.Message, cmp.Or(c.Author.Login, c.Commit.Author.Name), c.URL}, err
}

// pulls takes the query that lists those that have changed last first.
func (h hub) pulls(ctx context.Context, since time.Time, order ...string) (found []Topic, _ error) {
	query := append([]string{"state", "all"}, order...)
	if since.IsZero() {
		query = []string{"state", "open"}
	}
	for pull, err := range each[hubTopic](ctx, h.api, h.at("pulls"), query...) {
		if err != nil || pull.Updated.Before(since) {
			return found, err
		}
		found = append(found, pull.topic())
	}
	return found, nil
}

func (h hub) Issues(ctx context.Context, since time.Time) ([]Topic, error) {
	return collect(each[hubTopic](ctx, h.api, h.at("issues"), "state", "all", "since", stamp(since)),
		func(issue hubTopic) (Topic, bool) { return issue.topic(), issue.Pull == nil })
}

func (h hub) PullChanges(ctx context.Context, pull Topic) ([]string, error) {
	const mostListed = 3000
	files, err := collect(each[hubFile](ctx, h.api, h.at("pulls/%d/files", pull.Number)), func(f hubFile) (hubFile, bool) { return f, true })
	if err != nil || len(files) >= mostListed {
		return nil, err
	}
	return namesOf(files), nil
}

// commentsAndReviews also returns the published reviews by ID, whether or not they have any text.
func (h hub) commentsAndReviews(ctx context.Context, on Address, since time.Time) ([]Remark, map[int64]hubRemark, error) {
	remarks, err := collect(each[hubRemark](ctx, h.api, h.at("issues/%d/comments", on.Number), sinceQuery(since)...),
		func(r hubRemark) (Remark, bool) { return r.as(Plain), true })
	if err != nil || !on.IsPull {
		return remarks, nil, err
	}
	reviews := map[int64]hubRemark{}
	written, err := collect(each[hubRemark](ctx, h.api, h.at("pulls/%d/reviews", on.Number)), func(r hubRemark) (Remark, bool) {
		if r.isPublished() {
			reviews[r.ID] = r
		}
		return r.review(), r.isPublished() && r.Body != "" && r.State != "DISMISSED" // which may have been an approval
	})
	return append(remarks, written...), reviews, err
}

func sinceQuery(since time.Time) []string {
	if since.IsZero() {
		return nil
	}
	return []string{"since", stamp(since)}
}

func pullFrom(open iter.Seq2[hubTopic, error], branch string) (Topic, error) {
	for pull, err := range open {
		if topic := pull.topic(); err != nil || topic.Branch == branch && !topic.FromFork {
			return topic, err
		}
	}
	return Topic{}, nil
}

type hubProposal struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"`
	Base  string `json:"base"`
	Draft bool   `json:"draft,omitempty"`
}

func (h hub) OpenPull(ctx context.Context, branch string, pull proto.PullRequest) (Topic, error) {
	opened, err := decode[hubTopic](h.send(ctx, http.MethodPost, h.at("pulls"), hubProposal{pull.Title, pull.Body, branch, pull.Base, pull.Draft}))
	return opened.topic(), err
}

// body is a request that sets only a text.
type body struct {
	Body string `json:"body"`
}

func (h hub) EditPull(ctx context.Context, number int, text string) error {
	return h.write(ctx, http.MethodPatch, h.at("pulls/%d", number), body{text})
}

func (h hub) Comment(ctx context.Context, on Address, id int64, text string) error {
	if id == 0 {
		return h.write(ctx, http.MethodPost, h.at("issues/%d/comments", on.Number), body{text})
	}
	return h.write(ctx, http.MethodPatch, h.at("issues/comments/%d", id), body{text})
}

var hubStates = map[proto.RunStatus]string{
	proto.RunRunning: "pending", proto.RunCompleted: "success", proto.RunFailed: "failure", proto.RunCancelled: "error",
}

func (h hub) SetStatus(ctx context.Context, id proto.CommitID, status Status) error {
	return h.write(ctx, http.MethodPost, h.at("statuses/%s", id), struct {
		State       string `json:"state"`
		Context     string `json:"context"`
		Description string `json:"description"`
		URL         string `json:"target_url"`
	}{hubStates[status.State], status.Name, status.Description, status.URL})
}
