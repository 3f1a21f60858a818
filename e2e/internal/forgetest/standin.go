package forgetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

const (
	standInToken = "the-token-of-the-crew"
	// pageSize is small, so that most lists have several pages.
	pageSize = 2
)

var accounts = []string{"", Crew, Writer, Stranger}

// StandIn plays GitHub or GitLab. Git is real, and the rest is kept in memory.
type StandIn struct {
	// Down has it refuse everything, git included.
	Down atomic.Bool

	t        *testing.T
	kind     proto.ForgeKind
	url, dir string
	api      *http.ServeMux

	mu       sync.Mutex
	topics   []*topic
	lastID   int
	statuses map[string]Status
	hook     func()
	refuse   func(http.ResponseWriter, *http.Request) bool
	// accepted has the tokens that work.
	accepted []string
}

type topic struct {
	Topic
	author, head string
	fromFork     bool
	confidential bool
	closed       bool
	updated      time.Time
	remarks      []*remark
}

// state takes the forge's word for open.
func (t *topic) state(open string) string {
	if t.closed {
		return "closed"
	}
	return open
}

// remark is a comment, one on code if it has a path, or a label.
type remark struct {
	id, line           int
	author, text, path string
	isLabel            bool
	at                 time.Time
}

// Start serves a stand-in until the test ends.
func Start(t *testing.T, kind proto.ForgeKind) *StandIn {
	s := &StandIn{t: t, kind: kind, dir: filepath.Join(t.TempDir(), "team/app"), api: http.NewServeMux(), statuses: map[string]Status{}, hook: func() {}, accepted: []string{standInToken}}
	git(t, ".", "init", "--bare", "--initial-branch=main", s.dir)
	git(t, s.dir, "config", "http.receivePack", "true")
	git(t, s.dir, "config", "uploadPack.allowAnySHA1InWant", "true")
	if kind == proto.GitHub {
		s.routeGitHub()
	} else {
		s.routeGitLab()
	}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("git %s: %v\n%s", args[0], err, out)
	}
	return strings.TrimSpace(string(out))
}

// Refuse has a function see each request to the API first. It reports whether it has answered. It is never called twice at once.
func (s *StandIn) Refuse(refuse func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = refuse
}

func (s *StandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.Down.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if !strings.HasPrefix(r.URL.Path, "/api/") {
		s.serveGit(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	isForApp := strings.HasSuffix(r.URL.Path, "/installation") || strings.HasPrefix(r.URL.Path, "/api/v3/app")
	switch {
	case s.refuse != nil && s.refuse(w, r):
	case !isForApp && !slices.Contains(s.accepted, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")):
		http.Error(w, `{"message": "Bad credentials"}`, http.StatusUnauthorized)
	default:
		s.api.ServeHTTP(w, r)
	}
}

func (s *StandIn) serveGit(w http.ResponseWriter, r *http.Request) {
	if _, secret, _ := r.BasicAuth(); strings.Contains(r.RequestURI, "git-receive-pack") && secret != standInToken {
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	program, _ := exec.LookPath("git")
	r.URL.Path = strings.Replace(r.URL.Path, "app.git/", "app/", 1)
	root := filepath.Dir(filepath.Dir(s.dir))
	(&cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}).ServeHTTP(w, r)
	if !strings.HasSuffix(r.URL.Path, "git-receive-pack") {
		return
	}
	s.change(func() {
		heads := s.branches()
		for _, t := range s.topics {
			if t.Branch != "" && !t.fromFork && t.head != heads[t.Branch] {
				t.head, t.updated = heads[t.Branch], now()
			}
		}
	})
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// change is something that a person does.
func (s *StandIn) change(do func()) {
	s.mu.Lock()
	do()
	hook := s.hook
	s.mu.Unlock()
	hook()
}

func (s *StandIn) branches() map[string]string {
	heads := map[string]string{}
	for line := range strings.Lines(git(s.t, s.dir, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		heads[name] = id
	}
	return heads
}

func (s *StandIn) changed(between string) []string {
	return strings.Fields(git(s.t, s.dir, "diff", "--name-only", between))
}

// open numbers issues and pull requests together for GitHub, and apart for GitLab.
func (s *StandIn) open(t *topic) *topic {
	t.Number, t.updated = 1, now()
	for _, other := range s.topics {
		if s.kind == proto.GitHub || (other.Branch == "") == (t.Branch == "") {
			t.Number++
		}
	}
	if t.Branch != "" && !t.fromFork {
		t.head = s.branches()[t.Branch]
	}
	s.topics = append(s.topics, t)
	return t
}

func (s *StandIn) hasOpenPull(branch string) bool {
	return slices.ContainsFunc(s.topics, func(t *topic) bool { return t.Branch == branch && !t.fromFork && !t.closed })
}

func (s *StandIn) find(number int, isPull bool) *topic {
	return s.topics[slices.IndexFunc(s.topics, func(t *topic) bool {
		return t.Number == number && (s.kind == proto.GitHub || isPull == (t.Branch != ""))
	})]
}

func (s *StandIn) add(t *topic, r remark) *remark {
	s.lastID++
	r.id, r.at, t.remarks = s.lastID, now(), append(t.remarks, &r)
	if s.kind != proto.GitLab || r.at.Sub(t.updated) > time.Minute { // GitLab throttles this
		t.updated = r.at
	}
	return &r
}

func (s *StandIn) edit(id int, text string) {
	for _, t := range s.topics {
		if i := slices.IndexFunc(t.remarks, func(r *remark) bool { return r.id == id }); i >= 0 {
			t.remarks[i].text, t.updated = text, now()
		}
	}
}

// changedSince lists the topics that have changed last first. Of the states that a request asks for, it knows open ones and all.
func (s *StandIn) changedSince(stamp, state string) []*topic {
	since, _ := time.Parse(time.RFC3339, stamp)
	topics := slices.DeleteFunc(slices.Clone(s.topics), func(t *topic) bool { return t.updated.Before(since) || t.closed && strings.HasPrefix(state, "open") })
	slices.SortFunc(topics, func(a, b *topic) int { return cmp.Or(b.updated.Compare(a.updated), b.Number-a.Number) })
	return topics
}

// request is one to the API, with its JSON body.
type request struct {
	*http.Request
	body map[string]any
}

func (r request) number(name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}
func (r request) text(name string) string {
	text, _ := r.body[name].(string)
	return text
}

// paged is a list that is served a page at a time, and refusal a status with a message.
type (
	paged   []map[string]any
	refusal struct {
		status  int
		Message string `json:"message"`
	}
)

func (s *StandIn) route(pattern string, answer func(request) any) {
	s.api.HandleFunc(pattern, func(w http.ResponseWriter, raw *http.Request) {
		r := request{Request: raw}
		_ = json.NewDecoder(raw.Body).Decode(&r.body) // most have none
		value := answer(r)
		switch v := value.(type) {
		case refusal:
			w.WriteHeader(v.status)
		case paged:
			page, _ := strconv.Atoi(r.FormValue("page"))
			from := min(max(page-1, 0)*pageSize, len(v))
			if value = append(paged{}, v[from:min(from+pageSize, len(v))]...); from+pageSize < len(v) {
				w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, s.url, r.URL.Path, page+1))
			}
		}
		_ = json.NewEncoder(w).Encode(value)
	})
}
