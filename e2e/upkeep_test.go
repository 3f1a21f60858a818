//go:build linux

package e2e_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

func TestBackupUnderLoadRestoresWithoutRunningAnythingTwice(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t), crewtest.NewRepo(t, "a", "1")
	steady, busy := crew.Join("steady", ""), crew.Join("busy", crewtest.Unsandboxed)
	old := crew.Submit("- {name: a, run: echo 2 > a}", "--repo", repo.Dir)
	old.Expect(proto.RunCompleted)
	held := crew.Submit(`- {name: held, device: {name: steady}, run: "` + crewtest.Hold + `"}`)
	held.AwaitOutput("held", "holding")
	ledger := filepath.Join(t.TempDir(), "ledger")
	load := crew.Submit(fmt.Sprintf(`
- {name: t, matrix: {a: [0,1,2,3,4,5,6,7,8,9], b: [0,1,2,3,4,5,6,7,8,9]}, retries: 1, sandbox: none, run: "echo $AX_TASK >> %s; sleep 0.02"}
- {name: last, needs: [t], sandbox: none, run: "%s"}`, ledger, crewtest.Hold))
	load.AwaitNth(10, "task.completed", "")
	file := filepath.Join(t.TempDir(), "backup")
	crew.Axcrew("backup", file)
	load.AwaitOutput("last", "holding")
	busy.Release()
	load.Expect(proto.RunCompleted)
	lost := load.Await("run.completed", "").Seq

	crew.Gateway.Kill()
	crew.Start("axcrew", "restore", file).Expect(1, "already has a gateway")
	crewtest.Must(t, os.RemoveAll(filepath.Join(crew.Home, ".axcrew")))
	whole, _ := os.ReadFile(file)
	crew.Start("axcrew", "restore", crew.Write("short", string(whole[:len(whole)-5]))).Expect(1, "cannot restore")
	crew.Axcrew("restore", file)
	crew.Restart()

	held.Await("run.restored", "")
	steady.Release()
	held.Expect(proto.RunCompleted)
	load.Expect(proto.RunFailed)
	crewtest.Equal(t, load.Task("last").Cause, proto.CauseUnknown)
	crewtest.Equal(t, load.Await("run.restored", "").Seq > lost, true)
	ran, _ := os.ReadFile(ledger)
	crewtest.Equal(t, len(strings.Fields(string(ran))), 100)
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, old.String())+":a"), "2")
}

func gone(crew *crewtest.Crew, path string) bool {
	status, _ := crew.HTTP(crew.Credentials.Token, "GET "+path, "")
	return status == http.StatusGone || status == http.StatusNotFound
}

func TestOldRunsAreDeletedButNeverAnUnfinishedOne(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t, "--keep-for", "1s")
	crew.Join("laptop", "")
	waiting := crew.Submit("- {name: gate, approval: ok}")
	file := crew.File("- {name: a, artifacts: [f], run: echo $AX_RUN-kept > f}")
	ended := crew.SubmitFile(file, "--key", "k")
	crewtest.Eventually(t, func() bool { return gone(crew, "/api/runs/"+ended.String()) })
	crewtest.Equal(t, fmt.Sprint(crewtest.FilesWith(t, crew.Home, ended.String()+"-kept")), "[]")
	crew.Start("axcrew", "watch", "--after", "1").Expect(1, "retention has passed the cursor 1")
	before, err := crew.Client.Status(t.Context())
	crewtest.Must(t, err)

	crew.Gateway.Kill()
	crewtest.Must(t, os.Remove(filepath.Join(crew.Home, ".axcrew/gateway/index.db")))
	crew.Restart()
	crewtest.Equal(t, gone(crew, "/api/runs/"+ended.String()) && gone(crew, "/api/events?after=1"), true)
	crewtest.Equal(t, waiting.Task("gate").Status, proto.TaskWaiting)
	again := crew.Submit("- {name: gate, approval: ok}", "--key", "k")
	crewtest.Equal(t, again.Await("run.started", "").Seq > before.Seq, true)
}

func TestLogsGoBeforeCommitsWhenHistoryIsTooLarge(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t, "--keep-size", "1MB", "--keep-for", "1m"), crewtest.NewRepo(t, "a", "1")
	crew.Join("laptop", "")
	chatty := crew.Submit("- {name: a, run: echo 2 > a; yes | head -c 1000000}", "--repo", repo.Dir)
	crewtest.Eventually(t, func() bool { return gone(crew, "/api/events?run="+chatty.String()) })

	crew.Gateway.Kill()
	crewtest.Must(t, os.Remove(filepath.Join(crew.Home, ".axcrew/gateway/index.db")))
	crew.Restart()
	crew.Start("axcrew", "logs", chatty.String(), "a").Expect(1, "retention has deleted")
	crew.Start("axcrew", "retry", chatty.String(), "--from", "a").Expect(1, "retention has deleted")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, chatty.String())+":a"), "2")

	crew.Submit("- {name: a, artifacts: [f], run: head -c 2000000 /dev/zero > f}")
	crewtest.Eventually(t, func() bool { return gone(crew, "/api/runs/"+chatty.String()) })
}

func TestRepositoryThatWasSentForNoRunIsDeleted(t *testing.T) {
	t.Parallel()
	crew := crewtest.StartClocked(t)
	const size = 100_000
	noise := func() string {
		data := make([]byte, size)
		rand.Read(data)
		return string(data)
	}
	crew.Submit("- {name: a, run: 'true'}", "--repo", crewtest.NewRepo(t, "used", noise()).Dir)
	crew.Start("axcrew", "run", crew.File("- {name: a, needs: [b]}"), "--repo", crewtest.NewRepo(t, "stray", noise()).Dir).Expect(2, "does not exist")
	stored := func() int64 {
		file := filepath.Join(t.TempDir(), "backup")
		crew.Axcrew("backup", file)
		info, err := os.Stat(file)
		crewtest.Must(t, err)
		return info.Size() / size
	}
	crewtest.Equal(t, stored(), 2)

	// One that has just arrived stays, even if its sender has asked nothing first.
	crew.Jump(time.Now().Add(50 * time.Minute))
	fresh := noise()
	put := fmt.Sprintf("PUT /api/sources/%032d/%040d?sha256=%x", 1, 1, sha256.Sum256([]byte(fresh)))
	status, _ := crew.HTTP(crew.Credentials.Token, put, fresh)
	crewtest.Equal(t, status, http.StatusNoContent)
	crew.Jump(time.Now().Add(70 * time.Minute))
	crewtest.Eventually(t, func() bool { return stored() < 3 })
	crewtest.Equal(t, stored(), 2)
}
