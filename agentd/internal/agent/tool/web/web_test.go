package web

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

func serve(t *testing.T, handle http.HandlerFunc) string {
	s := httptest.NewServer(handle)
	t.Cleanup(s.Close)
	return s.URL
}

func use(t *testing.T, with tool.Tool, arguments string, othersAllowed bool, want string) {
	t.Helper()
	var result tool.Result
	plan, err := with.Plan(arguments)
	if err == nil {
		result, err = plan.Run(t.Context(), tool.Env{Allowed: func(permission.Need) bool { return othersAllowed }})
	}
	if got := fmt.Sprint(result.Text, err); !strings.Contains(got, want) || strings.Contains(got, "alert") {
		t.Errorf("%s: got %q, want %q", arguments, got, want)
	}
}

func fetch(url string) string { return fmt.Sprintf(`{"operation":"fetch","url":%q}`, url) }

func TestFetch(t *testing.T) {
	private := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the private server was reached") })
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/page", http.StatusFound)
		case "/inward":
			http.Redirect(w, r, private, http.StatusFound)
		case "/page":
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			_, _ = fmt.Fprint(w, "<script>alert()</script><h1>Caf\xe9</h1><a href=next>on</a>")
		default:
			http.NotFound(w, r)
		}
	})
	// Both are on loopback; one plays a public site.
	w := web{public: func(a netip.AddrPort) bool { return "http://"+a.String() == site }}
	use(t, w.tool(), fetch(site+"/moved"), false, "# Café\n\n[on]("+site+"/next)")
	use(t, w.tool(), fetch(site+"/missing"), false, "404")
	use(t, w.tool(), fetch(site+"/inward"), false, "permission of its own")
	use(t, w.tool(), fetch(site+"/inward"), true, "not public")
	use(t, w.tool(), fetch("ftp://example.test/"), true, "not an http")
	w.reach = func(string, int) error { return errors.New("not in the task's list") }
	use(t, w.tool(), fetch(site+"/page"), true, "task's list")

	for _, url := range []string{private, strings.Replace(private, "127.0.0.1", "localhost", 1)} {
		use(t, Tool(config.Search{}, nil), fetch(url), true, "not public")
	}
}

func TestSearch(t *testing.T) {
	t.Setenv("SEARCH_KEY", "k")
	url := config.URL(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if q := r.URL.Query(); r.URL.Path == "/search" && q.Get("format") == "json" {
			_, _ = fmt.Fprintf(w, `{"results":[{"title":%q,"url":"u","content":"text"}]}`, q.Get("q"))
		} else if r.URL.Path == "/res/v1/web/search" && r.Header.Get("X-Subscription-Token") == "k" {
			_, _ = fmt.Fprintf(w, `{"web":{"results":[{"title":%q,"url":"u","description":"text"}]}}`, q.Get("q"))
		}
	}))
	const query = `{"operation":"search","query":"a&b c"}`
	use(t, Tool(config.Search{API: "searxng", URL: url}, nil), query, false, "a&b c\nu\ntext")
	use(t, Tool(config.Search{API: "brave", URL: url, APIKeyEnv: "SEARCH_KEY"}, nil), query, false, "a&b c\nu\ntext")
	use(t, Tool(config.Search{}, nil), query, false, "not set up")
}
