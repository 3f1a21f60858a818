//go:build linux

package e2e_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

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
	chatty := crew.Submit("- {name: a, shell: sh, run: echo 2 > a; head -c 1100000 /dev/urandom}", "--repo", repo.Dir)
	crewtest.Eventually(t, func() bool { return gone(crew, "/api/events?run="+chatty.String()) })

	crew.Gateway.Kill()
	crewtest.Must(t, os.Remove(filepath.Join(crew.Home, ".axcrew/gateway/index.db")))
	crew.Restart()
	crew.Start("axcrew", "logs", chatty.String(), "a").Expect(1, "retention has deleted")
	crew.Start("axcrew", "retry", chatty.String(), "--from", "a").Expect(1, "retention has deleted")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, chatty.String())+":a"), "2")
}

func TestRepositoryThatWasSentForNoRunIsDeleted(t *testing.T) {
	t.Parallel()
	crew := crewtest.StartClocked(t)
	const size = 100_000
	crew.Submit("- {name: a, run: 'true'}", "--repo", crewtest.NewRepo(t, "used", noise(size)).Dir)
	crew.Start("axcrew", "run", crew.File("- {name: a, needs: [b]}"), "--repo", crewtest.NewRepo(t, "stray", noise(size)).Dir).Expect(2, "does not exist")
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
	fresh := noise(size)
	put := fmt.Sprintf("PUT /api/sources/%032d/%040d?sha256=%x", 1, 1, sha256.Sum256([]byte(fresh)))
	status, _ := crew.HTTP(crew.Credentials.Token, put, fresh)
	crewtest.Equal(t, status, http.StatusNoContent)
	crew.Jump(time.Now().Add(70 * time.Minute))
	crewtest.Eventually(t, func() bool { return stored() < 3 })
	crewtest.Equal(t, stored(), 2)
}

func noise(size int) string {
	data := make([]byte, size)
	rand.Read(data)
	return string(data)
}

// as returns the crew as a new token of a role uses it.
func as(crew *crewtest.Crew, role, name string) *crewtest.Crew {
	other, machine := *crew, *crew.Machine
	other.Credentials.Token = crew.Axcrew("token", "create", "--role", role, "--name", name)
	machine.Env = append(slices.Clone(machine.Env), "AXCREW_TOKEN="+other.Credentials.Token)
	other.Machine = &machine
	return &other
}

