//go:build linux

package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestGatewayKilledInMidRunRunsNoTaskTwice(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("one", crewtest.Unsandboxed)
	crew.Join("two", crewtest.Unsandboxed)
	// The tasks keep their own record, outside the product.
	ledger := filepath.Join(t.TempDir(), "ledger")
	const n = 300
	var tasks strings.Builder
	for i := range n {
		needs := ""
		if i >= 6 {
			needs = fmt.Sprint("t", i-6)
		}
		fmt.Fprintf(&tasks, "- {name: t%d, needs: [%s], sandbox: none, retries: 2, run: 'echo $AX_TASK >> %s; sleep 0.02; echo done'}\n", i, needs, ledger)
	}
	run := crew.Submit(tasks.String())
	for _, completed := range []int{20, 100, 200} {
		run.AwaitNth(completed, "task.completed", "")
		crew.Gateway.Kill()
		crew.Restart()
	}
	run.Expect(proto.RunCompleted)

	data, err := os.ReadFile(ledger)
	crewtest.Must(t, err)
	ran := strings.Fields(string(data))
	crewtest.Equal(t, len(ran), n)
	crewtest.Equal(t, len(slices.Compact(slices.Sorted(slices.Values(ran)))), n)
	for _, kind := range []string{"task.started", "task.output", "task.completed"} {
		crewtest.Equal(t, len(run.Events(kind)), n)
	}
}

func TestFrozenDeviceIsUnreachableAndThenFinishesItsAttempt(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	proxy := crew.Proxy()
	laptop := crew.Join("laptop", "", "--gateway", proxy.URL)
	run := crew.Submit(`- {name: a, retries: 1, run: "` + crewtest.Hold + `; seq 3"}`)
	run.AwaitOutput("a", "holding")

	laptop.Daemon.Signal(syscall.SIGSTOP)
	proxy.Down()
	laptop.Await("device.unreachable")
	crewtest.Contains(t, crew.Axcrew("get", "devices"), "unreachable")
	crewtest.Contains(t, run.Task("a").Reason, "laptop is unreachable")
	laptop.Release()
	laptop.Daemon.Signal(syscall.SIGCONT)
	proxy.Up()

	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("a").Attempt, 1)
	crewtest.Equal(t, run.Logs("a"), "holding\n1\n2\n3")
}

func TestGatewayDowntimeDoesNotCountTowardsLostAfter(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	run := crew.Submit(`- {name: a, retries: 1, lostAfter: 1s, run: "` + crewtest.Hold + `"}`)
	run.AwaitOutput("a", "holding")
	crew.Gateway.Kill()
	time.Sleep(2 * time.Second) // the downtime itself
	crew.Restart()
	run.Await("run.started", "")
	laptop.Release()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, len(run.Events("task.started", "task.retrying", "task.failed", "task.completed")), 2)
}

// hasSavedResult opens a copy of the journal, since the file has a result's bytes before their transaction is committed.
func hasSavedResult(t *testing.T, d *crewtest.Device) (saved bool) {
	const result = `"result":{"exit_code":0}`
	for _, path := range crewtest.FilesWith(t, d.Home, result) {
		data, err := os.ReadFile(path)
		crewtest.Must(t, err)
		db, err := bbolt.Open(crewtest.NewMachine(t).Write("journal", string(data)), 0o600, &bbolt.Options{ReadOnly: true})
		crewtest.Must(t, err)
		crewtest.Must(t, db.View(func(tx *bbolt.Tx) error {
			_, last := tx.Bucket([]byte("outbox")).Cursor().Last()
			saved = strings.Contains(string(last), result)
			return nil
		}))
		crewtest.Must(t, db.Close())
	}
	return saved
}

func TestResultMadeOfflineSurvivesARestartOfTheDevice(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	laptop := crew.Join("laptop", "")
	run := crew.Submit(`- {name: a, run: "` + crewtest.Hold + `; echo offline"}`)
	run.AwaitOutput("a", "holding")
	crew.Gateway.Kill()
	laptop.Release()
	crewtest.Eventually(t, func() bool { return hasSavedResult(t, laptop) })
	laptop.Daemon.Kill()
	crew.Restart()
	laptop.Connect()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("a"), "holding\noffline")
}

func TestTaskMovesWhenItsDeviceIsLostAndTheLateResultIsIgnored(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	proxy := crew.Proxy()
	x := crew.Join("x", "", "--gateway", proxy.URL)
	nap := fmt.Sprintf("301.%d", os.Getpid())
	run := crew.Submit(`
- name: a
  retries: 1
  lostAfter: 1s
  run: |
    if [ $AX_DEVICE = x ]; then ` + crewtest.Hold + `; fi
    echo from=$AX_DEVICE > $AX_OUTPUT
- {name: endless, retries: 1, lostAfter: 1s, run: '[ $AX_DEVICE = y ] || { echo holding; sleep ` + nap + `; }'}
- {name: b, needs: [a], command: [echo, "${{ tasks.a.outputs.from }}"]}
- {name: last, needs: [b, endless], device: {name: x}, run: "true"}`)
	run.AwaitOutput("a", "holding")
	run.AwaitOutput("endless", "holding")
	proxy.Down()
	x.Release()
	crew.Join("y", "")
	run.Await("task.ready", "last")

	proxy.Up()
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Logs("b"), "y")
	crewtest.Equal(t, run.Task("b").Attempt, 1)
	crewtest.Eventually(t, func() bool { return crewtest.Processes("sleep", nap) == 0 })
}

