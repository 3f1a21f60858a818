//go:build linux

package forgetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

const password = "a-long-password"

const giteaSettings = `
RUN_USER = %s
WORK_PATH = %s
[server]
HTTP_ADDR = %s
HTTP_PORT = %s
ROOT_URL = http://%[3]s:%[4]s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

// Gitea is a running one.
type Gitea struct {
	url   string
	repos atomic.Int32
}

// StartGitea runs a program until the test ends. Gitea refuses to run as root, so root runs it as nobody.
func StartGitea(t *testing.T, program string) *Gitea {
	t.Helper()
	dir, err := os.MkdirTemp("", "gitea-") //nolint:usetesting // Only its owner can enter the folder around a test's.
	crewtest.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	address, user, attributes := crewtest.FreeAddress(), os.Getenv("USER"), &syscall.SysProcAttr{Setpgid: true}
	if os.Getuid() == 0 {
		const nobody = 65534
		user, attributes.Credential = "nobody", &syscall.Credential{Uid: nobody, Gid: nobody}
		crewtest.Must(t, exec.Command("cp", program, dir).Run()) // nobody may be unable to reach it
		program = filepath.Join(dir, "gitea")
	}
	host, port, _ := strings.Cut(address, ":")
	settings := filepath.Join(dir, "app.ini")
	crewtest.Must(t, os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, user, dir, host, port), 0o600))
	if owner := attributes.Credential; owner != nil {
		crewtest.Must(t, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
		crewtest.Must(t, os.Chown(settings, int(owner.Uid), int(owner.Gid)))
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"--config", settings}, args...)...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = dir, attributes, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USER=" + user}
		return cmd
	}
	for _, args := range [][]string{{"migrate"}, {"admin", "user", "create", "--admin", "--username", "team", "--password", password, "--email", "team@example.com"}} {
		if out, err := command(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s\nInstall it with: task install:gitea", args[0], err, out)
		}
	}
	server := command("web")
	crewtest.Must(t, server.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait()
	})
	g := &Gitea{url: "http://" + address}
	crewtest.Eventually(t, func() bool {
		resp, err := http.Get(g.url + "/api/healthz")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	for _, name := range []string{Crew, Writer, Stranger} {
		(&giteaSite{Gitea: g, t: t}).call("team", "POST /admin/users", object{"username": name, "password": password, "email": name + "@example.com", "must_change_password": false}, nil)
	}
	return g
}

type object = map[string]any

type giteaSite struct {
	*Gitea
	t           *testing.T
	name, token string
}

// Site makes a new repository.
func (g *Gitea) Site(t *testing.T) Site {
	s := &giteaSite{Gitea: g, t: t, name: fmt.Sprint("app", g.repos.Add(1))}
	s.call("team", "POST /user/repos", object{"name": s.name, "default_branch": "main"}, nil)
	s.call("team", "PUT collaborators/"+Crew, object{"permission": "admin"}, nil)
	s.call("team", "PUT collaborators/"+Writer, object{"permission": "write"}, nil)
	var token struct{ SHA1 string }
	s.call(Crew, "POST /users/crew/tokens", object{"name": s.name, "scopes": []string{"write:repository", "write:issue", "read:user"}}, &token)
	s.token = token.SHA1
	return s
}

// call takes a path that is the API's if it starts with a slash, and otherwise the repository's.
func (s *giteaSite) call(by, request string, in, out any) {
	s.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	if path[0] != '/' {
		path = "/repos/team/" + s.name + "/" + path
	}
	body, _ := json.Marshal(in)
	req, err := http.NewRequest(method, s.url+"/api/v1"+path, bytes.NewReader(body))
	crewtest.Must(s.t, err)
	req.Header.Set("Content-Type", "application/json")
	req.SetBasicAuth(by, password)
	resp, err := http.DefaultClient.Do(req)
	crewtest.Must(s.t, err)
	defer resp.Body.Close()
	if body, _ = io.ReadAll(resp.Body); resp.StatusCode >= http.StatusMultipleChoices {
		s.t.Fatalf("%s: %d %s", request, resp.StatusCode, body)
	}
	if out != nil {
		crewtest.Must(s.t, json.Unmarshal(body, out))
	}
}

func (s *giteaSite) Project() proto.Project {
	return proto.Project{Forge: proto.Gitea, URL: s.url + "/team/" + s.name}
}
func (s *giteaSite) Token() string  { return s.token }
func (s *giteaSite) Remote() string { return s.remote(Writer, "team") }

func (s *giteaSite) remote(by, owner string) string {
	return strings.Replace(s.url, "//", "//"+by+":"+password+"@", 1) + "/" + owner + "/" + s.name + ".git"
}

func (s *giteaSite) Fill(dir string) {
	git(s.t, dir, "push", "--set-upstream", "origin", "main")
	crewtest.Eventually(s.t, func() bool {
		var repo struct{ Empty bool }
		s.call(Writer, "GET /repos/team/"+s.name, nil, &repo)
		return !repo.Empty
	})
}

func (s *giteaSite) AddWebhook(url, secret string) {
	s.call("team", "POST hooks", object{
		"type": "gitea", "active": true, "config": object{"url": url, "secret": secret, "content_type": "json"},
		"events": []string{"push", "issues", "issue_comment", "pull_request"},
	}, nil)
}

func (s *giteaSite) OpenIssue(by, title, body string) (issue Topic) {
	s.call(by, "POST issues", object{"title": title, "body": body}, &issue)
	return issue
}

func (s *giteaSite) OpenPull(by, dir, branch, title, body string) Topic {
	owner, head := "team", branch
	if by == Stranger {
		owner, head = by, by+":"+branch
		s.call(by, "POST forks", object{}, nil)
	}
	git(s.t, dir, "push", "--force", s.remote(by, owner), "HEAD:refs/heads/"+branch)
	var pull struct{ Number int }
	s.call(by, "POST pulls", object{"title": title, "body": body, "head": head, "base": "main"}, &pull)
	return Topic{Number: pull.Number, Branch: branch}
}

func (s *giteaSite) Comment(by string, on Topic, text string) {
	s.call(by, fmt.Sprintf("POST issues/%d/comments", on.Number), object{"body": text}, nil)
}

func (s *giteaSite) Review(by string, on Topic, path string, line int, text string) {
	s.call(by, fmt.Sprintf("POST pulls/%d/reviews", on.Number), object{"event": "COMMENT", "comments": []object{{"path": path, "new_position": line, "body": text}}}, nil)
}

func (s *giteaSite) Label(by string, on Topic, label string) {
	s.call("team", "POST labels", object{"name": label, "color": "#00aabb"}, nil)
	s.call(by, fmt.Sprintf("POST issues/%d/labels", on.Number), object{"labels": []string{label}}, nil)
}

func (s *giteaSite) SetOpen(pull Topic, open bool) {
	s.call(Writer, fmt.Sprint("PATCH pulls/", pull.Number), object{"state": map[bool]string{true: "open", false: "closed"}[open]}, nil)
}

func (s *giteaSite) Pulls() (pulls []Topic) {
	var listed []struct {
		Number      int
		Title, Body string
		Head, Base  struct{ Ref string }
	}
	s.call(Writer, "GET pulls?state=open", nil, &listed)
	for _, p := range slices.Backward(listed) {
		pulls = append(pulls, Topic{p.Number, p.Title, p.Body, p.Head.Ref, p.Base.Ref})
	}
	return pulls
}

func (s *giteaSite) Comments(on Topic) (texts []string) {
	var listed []struct {
		Body string
		User struct{ Login string }
	}
	s.call(Writer, fmt.Sprintf("GET issues/%d/comments", on.Number), nil, &listed)
	for _, c := range listed {
		if c.User.Login == Crew {
			texts = append(texts, c.Body)
		}
	}
	return texts
}

func (s *giteaSite) Status(commit string) (latest Status) {
	var listed []struct {
		Status, Context string
		URL             string `json:"target_url"`
	}
	if s.call(Writer, "GET statuses/"+commit+"?sort=leastindex", nil, &listed); len(listed) > 0 {
		latest = Status{listed[0].Status, listed[0].Context, listed[0].URL}
	}
	return latest
}
