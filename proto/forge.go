package proto

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ForgeKind is the software that serves a repository's issues and pull requests.
type ForgeKind string

// The kinds. Forgejo counts as Gitea.
const (
	GitHub ForgeKind = "github"
	GitLab ForgeKind = "gitlab"
	Gitea  ForgeKind = "gitea"
)

// Project is a repository on a forge.
type Project struct {
	Forge ForgeKind `json:"forge"`
	// URL is its page, with no .git at the end.
	URL string `json:"url"`
}

// ParseProject reads a repository's https address. If kind is empty, the host's name has to say it.
// An error's text follows the address in a sentence.
func ParseProject(address string, kind ForgeKind) (Project, error) {
	u, err := ParseRemote(address)
	if err != nil || !strings.HasPrefix(u.Scheme, "http") || u.Host == "" || u.RawQuery+u.Fragment != "" {
		return Project{}, errors.New("must be an https URL, such as https://github.com/team/app")
	}
	path := strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git")
	if kind == "" {
		kind = forgeAt(strings.ToLower(u.Hostname()))
	}
	switch depth := strings.Count(path, "/"); {
	case kind == "":
		return Project{}, errors.New("does not say which forge it is on. Set forge to github, gitlab or gitea")
	case kind != GitHub && kind != GitLab && kind != Gitea:
		return Project{}, fmt.Errorf("is on the forge %.80q, which is not github, gitlab or gitea", kind)
	case depth == 0 || kind == GitHub && depth > 1 || strings.Contains(path, "/-/"):
		return Project{}, errors.New("must end in the repository's owner and name, as https://github.com/team/app does")
	}
	return Project{kind, (&url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: "/" + path}).String()}, nil
}

func forgeAt(host string) ForgeKind {
	switch first, _, _ := strings.Cut(host, "."); {
	case first == "github" || strings.HasSuffix(host, ".ghe.com"):
		return GitHub
	case first == "gitlab":
		return GitLab
	case first == "gitea" || first == "forgejo" || host == "codeberg.org":
		return Gitea
	}
	return ""
}

// IsAt reports whether a git address, for https or SSH, is the project's.
func (p Project) IsAt(address string) bool {
	place := func(address string) string {
		u, err := ParseRemote(address)
		if err != nil {
			return ""
		}
		return strings.ToLower(u.Hostname() + "/" + strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"))
	}
	return place(address) == place(p.URL)
}
