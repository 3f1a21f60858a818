//go:build linux && toolchains

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

func TestBrowserFillsInAFormAndReachesOnlyWhatIsAllowed(t *testing.T) {
	t.Parallel()
	var strays atomic.Int32
	forbidden := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer forbidden.Close()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "private words") }))
	defer other.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><h1>Thanks, %s</h1><a href=%q>Elsewhere</a>`, r.FormValue("name"), other.URL)
			return
		}
		fmt.Fprintf(w, `<!doctype html><meta charset=utf-8><img src=%q><script>fetch(%[1]q); new WebSocket(%[1]q)</script>
			<form method=post onsubmit="return confirm('Sure?')"><label>Name <input name=name value=old></label><button>Send</button></form>`, forbidden.URL)
	}))
	defer site.Close()

	ref := func(r m.Request, element string) string {
		return regexp.MustCompile(`\[(\d+)\] ` + element + `|()$`).FindStringSubmatch(strings.Join(r.Results(), "\n"))[1]
	}
	u := newUser(t, func(r m.Request) m.Reply {
		calls := []string{
			fmt.Sprintf(`"open","url":%q`, site.URL),
			`"type","text":"Zoë 世","ref":` + ref(r, "textbox"),
			`"click","ref":` + ref(r, "button"),
			`"screenshot"`,
			`"click","ref":` + ref(r, "link"),
			`"snapshot"`,
			fmt.Sprintf(`"open","new_tab":true,"url":%q`, site.URL),
			`"open","url":"file:///etc/passwd"`,
		}
		if r.Turn() == len(calls) {
			return m.Say("Done.")
		}
		return m.Call("browser", `{"operation":`+calls[r.Turn()]+"}")
	})
	host := func(s *httptest.Server) string { return s.Listener.Addr().String() }
	u.configure(fmt.Sprintf(`permissions:
  rules:
  - {tool: browser, match: %q, decision: allow}
  - {tool: network, match: %[1]q, decision: allow}
  - {tool: network, match: %q, decision: allow}`, host(site), host(other)))
	_, progress := u.ax(0, "run", "fill in the form")
	results := u.lastRequest().Results()
	for i, want := range []string{`textbox "Name" = "old"`, `= "Zoë 世"`, `heading "Thanks, Zoë 世"`, "A screenshot", "another site", "another site", "Tab 2", "not an http"} {
		u.wantIn(results[i], want)
	}
	u.wantIn(string(u.lastRequest().Body), "data:image/jpeg;base64,/9j/")
	u.wantIn(progress, "kept from connecting to "+host(forbidden))
	if strays.Load() > 0 || strings.Contains(string(u.lastRequest().Body), "private words") || strings.Contains(progress, "google") {
		t.Errorf("%d requests reached the forbidden server, with:\n%s%q", strays.Load(), progress, results)
	}
}

func TestBrowserLeavesAPageWhoseScriptNeverEnds(t *testing.T) {
	t.Parallel()
	read, stuck := make(chan struct{}), make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, `<!doctype html><script>fetch("/wait").then(() => { const x = new XMLHttpRequest; x.open("GET", "/stuck", false); x.send(); for (;;); })</script>`)
		case "/wait":
			select {
			case <-read:
			case <-r.Context().Done():
			}
		case "/stuck":
			close(stuck)
		default:
			fmt.Fprint(w, `<!doctype html><script>document.write("<h1>Moved" + " on</h1>")</script>`)
		}
	}))
	defer site.Close()
	u := newUser(t, func(r m.Request) m.Reply {
		switch r.Turn() {
		case 0:
			return m.Call("browser", fmt.Sprintf(`{"operation":"open","url":%q}`, site.URL))
		case 1:
			close(read)
			select {
			case <-stuck:
			case <-time.After(time.Minute):
				t.Error("the script never ran")
			}
			return m.Call("browser", fmt.Sprintf(`{"operation":"open","url":%q}`, site.URL+"/next"))
		}
		return m.Say("Done.")
	})
	u.configure(fmt.Sprintf("permissions: {rules: [{tool: browser, match: %q, decision: allow}, {tool: network, match: %[1]q, decision: allow}]}", site.Listener.Addr()))
	u.ax(0, "run", "look")
	u.wantIn(u.lastRequest().Results()[1], "Moved on")
}
