package forgetest

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"

	"github.com/axcrew/axcrew/proto"
)

// Project implements [Site].
func (s *StandIn) Project() proto.Project {
	return proto.Project{Forge: s.kind, URL: s.url + "/team/app"}
}

// Token implements [Site].
func (s *StandIn) Token() string { return standInToken }

// Remote implements [Site].
func (s *StandIn) Remote() string {
	return strings.Replace(s.url, "//", "//"+Writer+":"+standInToken+"@", 1) + "/team/app.git"
}

// Fill implements [Site].
func (s *StandIn) Fill(dir string) { git(s.t, dir, "push", "--set-upstream", "origin", "main") }

// AddWebhook posts each one twice, as a forge may.
func (s *StandIn) AddWebhook(url, secret string) {
	const body = `{"action": "changed"}`
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	header := http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}
	if s.kind == proto.GitLab {
		header = http.Header{"X-Gitlab-Token": {secret}}
	}
	s.change(func() {
		s.hook = func() {
			for range 2 {
				req, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
				req.Header, req.Close = header, true
				if resp, err := http.DefaultClient.Do(req); err == nil {
					resp.Body.Close()
				}
			}
		}
	})
}

// OpenIssue implements [Site].
func (s *StandIn) OpenIssue(by, title, body string) (issue Topic) {
	s.change(func() { issue = s.open(&topic{Topic: Topic{Title: title, Body: body}, author: by}).Topic })
	return issue
}

// OpenPull implements [Site].
func (s *StandIn) OpenPull(by, dir, branch, title, body string) (pull Topic) {
	ref := "refs/heads/" + branch
	if by == Stranger {
		ref = "refs/forks/" + branch
	}
	git(s.t, dir, "push", "--force", s.Remote(), "HEAD:"+ref)
	t := &topic{Topic: Topic{Title: title, Body: body, Branch: branch, Base: "main"}, author: by, fromFork: by == Stranger, head: git(s.t, dir, "rev-parse", "HEAD")}
	s.change(func() {
		pull = s.open(t).Topic
		s.keepRef(t)
	})
	return pull
}

// keepRef points a pull request's own ref at its head.
func (s *StandIn) keepRef(t *topic) {
	kind := map[proto.ForgeKind]string{proto.GitHub: "pull", proto.GitLab: "merge-requests"}[s.kind]
	git(s.t, s.dir, "update-ref", fmt.Sprintf("refs/%s/%d/head", kind, t.Number), t.head)
}

// MoveFork is the stranger's push, from the repository in dir, to the branch of a pull request.
func (s *StandIn) MoveFork(pull Topic, dir string) {
	git(s.t, dir, "push", "--force", s.Remote(), "HEAD:refs/forks/"+pull.Branch)
	s.change(func() {
		t := s.find(pull.Number, true)
		t.head, t.updated = git(s.t, dir, "rev-parse", "HEAD"), now()
		s.keepRef(t)
	})
}

// OpenConfidentialIssue is for GitLab.
func (s *StandIn) OpenConfidentialIssue(title string) (issue Topic) {
	s.change(func() { issue = s.open(&topic{Topic: Topic{Title: title}, author: Writer, confidential: true}).Topic })
	return issue
}

// Comment implements [Site].
func (s *StandIn) Comment(by string, on Topic, text string) { s.Review(by, on, "", 0, text) }

// Review implements [Site].
func (s *StandIn) Review(by string, on Topic, path string, line int, text string) {
	s.change(func() {
		s.add(s.find(on.Number, on.Branch != ""), remark{author: by, text: text, path: path, line: line})
	})
}

// Label implements [Site].
func (s *StandIn) Label(by string, on Topic, label string) {
	s.change(func() { s.add(s.find(on.Number, on.Branch != ""), remark{author: by, text: label, isLabel: true}) })
}

// SetOpen implements [Site].
func (s *StandIn) SetOpen(pull Topic, open bool) {
	s.change(func() {
		t := s.find(pull.Number, true)
		t.closed, t.updated = !open, now()
	})
}

// Pulls implements [Site].
func (s *StandIn) Pulls() (pulls []Topic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.topics {
		if t.Branch != "" && !t.closed {
			pulls = append(pulls, t.Topic)
		}
	}
	return pulls
}

// Comments implements [Site].
func (s *StandIn) Comments(on Topic) (texts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.find(on.Number, on.Branch != "").remarks {
		if strings.HasPrefix(r.author, Crew) {
			texts = append(texts, r.text)
		}
	}
	return texts
}

// Status implements [Site].
func (s *StandIn) Status(commit string) Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.statuses[commit]
}
