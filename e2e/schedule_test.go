//go:build linux

package e2e_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

var (
	instantWorkflow = crewtest.Manifest(proto.KindWorkflow, "instant", "{tasks: [{name: join}]}")
	gatedWorkflow   = crewtest.Manifest(proto.KindWorkflow, "gated", "{tasks: [{name: gate, approval: ok}]}")
)

// in2027 reads a month, day and time in UTC.
func in2027(text string) time.Time {
	at, _ := time.Parse("2006-01-02 15:04", "2027-"+text)
	return at
}

func TestScheduleFiresOnceWhenTheClocksChange(t *testing.T) {
	t.Parallel()
	crew := crewtest.StartClocked(t)
	crew.Jump(in2027("03-14 06:00"))
	crew.Apply(instantWorkflow, crewtest.Manifest(proto.KindSchedule, "nightly", `{cron: "30 2 * * *", timeZone: America/New_York, workflow: instant}`))
	crew.Jump(in2027("03-14 07:00").Add(-time.Second))
	crewtest.Eventually(t, func() bool { return crew.Runs() == 1 }) // by its own timer, as reading events wakes nothing
	crew.Jump(in2027("03-14 07:31"))
	crewtest.Equal(t, crew.History("nightly")[0].Due, in2027("03-14 07:00"))
	crewtest.Equal(t, crew.Runs(), 1)

	crew.Axcrew("delete", "schedule", "nightly")
	crew.Jump(in2027("11-07 05:00"))
	crew.Apply(crewtest.Manifest(proto.KindSchedule, "nightly", `{cron: "30 1 * * *", timeZone: America/New_York, workflow: instant}`))
	crew.Jump(in2027("11-07 05:30"))
	crew.DownUntil(in2027("11-07 06:10"))
	crew.Jump(in2027("11-07 06:31"))
	crew.Jump(in2027("11-07 05:29"))
	crew.Jump(in2027("11-07 05:31"))
	history := crew.History("nightly")
	crewtest.Equal(t, len(history), 1)
	crewtest.Equal(t, history[0].Due, in2027("11-07 05:30"))
	crewtest.Equal(t, crew.Runs(), 2)

	// A schedule that has forgotten that it fired, as after a crash, finds the run.
	crew.Jump(in2027("11-07 05:29"))
	crew.Axcrew("schedule", "pause", "nightly")
	crew.Axcrew("schedule", "resume", "nightly")
	crew.DownUntil(in2027("11-07 05:31"))
	crewtest.Equal(t, crew.History("nightly")[1].Run, history[0].Run)
	crewtest.Equal(t, crew.Runs(), 2)
}

func TestMissedTimesAreCaughtUpOnceOrNotAtAll(t *testing.T) {
	t.Parallel()
	crew := crewtest.StartClocked(t)
	crew.Jump(in2027("06-01 00:10"))
	crew.Apply(instantWorkflow,
		crewtest.Manifest(proto.KindSchedule, "once", `{cron: "@hourly", workflow: instant}`),
		crewtest.Manifest(proto.KindSchedule, "never", `{cron: "@hourly", workflow: instant, catchUp: skip}`))
	crew.Jump(in2027("06-01 08:10"))
	crewtest.Equal(t, crew.Runs(), 1)
	crew.DownUntil(in2027("06-01 16:10"))
	crewtest.Equal(t, crew.History("once")[0].Due, in2027("06-01 16:00"))
	crewtest.Contains(t, crew.History("never")[0].Reason, "missed by 10m")
	crewtest.Equal(t, crew.Runs(), 2)

	crew.Axcrew("schedule", "pause", "once")
	crew.DownUntil(in2027("06-01 18:10"))
	crewtest.Contains(t, crew.Axcrew("get", "schedules"), "Paused", "completed", "skipped")
	crew.Axcrew("schedule", "resume", "once")
	crewtest.Equal(t, crew.Runs(), 2)
	crew.Jump(in2027("06-01 19:00"))
	crewtest.Equal(t, crew.Runs(), 4)

	crew.Axcrew("delete", "workflow", "instant")
	crew.Jump(in2027("06-01 20:00"))
	crewtest.Contains(t, crew.Axcrew("describe", "schedule", "once"), `there is no Workflow "instant"`)
}

func TestOverlapRules(t *testing.T) {
	t.Parallel()
	crew := crewtest.StartClocked(t)
	crew.Jump(in2027("06-01 00:10"))
	for _, rule := range []string{"skip", "allow", "replace"} {
		crew.Apply(gatedWorkflow, crewtest.Manifest(proto.KindSchedule, rule, `{cron: "@hourly", workflow: gated, overlap: `+rule+`}`))
		crew.Axcrew("schedule", "run", rule)
	}
	crew.Jump(in2027("06-01 01:00"))
	for rule, want := range map[string][2]proto.RunStatus{"skip": {"running", ""}, "allow": {"running", "running"}, "replace": {"cancelled", "running"}} {
		history := crew.History(rule)
		crewtest.Equal(t, [2]proto.RunStatus{history[1].Status, history[0].Status}, want)
	}
	crew.Start("axcrew", "schedule", "run", "skip").Expect(1, "has not ended")
	crewtest.Equal(t, crew.Apply(crew.Axcrew("get", "schedule", "skip", "-o", "yaml")), "schedule.ax.io/skip unchanged")
}

func TestScheduleMistakesAreNamed(t *testing.T) {
	t.Parallel()
	crewtest.Start(t).StartApply(
		crewtest.Manifest(proto.KindWorkflow, "upgrade", "{params: {branch: }, tasks: [{name: join}]}"),
		crewtest.Manifest(proto.KindSchedule, "a", `{cron: "0 0 30 2 *", timeZone: Berlin, workflow: upgrade, overlap: queue, params: {brnch: x}}`),
		crewtest.Manifest(proto.KindSchedule, "b", `{cron: "@daily", workflow: upgrde}`),
	).Expect(2, "no such time", `"Berlin" is not a time zone`, "overlap is one of", `Did you mean "branch"`, `needs the parameter "branch"`, `Did you mean "upgrade"`)
}

func TestScheduleOfALargeWorkflowGetsItsTurnAtPlanning(t *testing.T) {
	t.Parallel()
	crew := crewtest.StartClocked(t)
	large := crewtest.Manifest(proto.KindWorkflow, "large", fmt.Sprintf("{tasks: [{name: a, run: echo %0300000d}]}", 1))
	crew.Apply(large, crewtest.Manifest(proto.KindSchedule, "hourly", `{cron: "@hourly", workflow: large, overlap: allow}`))
	var validations sync.WaitGroup
	for range 8 {
		validations.Go(func() {
			status, _ := crew.HTTP(crew.Credentials.Token, "POST /api/validate", large)
			crewtest.Equal(t, status, http.StatusOK)
		})
	}
	crew.Jump(time.Now().Add(time.Hour))
	crew.Axcrew("schedule", "run", "hourly")
	validations.Wait()
	crewtest.Eventually(t, func() bool { return crew.Runs() >= 2 })
}