func historyBytes(t *testing.T, crew *crewtest.Crew) int {
	_, metrics := crew.HTTP(crew.Credentials.Token, "GET /metrics", "")
	n, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^axcrew_history_bytes (.*)`).FindStringSubmatch(metrics)[1], 64)
	crewtest.Must(t, err)
	return int(n)
}

func TestOneTokenCannotCostAnotherItsResult(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t, "--keep-size", "1MiB", "--keep-for", "1m"), crewtest.NewRepo(t, "a", "1")
	crew.Join("laptop", "")
	mine := crew.Submit("- {name: a, artifacts: [a], run: echo 2 > a; echo said}", "--repo", repo.Dir)
	mine.Expect(proto.RunCompleted)
	ci := as(crew, "ci", "ci")
	for task, why := range map[string]string{
		"{name: a, commit: false, artifacts: [f], run: head -c 2M /dev/urandom > f}": "this run's artifacts would take",
		"{name: a, run: head -c 700K /dev/urandom > f}":                              "this token's commits would take",
	} {
		run := ci.Submit("- "+task, "--repo", repo.Dir)
		run.Expect(proto.RunFailed)
		crewtest.Contains(t, run.Task("a").Reason, "no room", why)
	}
	const large = "- {name: a, artifacts: [f], run: head -c 600K /dev/urandom > f}"
	older := ci.Submit(large)
	older.Expect(proto.RunCompleted)
	newer := ci.Submit(large)
	newer.Expect(proto.RunCompleted)
	ci.Submit("- {name: a, run: 'true'}", "--repo", crewtest.NewRepo(t, "big", noise(2<<20)).Dir).Expect(proto.RunCompleted)
	crew.Gateway.AwaitSaid("deleted a run's artifacts")
	crew.Gateway.AwaitSaid("deleted a repository")
	crewtest.Eventually(t, func() bool { return historyBytes(t, crew) < 1<<20 })

	for run, kept := range map[*crewtest.Run]bool{mine: true, older: false, newer: true} {
		work, err := crew.Client.Work(t.Context(), run.ID, "a", 0)
		crewtest.Must(t, err)
		crewtest.Equal(t, gone(crew, "/api/runs/"+run.String()+"/objects/blob/"+work.Artifacts[0].SHA256), !kept)
	}
	crewtest.Equal(t, mine.Logs("a"), "said")
	crewtest.Equal(t, repo.Git("show", crew.Pull(repo, mine.String())+":a"), "2")
}

func TestSizeSparesTheCommitsOfAnEarlierAttempt(t *testing.T) {
	t.Parallel()
	crew, repo := crewtest.Start(t, "--keep-size", "500KB", "--keep-for", "1m"), crewtest.NewRepo(t, "a", "1")
	crew.Join("laptop", "")
	run := crew.Submit(`- {name: a, retries: 1, run: "if [ $AX_ATTEMPT = 1 ]; then echo 2 > a; exit 1; fi; head -c 600000 /dev/urandom"}`, "--repo", repo.Dir)
	crew.Gateway.AwaitSaid("deleted a run's log")
	work, err := crew.Client.Work(t.Context(), run.ID, "a", 1)
	crewtest.Must(t, err)
	crewtest.Equal(t, len(work.Commits), 1)
	for _, commit := range work.Commits {
		crewtest.Equal(t, gone(crew, "/api/runs/"+run.String()+"/objects/commit/"+string(commit)), false)
	}
}

func TestDeletedRunLeavesNothingAndPassesNoCursor(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	device := crew.Join("laptop", "")
	earlier := crew.Submit("- name: join")
	run := crew.Submit(`- {name: a, artifacts: [f], run: "head -c 200K /dev/urandom > f; `+crewtest.Hold+`"}`, "--repo", crewtest.NewRepo(t, "big", noise(200<<10)).Dir)
	run.AwaitOutput("a", "holding")
	crew.Start("axcrew", "delete", "run", run.String()).Expect(1, "has not ended", "axcrew cancel")
	device.Release()
	run.Expect(proto.RunCompleted)
	attempt := proto.AttemptID{Run: run.ID, Task: "a", Number: 1}
	deviceID := run.Task("a").DeviceID

	crew.Axcrew("delete", "run", run.String())
	crew.Gateway.AwaitSaid("deleted a run")
	crewtest.Equal(t, gone(crew, "/api/runs/"+run.String()), true)
	crewtest.Equal(t, historyBytes(t, crew) < 100<<10, true)
	later := crew.Submit("- name: join")
	var started []proto.RunID
	for e, err := range crew.Client.History(t.Context(), client.Filter{After: 1, Kinds: []string{"run.started"}}) {
		crewtest.Must(t, err)
		started = append(started, e.Run)
	}
	crewtest.Equal(t, fmt.Sprint(started), fmt.Sprint([]proto.RunID{earlier.ID, later.ID}))

	signer, err := pairing.LoadSigner(filepath.Join(crew.Home, ".axcrew/gateway/token.key"))
	crewtest.Must(t, err)
	token, err := signer.SignPass(pairing.Pass{Attempt: attempt, Device: deviceID})
	crewtest.Must(t, err)
	status, body := crew.HTTP(token, fmt.Sprintf("PUT %sdiff/%x?sha256=%[2]x", proto.AttemptObjectsPath, sha256.Sum256([]byte("late"))), "late")
	crewtest.Equal(t, status, http.StatusGone)
	crewtest.Contains(t, body, "has been deleted")
}

func TestUploadThatACrashCutsShortIsDeleted(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	whole := noise(1<<20 + 1)
	path := func(commit int) string {
		return fmt.Sprintf("/api/sources/%032d/%040d?sha256=%x", 1, commit, sha256.Sum256([]byte(whole)))
	}
	status, _ := crew.HTTP(crew.Credentials.Token, "PUT "+path(1), whole)
	crewtest.Equal(t, status, http.StatusNoContent)
	conn, err := net.Dial("tcp", crew.Address())
	crewtest.Must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: crew\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", path(2), crew.Credentials.Token, 9<<20, noise(3<<20))
	crewtest.Eventually(t, func() bool { return historyBytes(t, crew) > 4<<20 })
	crew.Gateway.Kill()
	crew.Restart()
	crew.Gateway.AwaitSaid("deleted partial uploads")
	crewtest.Equal(t, historyBytes(t, crew)>>20, 1)
}

func TestOldRecordsOfTheCrewAreCompacted(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t, "--keep-for", "1s")
	crew.Join("laptop", "")
	crew.Axcrew("drain", "laptop")
	ada, bob := as(crew, "operator", "ada"), as(crew, "operator", "bob")
	crew.Axcrew("token", "revoke", tokenID(t, bob))
	ada.Apply(instantWorkflow, crewtest.Manifest(proto.KindSchedule, "yearly", `{cron: "@yearly", workflow: instant}`))
	crew.Apply(crewtest.Manifest(proto.KindTask, "gate", "{approval: ok}"), crewtest.Manifest(proto.KindGateway, "dropped", "{}"))
	crew.Axcrew("delete", "gateway", "dropped")
	crew.Axcrew("invite")
	for i := range 10 {
		crew.Apply(crewtest.Manifest(proto.KindWorkflow, "busy", fmt.Sprintf("{tasks: [{name: a, run: echo %0150000d}]}", i)))
	}
	state := func() (all string) {
		for _, kind := range []string{"tokens", "invitations", "workflows", "gateways", "schedules"} {
			all += crew.Axcrew("get", kind, "-o", "json")
		}
		return all + string(crew.Get("task", "gate").Status.ID)
	}
	before := state()
	crewtest.Eventually(t, func() bool { return historyBytes(t, crew) < 400<<10 })

	backup := filepath.Join(t.TempDir(), "backup")
	crew.Axcrew("backup", backup)
	crew.Gateway.Kill()
	crew.Restart()
	crewtest.Equal(t, state(), before)
	crew.Gateway.Kill()
	crewtest.Must(t, os.RemoveAll(filepath.Join(crew.Home, ".axcrew")))
	crew.Axcrew("restore", backup)
	crew.Restart()
	crewtest.Equal(t, state(), before)
	crewtest.Eventually(t, func() bool { return strings.Contains(crew.Axcrew("get", "devices"), "draining") })
	bob.Start("axcrew", "status").Expect(4, "revoked")
}
