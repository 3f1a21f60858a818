//go:build linux

package e2e_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
)

// gitHost serves repositories over HTTP, with git's own program, and has an LFS server for them.
type gitHost struct {
	*httptest.Server
	t   *testing.T
	dir string
	// logins counts the requests that had one.
	logins atomic.Int32
}

// serveGit asks for the token, unless it is empty.
func serveGit(t *testing.T, token string) *gitHost {
	h := &gitHost{t: t, dir: t.TempDir()}
	git, _ := exec.LookPath("git")
	backend := &cgi.Handler{Path: git, Stderr: io.Discard, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + h.dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=x"}}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, hasLogin := r.BasicAuth()
		if hasLogin {
			h.logins.Add(1)
		}
		body, _ := io.ReadAll(r.Body)
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil // CGI takes no chunks
		switch content := h.content(path.Base(r.URL.Path)); {
		case token != "" && password != token:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/info/lfs/objects/batch"):
			h.batch(w, r, body)
		case !strings.HasPrefix(r.URL.Path, "/content/"):
			backend.ServeHTTP(w, r)
		case r.Method == http.MethodPut:
			_ = os.WriteFile(content, body, 0o644)
		default:
			http.ServeFile(w, r, content)
		}
	}))
	t.Cleanup(h.Close)
	return h
}

func (h *gitHost) content(oid string) string { return filepath.Join(h.dir, "content-"+oid) }

func (h *gitHost) batch(w http.ResponseWriter, r *http.Request, body []byte) {
	var message struct {
		Operation string           `json:"operation,omitempty"`
		Objects   []map[string]any `json:"objects"`
	}
	_ = json.Unmarshal(body, &message)
	for _, object := range message.Objects {
		oid := object["oid"].(string)
		switch _, missing := os.Stat(h.content(oid)); {
		case (missing != nil) == (message.Operation == "upload"):
			login := map[string]string{"Authorization": r.Header.Get("Authorization")}
			object["actions"] = map[string]any{message.Operation: map[string]any{"href": h.URL + "/content/" + oid, "header": login}}
		case missing != nil:
			object["error"] = map[string]any{"code": http.StatusNotFound, "message": "Object does not exist"}
		}
	}
	w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
	_ = json.NewEncoder(w).Encode(message)
}

// add serves a copy of a repository as NAME.git, and returns that.
func (h *gitHost) add(name string, repo crewtest.Repo) crewtest.Repo {
	dir := filepath.Join(h.dir, name+".git")
	repo.Git("clone", "--quiet", "--bare", ".", dir)
	repo.Dir = dir
	return repo
}