func TestKilledDaemonNeverLeavesTwoCopiesOfATask(t *testing.T) {
	t.Parallel()
	for i, sandbox := range []string{"", "sandbox: none,"} {
		t.Run(sandbox, func(t *testing.T) {
			t.Parallel()
			crew := crewtest.Start(t)
			laptop := crew.Join("laptop", crewtest.Unsandboxed)
			nap := fmt.Sprintf("302.%d%d", os.Getpid(), i)
			run := crew.Submit(fmt.Sprintf(`- {name: a, %s run: "setsid sleep %s & echo attempt $AX_ATTEMPT; wait"}`, sandbox, nap))
			for attempt := 1; attempt <= 5; attempt++ {
				run.AwaitOutput("a", fmt.Sprint("attempt ", attempt))
				crewtest.Equal(t, crewtest.Processes("sleep", nap) <= 1, true)
				laptop.Daemon.Kill()
				laptop.Connect()
				crewtest.Equal(t, crewtest.Processes("sleep", nap), 0)
				run.Expect(proto.RunFailed)
				crewtest.Equal(t, run.Task("a").Cause, proto.CauseUnknown)
				crew.Axcrew("retry", run.String())
			}
			run.AwaitOutput("a", "attempt 6")
			crew.Axcrew("cancel", run.String())
			crewtest.Equal(t, crewtest.Processes("sleep", nap), 0)
		})
	}
}

func TestBusyGatewayShutsDownCleanlyEveryTime(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	var accepted atomic.Int32
	for range 50 {
		var busy sync.WaitGroup
		ctx, stop := context.WithCancel(t.Context())
		going := make(chan struct{}, 1)
		busy.Go(func() {
			for ctx.Err() == nil {
				if _, _, err := crew.Client.Submit(ctx, client.Submission{Workflow: []byte(crewtest.Workflow(joins(20)))}); err == nil {
					accepted.Add(1)
				}
				select {
				case going <- struct{}{}:
				default:
				}
			}
		})
		<-going
		crew.Gateway.Signal(os.Interrupt)
		crew.Gateway.Expect(0)
		crewtest.Equal(t, strings.Contains(crew.Gateway.Stderr.String(), "ERROR"), false)
		stop()
		busy.Wait()
		crew.Restart()
	}
	stored := 0
	for _, err := range crew.Client.Runs(crew.Context(), client.RunFilter{}) {
		crewtest.Must(t, err)
		stored++
	}
	crewtest.Equal(t, stored >= int(accepted.Load()) && accepted.Load() >= 50, true)
}

func TestSecondGatewayOrDaemonOnTheSameDataIsRefused(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Start("axcrew", "up", "--listen", "127.0.0.1:0").Expect(1, fmt.Sprint("as process ", crew.Gateway.Pid()))
	crew.Gateway.Kill()
	crew.Restart()

	laptop := crew.Join("laptop", "")
	laptop.Start("ax", "crew", "connect").Expect(1, "already running")
	laptop.Start("ax", "crew", "unpair").Expect(1, "Stop `ax crew connect` first")
}

func TestDeletingTheIndexLosesNothing(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Join("laptop", "")
	file := crew.File("- {name: a, approval: ok, run: echo hi}")
	ended, waiting := crew.SubmitFile(file, "--key", "k"), crew.SubmitFile(file)
	crew.Axcrew("approve", string(ended.AwaitApproval(1).RequestID))
	ended.Expect(proto.RunCompleted)
	state := func() string {
		_, approvals := crew.HTTP(crew.Credentials.Token, "GET /api/permissions?status=all", "")
		return regexp.MustCompile(`"seq": \d+`).ReplaceAllString(crew.Axcrew("get", "runs", "-o", "json"), "") + approvals
	}
	before := state()

	crew.Gateway.Kill()
	crewtest.Must(t, os.Remove(filepath.Join(crew.Home, ".axcrew/gateway/index.db")))
	crew.Restart()
	crewtest.Equal(t, state(), before)
	crewtest.Equal(t, crew.SubmitFile(file, "--key", "k").ID, ended.ID)
	crew.Axcrew("approve", string(waiting.AwaitApproval(1).RequestID))
	waiting.Expect(proto.RunCompleted)
}

func TestGatewayRefusesALogThatHasLostItsEnd(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	crew.Submit(joins(100))
	crew.Gateway.Signal(os.Interrupt)
	crew.Gateway.Expect(0)
	blocks, _ := filepath.Glob(filepath.Join(crew.Home, ".axcrew/gateway/jetstream/*/streams/LOG/msgs/*.blk"))
	crewtest.Must(t, os.Truncate(blocks[0], 5000))
	crew.Start("axcrew", "up", "--listen", "127.0.0.1:0").Expect(1, "its files are damaged")
}
