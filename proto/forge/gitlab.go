package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/axcrew/axcrew/proto"
)

type gitLab struct{ *api }

type labUser struct {
	ID   int64  `json:"id"`
	Name string `json:"username"`
}

type labTopic struct {
	Number        int            `json:"iid"`
	Title         string         `json:"title"`
	Description   string         `json:"description"`
	URL           string         `json:"web_url"`
	Author        labUser        `json:"author"`
	State         string         `json:"state"`
	SHA           proto.CommitID `json:"sha"`
	SourceBranch  string         `json:"source_branch"`
	TargetBranch  string         `json:"target_branch"`
	SourceProject int64          `json:"source_project_id"`
	TargetProject int64          `json:"target_project_id"`
	Confidential  bool           `json:"confidential"`
	// Changes is not in lists. It is empty while GitLab works the diff out, and ends in + if that is cut short.
	Changes string `json:"changes_count"`
}

func labRef(pull int) string { return fmt.Sprintf("refs/merge-requests/%d/head", pull) }

func (t labTopic) topic() (Topic, bool) {
	topic := Topic{Address: Address{t.Number, t.TargetBranch != ""}, Title: t.Title, Body: t.Description, URL: t.URL, Author: User(t.Author), Open: t.State == "opened"}
	topic.Confidential = t.Confidential
	if topic.IsPull {
		topic.Head, topic.Branch, topic.Base, topic.Ref = t.SHA, t.SourceBranch, t.TargetBranch, labRef(t.Number)
		topic.FromFork = t.SourceProject != t.TargetProject
	}
	return topic, true
}

type labDiff struct {
	Old string `json:"old_path"`
	New string `json:"new_path"`
}

// pathsOf returns nil for as many files as GitLab may have cut a diff down to.
func pathsOf(diffs []labDiff) []string {
	const mostListed = 1000
	if len(diffs) >= mostListed {
		return nil
	}
	paths := []string{}
	for _, diff := range diffs {
		if paths = append(paths, diff.New); diff.Old != diff.New {
			paths = append(paths, diff.Old)
		}
	}
	return paths
}

// on returns a path below a topic. Issues and merge requests are numbered apart.
func (g gitLab) on(topic Address, rest string) string {
	if topic.IsPull {
		return g.at("merge_requests/%d/%s", topic.Number, rest)
	}
	return g.at("issues/%d/%s", topic.Number, rest)
}

func (g gitLab) Describe(ctx context.Context) (Repository, error) {
	project, err := get[struct {
		// DefaultBranch is left out for an account that may not read the code. It may be null in an empty repository.
		DefaultBranch json.RawMessage `json:"default_branch"`
	}](ctx, g.api, g.repo)
	var repo Repository
	if json.Unmarshal(project.DefaultBranch, &repo.DefaultBranch) != nil {
		repo.Lacks = "GitLab does not show the token's account the project's code, so make it a Developer"
	}
	return repo, err
}

func (g gitLab) Self(ctx context.Context) (string, error) {
	self, err := get[labUser](ctx, g.api, "user")
	return self.Name, err
}

func (g gitLab) MayWrite(ctx context.Context, who User) (bool, error) {
	const developer = 30
	member, err := get[struct {
		Level int `json:"access_level"`
	}](ctx, g.api, g.at("members/all/%d", who.ID))
	if Has(err, http.StatusNotFound) {
		return false, nil
	}
	return member.Level >= developer, err
}

func (g gitLab) Branches(ctx context.Context) (map[string]proto.CommitID, error) {
	type branch struct {
		Name   string `json:"name"`
		Commit struct {
			ID proto.CommitID `json:"id"`
		} `json:"commit"`
	}
	heads := map[string]proto.CommitID{}
	for b, err := range each[branch](ctx, g.api, g.at("repository/branches")) {
		if err != nil {
			return nil, err
		}
		heads[b.Name] = b.Commit.ID
	}
	return heads, nil
}

func (g gitLab) Commit(ctx context.Context, id proto.CommitID) (Commit, error) {
	c, err := get[struct {
		Message string `json:"message"`
		Author  string `json:"author_name"`
		URL     string `json:"web_url"`
	}](ctx, g.api, g.at("repository/commits/%s?stats=false", id))
	return Commit(c), err
}

func (g gitLab) Changed(ctx context.Context, from, to proto.CommitID) ([]string, error) {
	comparison, err := get[struct {
		Diffs []labDiff `json:"diffs"`
		Cut   bool      `json:"compare_timeout"`
	}](ctx, g.api, g.at("repository/compare?from=%s&to=%s&straight=true", from, to))
	if err != nil || comparison.Cut {
		return nil, err
	}
	return pathsOf(comparison.Diffs), nil
}

func (g gitLab) Pulls(ctx context.Context, since time.Time) ([]Topic, error) {
	query := []string{"state", "all", "updated_after", stamp(since)}
	if since.IsZero() {
		query = []string{"state", "opened"}
	}
	return collect(each[labTopic](ctx, g.api, g.at("merge_requests"), query...), labTopic.topic)
}

func (g gitLab) Issues(ctx context.Context, since time.Time) ([]Topic, error) {
	issues, err := collect(each[labTopic](ctx, g.api, g.at("issues"), "updated_after", stamp(since)), labTopic.topic)
	if Has(err, http.StatusForbidden) { // the project has them turned off
		_, err = g.Describe(ctx)
	}
	return issues, err
}

