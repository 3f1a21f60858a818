// Package forgetest gives a test a forge with one repository: a real Gitea, or a stand-in for GitHub or GitLab.
package forgetest

import (
	"github.com/axcrew/axcrew/proto"
)

// The accounts of a site. The crew's is an admin of the repository, the writer may push to it, and the stranger may only read it.
const (
	Crew     = "crew"
	Writer   = "writer"
	Stranger = "stranger"
)

// Site is a forge as its people use it. The repository is public, and empty at first.
type Site interface {
	Project() proto.Project
	// Token is the crew's account's.
	Token() string
	// Remote is where the writer pushes to.
	Remote() string
	// Fill pushes the first commit from the repository in dir.
	Fill(dir string)
	AddWebhook(url, secret string)

	OpenIssue(by, title, body string) Topic
	// OpenPull proposes a branch of the repository in dir. The stranger's goes to a fork.
	OpenPull(by, dir, branch, title, body string) Topic
	Comment(by string, on Topic, text string)
	Review(by string, on Topic, path string, line int, text string)
	Label(by string, on Topic, label string)
	// SetOpen closes a pull request, or reopens it.
	SetOpen(pull Topic, open bool)

	// Pulls lists those that are open, oldest first.
	Pulls() []Topic
	// Comments lists the crew's on a topic, oldest first.
	Comments(on Topic) []string
	// Status returns the latest on a commit. Its state is named as GitHub does.
	Status(commit string) Status
}

// Topic is an issue, or with a branch, a pull request.
type Topic struct {
	Number                    int
	Title, Body, Branch, Base string
}

// Status is a mark on a commit.
type Status struct{ State, Name, URL string }
