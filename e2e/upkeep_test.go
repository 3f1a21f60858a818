//go:build linux

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
