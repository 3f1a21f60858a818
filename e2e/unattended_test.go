//go:build linux

package e2e_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func TestPullRequestWaitsThroughARestartAndGatesOnItsRun(t *testing.T) {
	t.Parallel()
	crew, ci := crewtest.Start(t), crewtest.NewMachine(t)
	laptop := crew.Join("laptop", "")
	ci.Env = append(ci.Env, "AXCREW_URL="+crew.Credentials.URL, "AXCREW_TOKEN="+crew.Axcrew("token", "create", "--role", "ci"),
		"GITHUB_STEP_SUMMARY="+ci.Write("summary.md", ""))
	file := ci.File("- {name: build, run: '" + crewtest.Hold + "'}\n- {name: test, needs: [build], run: 'grep good state'}")
	repo, after := crewtest.NewRepo(t, "state", "new"), uint64(0)
	for code, state := range []string{"good", "bad"} {
		repo.Commit("state", state)
		job := ci.Start("axcrew", "run", file, "--repo", repo.Dir, "--junit", "report.xml")
		started := crew.AwaitEvent(client.Filter{After: after, Kinds: []string{"run.started"}}, func(events.Event) bool { return true })
		after = started.Seq
		crew.Follow(started.Run).AwaitOutput("build", "holding")
		crew.Gateway.Kill()
		crew.Restart()
		laptop.Release()
		job.Expect(code)
		crewtest.Equal(t, strings.Count(job.Stdout.String(), "holding"), 1)
		report, err := os.ReadFile(filepath.Join(ci.Home, "report.xml"))
		crewtest.Must(t, err)
		crewtest.Equal(t, strings.Count(string(report), "<failure"), code)
	}
	summary, err := os.ReadFile(filepath.Join(ci.Home, "summary.md"))
	crewtest.Must(t, err)
	crewtest.Contains(t, string(summary), "completed", "failed")
}

func TestNightlyUpgradeIsApprovedFromAPhoneInTheMorning(t *testing.T) {
	t.Parallel()
	crew, phone := crewtest.StartClocked(t), newInbox(t)
	origin := crewtest.NewRepo(t, "version", "1").Clone("--bare")
	crew.Join("server", "crew: {repositories: ['"+origin.Dir+"']}")
	approver := crew.Axcrew("token", "create", "--role", "approver", "--name", "phone")
	crew.Axcrew("notify", "add", "phone", phone.url, "--format", "ntfy")
	midnight := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1)
	crew.Jump(midnight)
	crew.Apply(
		crewtest.Manifest(proto.KindWorkspace, "code", "{git: [{dir: ., repo: 'file://"+origin.Dir+"'}]}"),
		crewtest.Manifest(proto.KindWorkflow, "upgrade", `{params: {to: }, defaults: {workspaces: [code]}, tasks: [
  {name: bump, env: {TO: "${{ params.to }}"}, run: 'echo $TO > version'},
  {name: publish, needs: [bump], approval: "Push the upgrade?", push: upgrade}]}`),
		crewtest.Manifest(proto.KindSchedule, "nightly", `{cron: "30 2 * * *", workflow: upgrade, params: {to: 2}}`))

	crew.Jump(midnight.Add(2*time.Hour + 30*time.Minute))
	asked := phone.next(t)
	crewtest.Equal(t, asked.body, "upgrade / publish: Push the upgrade?")

	crew.Jump(midnight.Add(8 * time.Hour))
	crewtest.Equal(t, origin.Git("branch", "--list", "upgrade"), "")
	_, id, _ := strings.Cut(asked.Get("Click"), "approval=")
	status, _ := crew.HTTP(approver, "POST /api/permissions/"+id+"/resolve", `{"option_id": "allow_once"}`)
	crewtest.Equal(t, status, http.StatusOK)
	crew.Follow(crew.History("nightly")[0].Run).Expect(proto.RunCompleted)
	crewtest.Equal(t, phone.next(t).Get("Title"), "Run completed")
	crewtest.Equal(t, origin.Git("show", "upgrade:version"), "2")
	crewtest.Equal(t, crew.Runs(), 1)
}

func TestSchedulesAndNotifiersMoveToTheNextLeader(t *testing.T) {
	t.Parallel()
	first, hook := crewtest.Start(t), newInbox(t)
	hook.down.Store(true)
	first.Axcrew("notify", "add", "hook", hook.url, "--format", "ntfy")
	first.Apply(instantWorkflow, crewtest.Manifest(proto.KindSchedule, "leap", `{cron: "0 0 29 2 *", workflow: instant}`))
	due := first.Get("schedule", "leap").Status.Next
	nodes := first.Grow(3)
	before := first.Axcrew("schedule", "run", "leap")
	leader := nodes.Leader()
	survivor := nodes.Without(leader)[0]
	leader.Gateway.Kill()
	hook.down.Store(false)
	crewtest.Contains(t, hook.next(t).body, before)
	crewtest.Eventually(t, func() bool {
		status, _ := survivor.HTTP("", "GET /readyz", "")
		return status == http.StatusOK
	})
	status := survivor.Get("schedule", "leap").Status
	crewtest.Equal(t, status.Next, due)
	crewtest.Equal(t, string(status.History[0].Run), before)
}
