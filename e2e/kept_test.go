//go:build linux

package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// replaceFirstAttempt kills the daemon of a task that has written a file, once reached returns, and has another device complete the task.
func replaceFirstAttempt(t *testing.T, crew *crewtest.Crew, x *crewtest.Device, then string, reached func(*crewtest.Run)) (crewtest.Repo, *crewtest.Run) {
	repo := crewtest.NewRepo(t, "a", "1", ".gitignore", "big\n")
	run := crew.Submit(`- {name: t, sandbox: none, retries: 1, lostAfter: 1s, artifacts: [big], run: "echo $AX_DEVICE > a; if [ $AX_DEVICE = x ]; then `+then+`; else touch big; fi"}`, "--repo", repo.Dir)
	reached(run)
	x.Daemon.Kill()
	crew.Join("y", crewtest.Unsandboxed)
	run.Expect(proto.RunCompleted)
	return repo, run
}

func awaitKept(t *testing.T, crew *crewtest.Crew, run *crewtest.Run) (work proto.Work) {
	crewtest.Eventually(t, func() bool {
		work, _ = crew.Client.Work(t.Context(), run.ID, "t", 1)
		return work.Kept != nil
	})
	crewtest.Equal(t, read(t, work.Kept.Path, "a"), "x\n")
	return work
}

func TestReplacedAttemptThatCannotBeResumedSaysWhereItsWorkIs(t *testing.T) {
	t.Parallel()
	for why, harm := range map[string]func(*crewtest.Device){
		"does not allow": func(x *crewtest.Device) { x.Write(".ax/config.yaml", "") },
		"cannot read its record": func(x *crewtest.Device) {
			records, _ := filepath.Glob(filepath.Join(x.Home, ".ax/crew/work/*/attempt.json"))
			crewtest.Must(t, os.Truncate(records[0], 1))
		},
	} {
		crew := crewtest.Start(t)
		x := crew.Join("x", crewtest.Unsandboxed)
		repo, run := replaceFirstAttempt(t, crew, x, crewtest.Hold, func(run *crewtest.Run) { run.AwaitOutput("t", "holding") })
		harm(x)
		x.Connect()
		work := awaitKept(t, crew, run)
		crew.In(repo.Dir).Start("axcrew", "pull", run.String()+"/t", "--attempt", "1").Expect(1, "kept on x in "+work.Kept.Path, why)
	}
}

func TestSayingWhereWorkIsKeptLeavesWhatWasSentPullable(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	proxy := crew.Proxy()
	x := crew.Join("x", crewtest.Unsandboxed, "--gateway", proxy.URL)
	proxy.StallAfter(2 << 20)
	repo, run := replaceFirstAttempt(t, crew, x, "head -c 8M /dev/urandom > big", func(*crewtest.Run) { crewtest.Eventually(t, proxy.Stalled) })
	proxy.Down()
	proxy.Up()
	x.Write(".ax/config.yaml", "")
	x.Connect()
	awaitKept(t, crew, run)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, run.String()+"/t", "--attempt", "1")+":a"), "x")
}

func TestGatewayThatCannotStoreARecordGetsTheResultNowAndTheRecordLater(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	gateway := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: crew.Address()})
	var (
		records atomic.Int32
		mended  atomic.Bool
	)
	full := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodPut || mended.Load():
			gateway.ServeHTTP(w, r)
		case !strings.Contains(r.URL.Path, "/work/") || records.Add(1) == 1:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case records.Load() == 2:
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(full.Close)
	x := crew.Join("x", "", "--gateway", full.URL)
	run := crew.Submit(`- {name: t, run: echo x > a}`, "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	x.Daemon.AwaitSaid("cannot tell the gateway where work is kept")
	mended.Store(true)
	awaitKept(t, crew, run)
}

func TestKeptWorkOutlivesADaemonThatCouldNotMarkIt(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	x := crew.Join("x", "")
	run := crew.Submit(`- {name: t, run: "git clone -q . inner; echo x > inner/a"}`, "--repo", repo.Dir)
	run.Expect(proto.RunFailed)
	x.Daemon.Signal(os.Interrupt)
	x.Daemon.Expect(0)
	kept := run.Task("t").Kept.Path
	crewtest.Must(t, os.Remove(filepath.Join(kept, "../kept")))
	x.Connect()
	crewtest.Equal(t, read(t, kept, "inner/a"), "x\n")
}
