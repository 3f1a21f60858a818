package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

func TestCommandsReachAPrivateHostOnlyByARule(t *testing.T) {
	t.Parallel()
	var visits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer site.Close()
	u := newUser(t, m.Script(m.Shell("git ls-remote "+site.URL), m.Say("done")))
	rule := fmt.Sprintf("{tool: network, match: %q, decision: allow}", site.Listener.Addr())
	for _, c := range []struct {
		settings string
		reached  bool
	}{
		{"permissions: {network: allow}", false},
		{"permissions: {network: deny, rules: [" + rule + "]}", false},
		{"permissions: {rules: [" + rule + "]}", true},
	} {
		u.configure(c.settings)
		if _, progress := u.ax(0, "run", "--allow", "shell", "go"); (visits.Load() > 0) != c.reached {
			t.Errorf("%s: %d visits\n%s%s", c.settings, visits.Load(), progress, u.lastRequest().Last())
		}
	}
}
