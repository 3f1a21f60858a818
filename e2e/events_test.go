//go:build linux

package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func next(t *testing.T, socket *websocket.Conn) events.Event {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), crewtest.Timeout)
	defer cancel()
	kind, data, err := socket.Read(ctx)
	crewtest.Must(t, err)
	crewtest.Equal(t, kind, websocket.MessageText)
	return crewtest.Decode[events.Event](t, string(data))
}

// joins is n tasks that need no device, and so make one event each.
func joins(n int) string {
	var tasks strings.Builder
	for i := range n {
		fmt.Fprintf(&tasks, "- name: a-task-with-a-name-long-enough-to-fill-the-sockets-buffers-%d\n", i)
	}
	return tasks.String()
}

func TestStalledSubscriberSlowsNobodyAndMissesNothing(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	stalled, fast := crew.Dial(crew.Credentials.Token, ""), crew.Dial(crew.Credentials.Token, "")
	const runs, each = 10, 5000 + 2
	for i := range uint64(runs) {
		crew.Submit(joins(each - 2))
		for seq := range uint64(each) {
			crewtest.Equal(t, next(t, fast).Seq, i*each+seq+1)
		}
	}
	for seq := range uint64(runs * each) {
		crewtest.Equal(t, next(t, stalled).Seq, seq+1)
	}
}

func TestSubscriptionsSelectByCursorRunAndKind(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	token := crew.Credentials.Token
	first, second := crew.Submit(joins(1)), crew.Submit(joins(1))
	live, ends := crew.Dial(token, ""), crew.Dial(token, "after=1&kind=run.*")
	third := crew.Submit(joins(1))

	crewtest.Equal(t, next(t, live).Run, third.ID)
	crewtest.Equal(t, next(t, crew.Dial(token, "run="+second.String())).Seq, 4)
	crewtest.Equal(t, next(t, crew.Dial(token, "after=1&except=task.*,run.completed")).Seq, 4)
	for _, seq := range []uint64{3, 4, 6, 7, 9} {
		crewtest.Equal(t, next(t, ends).Seq, seq)
	}
	for query, want := range map[string]int{
		"after=99": http.StatusGone, "after=x": http.StatusBadRequest, "run=*": http.StatusNotFound, "rnu=" + first.String(): http.StatusBadRequest,
	} {
		status, _ := crew.HTTP(token, "GET /api/ws?"+query, "")
		crewtest.Equal(t, status, want)
	}
}

func TestOutputIsTheSameInEveryForm(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	run := crew.Submit(`- {name: print, run: 'printf "\377\n\n"; yes "7 {\"a\": \"<é>\"}" | head -n 200000 || true'}`)
	run.Expect(proto.RunCompleted)
	want, token, query := "\xff\n\n"+strings.Repeat(`7 {"a": "<é>"}`+"\n", 200000), crew.Credentials.Token, "kind=task.output&run="+run.String()

	var listed, subscribed strings.Builder
	_, page := crew.HTTP(token, "GET /api/events?limit=10000&"+query, "")
	socket := crew.Dial(token, query)
	socket.SetReadLimit(-1)
	for _, e := range crewtest.Decode[proto.Page[events.Event]](t, page).Items {
		listed.WriteString(e.Payload.(events.TaskOutput).String())
		subscribed.WriteString(next(t, socket).Payload.(events.TaskOutput).String())
	}
	_, downloaded := crew.HTTP(token, "GET /api/runs/"+run.String()+"/tasks/print/log", "")
	for form, got := range map[string]string{"listed": listed.String(), "subscribed": subscribed.String(), "downloaded": downloaded, "printed": run.Logs("print") + "\n"} {
		if got != want {
			t.Errorf("%s, it has %d bytes and not %d, and starts %.40q", form, len(got), len(want), got)
		}
	}
}

func behind(t *testing.T, crew *crewtest.Crew, proxy *crewtest.Proxy) *crewtest.Machine {
	m := crewtest.NewMachine(t)
	m.Env = append(m.Env, "AXCREW_URL="+proxy.URL, "AXCREW_TOKEN="+crew.Credentials.Token)
	return m
}

func TestWatchPrintsEachEventOnceThroughCutSockets(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	proxy := crew.Proxy()
	var tasks strings.Builder
	for i := range 20 {
		fmt.Fprintf(&tasks, "- {name: gate%d, approval: ok}\n", i)
		for j := range 50 {
			fmt.Fprintf(&tasks, "- {name: t%d-%d, needs: [gate%[1]d]}\n", i, j)
		}
	}
	run := crew.Submit(tasks.String())
	watch := behind(t, crew, proxy).Start("axcrew", "watch", "--json", run.String())
	for i := range 20 {
		id := string(run.AwaitApproval(i + 1).RequestID)
		crew.Axcrew("approve", id)
		proxy.Cut()
		watch.AwaitSaid(fmt.Sprintf(`"t%d-0"`, i))
	}
	watch.Expect(0)
	lines := strings.Split(strings.TrimSpace(watch.Stdout.String()), "\n")
	crewtest.Equal(t, len(lines), len(run.Events()))
	for i, line := range lines {
		crewtest.Equal(t, crewtest.Decode[events.Event](t, line).Seq, uint64(i+1))
	}
}

func TestWaitOutlastsAProxyThatKeepsCuttingIt(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	proxy := crew.Proxy()
	run := crew.Submit(`- {name: silent, run: "sleep 3; exit 3"}`)
	var cutter sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer cutter.Wait()
	defer stop()
	cutter.Go(func() {
		for tick := time.Tick(700 * time.Millisecond); ctx.Err() == nil; <-tick {
			proxy.Cut()
		}
	})
	for range 2 { // the second time, the run has ended
		behind(t, crew, proxy).Start("axcrew", "wait", run.String()).Expect(1, "exit code 3")
	}
}

func TestOneKeyMakesOneRun(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	proxy := crew.Proxy()
	ci := behind(t, crew, proxy)
	file := ci.File(joins(1))
	proxy.LoseNextReply()
	id := ci.Run("axcrew", "run", "--detach", "--key", "pr-1", file)

	crew.Gateway.Kill()
	crew.Restart()
	crewtest.Equal(t, ci.Run("axcrew", "run", "--detach", "--key", "pr-1", file), id)
	ci.Start("axcrew", "run", "--key", "pr-1", ci.File(joins(2))).Expect(1, "already belongs to "+id)
	crewtest.Equal(t, len(crewtest.Decode[[]proto.Run](t, crew.Axcrew("get", "runs", "-o", "json"))), 1)
}

func TestRunsAreListedNewestFirstInPages(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	var want, got []proto.RunID
	for range 5 {
		want = slices.Insert(want, 0, crew.Submit(joins(1)).ID)
	}
	crew.Submit("- {name: waits, approval: ok}")
	for page, first := (proto.Page[proto.RunSummary]{}), true; first || page.Next != ""; first = false {
		_, body := crew.HTTP(crew.Credentials.Token, "GET /api/runs?status=completed&limit=2&cursor="+page.Next, "")
		page = crewtest.Decode[proto.Page[proto.RunSummary]](t, body)
		for _, run := range page.Items {
			got = append(got, run.ID)
		}
	}
	crewtest.Equal(t, fmt.Sprint(got), fmt.Sprint(want))
}