func (g gitLab) PullChanges(ctx context.Context, pull Topic) ([]string, error) {
	now, err := get[labTopic](ctx, g.api, g.at("merge_requests/%d", pull.Number))
	if now.SHA != pull.Head || now.Changes == "" || strings.HasSuffix(now.Changes, "+") {
		return nil, err
	}
	diffs, err := collect(each[labDiff](ctx, g.api, g.on(pull.Address, "diffs")), func(d labDiff) (labDiff, bool) { return d, true })
	if len(diffs) == 0 {
		return nil, err
	}
	return pathsOf(diffs), nil
}

func (g gitLab) Comments(ctx context.Context, on Address, since time.Time) (remarks []Remark, _ error) {
	type note struct {
		ID      int64     `json:"id"`
		Body    string    `json:"body"`
		Author  labUser   `json:"author"`
		Created time.Time `json:"created_at"`
		System  bool      `json:"system"`
		// Internal is for members' eyes only, so it must not get an answer in the open.
		// Older releases call that confidential.
		Internal     bool `json:"internal"`
		Confidential bool `json:"confidential"`
		Position     struct {
			Path string `json:"new_path"`
			Line int    `json:"new_line"`
		} `json:"position"`
	}
	for n, err := range each[note](ctx, g.api, g.on(on, "notes"), "order_by", "created_at", "sort", "desc") {
		if err != nil || n.Created.Before(since) {
			return remarks, err
		}
		remark := Remark{Kind: Plain, ID: n.ID, At: n.Created, Author: User(n.Author), Text: n.Body, Path: n.Position.Path, Line: n.Position.Line}
		if remark.Path != "" {
			remark.Kind = OnCode
		}
		if !n.System && !n.Internal && !n.Confidential {
			remarks = append(remarks, remark)
		}
	}
	return remarks, nil
}

func (g gitLab) Labelings(ctx context.Context, on Address) ([]Remark, error) {
	type event struct {
		ID      int64     `json:"id"`
		User    labUser   `json:"user"`
		Created time.Time `json:"created_at"`
		Action  string    `json:"action"`
		Label   struct {
			Name string `json:"name"`
		} `json:"label"`
	}
	return collect(each[event](ctx, g.api, g.on(on, "resource_label_events")), func(e event) (Remark, bool) {
		return Remark{Kind: Labeling, ID: e.ID, At: e.Created, Author: User(e.User), Text: e.Label.Name}, e.Action == "add"
	})
}

func (g gitLab) PullFrom(ctx context.Context, branch string) (Topic, error) {
	for pull, err := range each[labTopic](ctx, g.api, g.at("merge_requests"), "state", "opened", "source_branch", branch) {
		if topic, _ := pull.topic(); err != nil || !topic.FromFork {
			return topic, err
		}
	}
	return Topic{}, nil
}

func (g gitLab) OpenPull(ctx context.Context, branch string, pull proto.PullRequest) (Topic, error) {
	if pull.Draft {
		pull.Title = "Draft: " + pull.Title
	}
	opened, err := decode[labTopic](g.send(ctx, http.MethodPost, g.at("merge_requests"), struct {
		Title       string `json:"title"`
		Description string `json:"description"`
		Source      string `json:"source_branch"`
		Target      string `json:"target_branch"`
	}{pull.Title, pull.Body, branch, pull.Base}))
	topic, _ := opened.topic()
	return topic, err
}

func (g gitLab) EditPull(ctx context.Context, number int, text string) error {
	return g.write(ctx, http.MethodPut, g.at("merge_requests/%d", number), struct {
		Description string `json:"description"`
	}{text})
}

func (g gitLab) Comment(ctx context.Context, on Address, id int64, text string) error {
	if id == 0 {
		return g.write(ctx, http.MethodPost, g.on(on, "notes"), body{text})
	}
	return g.write(ctx, http.MethodPut, g.on(on, fmt.Sprint("notes/", id)), body{text})
}

var labStates = map[proto.RunStatus]string{
	proto.RunRunning: "running", proto.RunCompleted: "success", proto.RunFailed: "failed", proto.RunCancelled: "canceled",
}

type labStatus struct {
	State       string `json:"state"`
	Name        string `json:"name"`
	Description string `json:"description"`
	URL         string `json:"target_url"`
	Ref         string `json:"ref,omitempty"`
}

func (g gitLab) SetStatus(ctx context.Context, id proto.CommitID, status Status) error {
	path, mark := g.at("statuses/%s", id), labStatus{State: labStates[status.State], Name: status.Name, Description: status.Description, URL: status.URL}
	err := g.write(ctx, http.MethodPost, path, mark)
	if Has(err, http.StatusNotFound) && status.Pull != 0 { // GitLab looks for a branch with the commit, and a fork's is on none
		mark.Ref = labRef(status.Pull)
		err = g.write(ctx, http.MethodPost, path, mark)
	}
	switch {
	case Has(err, http.StatusBadRequest) && strings.Contains(err.Error(), "Cannot transition status"): // it has that state already
		return nil
	case Has(err, http.StatusConflict):
		return errors.New("the forge is busy with another status of that commit")
	}
	return err
}
