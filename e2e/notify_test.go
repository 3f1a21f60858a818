//go:build linux

package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// inbox stands in for a notifier's service.
type inbox struct {
	url   string
	down  atomic.Bool
	taken chan letter
}

type letter struct {
	http.Header
	body string
}

func newInbox(t *testing.T) *inbox {
	in := &inbox{taken: make(chan letter, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if in.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		in.taken <- letter{r.Header, string(body)}
	}))
	t.Cleanup(server.Close)
	in.url = server.URL + "/private-path"
	return in
}

func (in *inbox) next(t *testing.T) letter {
	t.Helper()
	select {
	case l := <-in.taken:
		return l
	case <-time.After(crewtest.Timeout):
		t.Fatal("no notification came")
		return letter{}
	}
}

func TestWebhooksAreSignedAndOutlastAnOutageAndACrash(t *testing.T) {
	t.Parallel()
	crew, hook := crewtest.Start(t), newInbox(t)
	crew.Submit("- {name: before}").Expect(proto.RunCompleted)
	secret := crew.Axcrew("notify", "add", "hook", hook.url, "--format", "webhook")
	verifier, err := standardwebhooks.NewWebhook(secret)
	crewtest.Must(t, err)
	expect := func(kind string, run *crewtest.Run) {
		t.Helper()
		l := hook.next(t)
		crewtest.Must(t, verifier.Verify([]byte(l.body), l.Header))
		crewtest.Equal(t, l.Get("Webhook-Id"), run.Await(kind, "").ID())
		crewtest.Contains(t, l.body, `"type":"`+kind, run.String())
	}
	expect("run.completed", crew.Submit("- {name: first}"))

	hook.down.Store(true)
	run := crew.Submit("- {name: gate, approval: ok}")
	crew.Axcrew("deny", string(run.AwaitApproval(1).RequestID))
	crewtest.Eventually(t, func() bool { return strings.Contains(crew.Axcrew("get", "notifiers"), "503") })
	crew.Gateway.Kill()
	crew.Restart()
	_, metrics := crew.HTTP(crew.Credentials.Token, "GET /metrics", "")
	crewtest.Contains(t, metrics, "axcrew_notifiers_failing 1")
	hook.down.Store(false)
	expect("permission.requested", run)
	expect("run.failed", run)

	for _, path := range []string{"/api/notifiers", "/api/events?after=0"} {
		_, shown := crew.HTTP(crew.Credentials.Token, "GET "+path, "")
		crewtest.Contains(t, shown, `"hook"`)
		crewtest.Equal(t, strings.Contains(shown, "private-path") || strings.Contains(shown, "whsec_"), false)
	}
	crew.Axcrew("notify", "remove", "hook")
	crewtest.Equal(t, crew.Axcrew("get", "notifiers", "-o", "json"), "[]")
	crew.Start("axcrew", "notify", "add", "hook", "127.0.0.1/hook", "--format", "slack").Expect(2, "https://")
}

func TestUsersTextStaysTextInNotifications(t *testing.T) {
	t.Parallel()
	crew, slack, ntfy := crewtest.Start(t), newInbox(t), newInbox(t)
	crew.Axcrew("notify", "add", "team", slack.url, "--format", "slack", "--on", "permission.requested")
	crew.Env = append(crew.Env, "AXCREW_NOTIFY_SECRET=tk_1")
	crew.Axcrew("notify", "add", "phone", ntfy.url, "--format", "ntfy", "--on", "permission.requested")
	crew.Submit("- {name: unannounced}").Expect(proto.RunCompleted)
	asked := crew.Submit(`- {name: gate, approval: "<!channel> & *x*\nClick: elsewhere"}`).AwaitApproval(1)
	link := crew.Credentials.URL + "/#/?approval=" + string(asked.RequestID)

	type text struct{ Type, Text string }
	blocks := crewtest.Decode[struct{ Blocks []struct{ Text text } }](t, slack.next(t).body).Blocks
	crewtest.Equal(t, blocks[0].Text, text{"mrkdwn", "*<" + link + "|Approval needed>*"})
	crewtest.Equal(t, blocks[1].Text, text{"plain_text", "test / gate: &lt;!channel&gt; &amp; *x* Click: elsewhere"})
	l := ntfy.next(t)
	crewtest.Equal(t, [3]string{l.body, l.Get("Click"), l.Get("Authorization")}, [3]string{"test / gate: <!channel> & *x* Click: elsewhere", link, "Bearer tk_1"})
}
