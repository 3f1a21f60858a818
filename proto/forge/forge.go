// Package forge speaks to GitHub, GitLab and Gitea about one repository: what has happened in it, and what the crew has to say.
package forge

import (
	"context"
	"net/http"
	"time"

	"github.com/axcrew/axcrew/proto"
)

// Forge is one repository's API. It is safe for concurrent use. A refusal is an [*Error].
type Forge interface {
	// Describe returns the repository as the login sees it.
	Describe(ctx context.Context) (Repository, error)
	// Self returns the name that the login writes under.
	Self(ctx context.Context) (string, error)
	// MayWrite reports whether a person may push to the repository.
	MayWrite(ctx context.Context, who User) (bool, error)

	// Branches returns where each is.
	Branches(ctx context.Context) (map[string]proto.CommitID, error)
	Commit(ctx context.Context, id proto.CommitID) (Commit, error)
	// Changed lists the files that differ between two commits. It returns nil if the forge cannot name them all.
	Changed(ctx context.Context, from, to proto.CommitID) ([]string, error)

	// Pulls lists the pull requests that have changed since a time, or if that is zero, those that are open.
	Pulls(ctx context.Context, since time.Time) ([]Topic, error)
	// Issues lists the issues that have changed since a time.
	Issues(ctx context.Context, since time.Time) ([]Topic, error)
	// PullChanges is [Forge.Changed] for a pull request, at its Head.
	PullChanges(ctx context.Context, pull Topic) ([]string, error)
	// Comments lists those on a topic, with its reviews. It may leave out those from before a time.
	Comments(ctx context.Context, on Address, since time.Time) ([]Remark, error)
	// Labelings lists each time that a label was put on a topic, with the label as the text.
	Labelings(ctx context.Context, on Address) ([]Remark, error)

	// PullFrom returns the open pull request from one of the repository's own branches, or the zero value.
	PullFrom(ctx context.Context, branch string) (Topic, error)
	OpenPull(ctx context.Context, branch string, pull proto.PullRequest) (Topic, error)
	EditPull(ctx context.Context, number int, body string) error
	// Comment adds a comment, or changes the one with an ID other than zero.
	Comment(ctx context.Context, on Address, id int64, text string) error
	SetStatus(ctx context.Context, id proto.CommitID, status Status) error

	// Now returns the time on the forge's clock, as of its last answer.
	Now() time.Time
}

// Login is how to prove oneself to a forge.
type Login struct {
	// Secret is a token, USER:PASSWORD, or with App a private key in PEM.
	Secret string `json:"secret"`
	// App is the ID of a GitHub App.
	App string `json:"app,omitempty"`
}

// New returns a project's forge, which is reached through a transport.
func New(project proto.Project, login Login, transport http.RoundTripper) (Forge, error) {
	api, err := newAPI(project, login, transport)
	switch {
	case err != nil:
		return nil, err
	case project.Forge == proto.GitLab:
		return gitLab{api}, nil
	case project.Forge == proto.Gitea:
		return gitea{hub{api}}, nil
	}
	return newGitHub(api, login)
}

// Repository is what a forge says of one.
type Repository struct {
	DefaultBranch string
	// Lacks says what the login would need in order to answer people, if it cannot.
	Lacks string
}

// User is an account.
type User struct {
	ID   int64
	Name string
}

// Commit is what a push's event says of its head.
type Commit struct{ Message, Author, URL string }

// Address names an issue or a pull request.
type Address struct {
	Number int
	IsPull bool
}

// Topic is an issue or a pull request.
type Topic struct {
	Address
	Title, Body, URL string
	Author           User
	Open             bool
	// Confidential says that some who may read the repository may not read this.
	Confidential bool
	// The rest is a pull request's. FromFork says that Branch is another repository's, and Ref is where this one keeps Head.
	Head              proto.CommitID
	Branch, Base, Ref string
	FromFork          bool
}

// RemarkKind is a sort of [Remark].
type RemarkKind string

// The kinds. A Review is the text of one that does not approve.
const (
	Plain    RemarkKind = "comment"
	Review   RemarkKind = "review"
	OnCode   RemarkKind = "code"
	Labeling RemarkKind = "label"
	Approval RemarkKind = "approval"
)

// Remark is something that a person has said or done on a topic. Its kind and ID together are unique in the repository.
type Remark struct {
	Kind RemarkKind
	ID   int64
	// At is when others could first see it.
	At        time.Time
	Author    User
	Text, URL string
	// Path and Line place a remark on code. Line is zero unless it is one of the changed file's.
	Path string
	Line int
}

// Status is a mark on a commit.
type Status struct {
	// Name tells it from the commit's others.
	Name, Description, URL string
	State                  proto.RunStatus
	// Pull is the number of the pull request that the commit has come with, if any.
	Pull int
}
