package readmodel

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/axcrew/axcrew/proto"
)

var noon = time.Date(2027, 3, 10, 12, 0, 0, 0, time.UTC)

func open(t testing.TB) *Store {
	s, err := Open(filepath.Join(t.TempDir(), "index.db"))
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ended(id proto.RunID, workflow, person string, charges ...proto.Charge) Run {
	return Described(proto.Run{Charges: charges, RunSummary: proto.RunSummary{
		ID: id, Workflow: workflow, Status: proto.RunCompleted, Submitter: proto.Actor{Name: person}, StartedAt: noon,
	}})
}

func TestRunsAreFoundByAnyWord(t *testing.T) {
	s := open(t)
	a, b, c, d := ended("A1", "do", "ana"), ended("B2", "ci", "bo"), ended("C3", "do", "bo"), ended("D4", "ship", "ana")
	a.Title, a.Params = "Fix the login…", map[string]string{"prompt": "Fix the login test,\nand ÜBERPRÜFE 登录页面"}
	b.Prompts, b.Params = []string{"Audit ${{ params.area }} for logins"}, map[string]string{"name": "ana"}
	c.Status, c.Counts = proto.RunRunning, map[proto.TaskStatus]int{proto.TaskWaiting: 1}
	d.Status, d.Title = proto.RunRunning, "Ship the login fix"
	s.Update(Change{Runs: []Run{a, b, c, d}})
	found := func(f RunFilter) (ids proto.RunID) {
		for paging := (Paging{Limit: 1}); ; {
			page, err := s.Runs(f, paging)
			check(t, err)
			for _, run := range page.Items {
				ids += run.ID
			}
			if paging.Cursor = page.Next; page.Next == "" {
				return ids
			}
		}
	}
	for f, want := range map[RunFilter]proto.RunID{
		{Words: "LOGIN"}: "D4B2A1", {Words: " fix  login "}: "D4A1", {Words: "überprüfe"}: "A1", {Words: "页面"}: "A1", {Words: "c3"}: "C3",
		{Words: "audit"}: "B2", {Words: "params"}: "", {Words: "login", Status: proto.RunRunning}: "D4", {Words: "ship", Workflow: "do"}: "",
		{Person: "ana"}: "D4A1", {Waiting: true}: "C3",
	} {
		if got := found(f); got != want {
			t.Errorf("%+v selects %q, want %q", f, got, want)
		}
	}

	check(t, s.Forget(nil, []proto.RunID{"A1", "B2"}))
	names, err := s.Workflows()
	check(t, err)
	if got := found(RunFilter{Words: "login"}); got != "D4" || !slices.Equal(names, []string{"do", "ship"}) {
		t.Errorf("after a deletion, the search finds %q, and the workflows are %q", got, names)
	}
}

func TestSpendingIsByTheReadersDays(t *testing.T) {
	s := open(t)
	charge := func(minutes int, model string, usd float64) proto.Charge {
		return proto.Charge{At: noon.Add(time.Duration(minutes) * time.Minute), Model: model, Usage: proto.Usage{USD: usd}}
	}
	s.Update(Change{Runs: []Run{ended("a", "do", "ana", charge(0, "lab/big", 1))}})
	check(t, s.Flush())
	s.Update(Change{Runs: []Run{
		ended("a", "do", "ana", charge(0, "lab/big", 2), charge(360, "lab/big", 4), charge(375, "lab/big", 8)),
		ended("b", "do", "ana", charge(-24*60, "lab/big", 16), charge(15, "lab/big", 32), charge(15, "small", 64)),
		ended("c", "ci", "bo", charge(30, "small", 128)),
	}})
	check(t, s.Forget([]proto.RunID{"b"}, []proto.RunID{"c"}))
	got, err := s.Spending(2, noon.Add(20*time.Hour).In(time.FixedZone("Kathmandu", (5*60+45)*60)))
	check(t, err)
	expense := func(day, model string, usd float64) proto.Expense {
		return proto.Expense{Day: day, Workflow: "do", Person: "ana", Model: model, Usage: proto.Usage{USD: usd}}
	}
	want := proto.Spending{Days: []string{"2027-03-10", "2027-03-11"}, Expenses: []proto.Expense{
		expense("2027-03-10", "lab/big", 2+4+32), expense("2027-03-10", "small", 64), expense("2027-03-11", "lab/big", 8),
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestDecisionsAreInTheOrderOfTheirEnding(t *testing.T) {
	s := open(t)
	approval := func(id proto.RequestID, task string, status proto.ApprovalStatus, asked, ended time.Duration) proto.Approval {
		return proto.Approval{Resolution: proto.Resolution{RequestID: id, Status: status}, RunID: "r", TaskID: task, RequestedAt: noon.Add(asked), ResolvedAt: noon.Add(ended)}
	}
	s.Update(Change{Approvals: []proto.Approval{
		approval("a", "x", proto.ApprovalAllowed, 0, time.Hour), approval("b", "y", proto.ApprovalDenied, time.Second, time.Minute),
		approval("c", "x", proto.ApprovalPending, time.Minute, 0),
	}})
	for of, want := range map[Asker]proto.RequestID{{}: "ab", {Run: "r", Task: "y"}: "b", {Run: "other"}: ""} {
		page, err := s.Decisions(of, Paging{Limit: 2})
		check(t, err)
		var got proto.RequestID
		for _, a := range page.Items {
			got += a.RequestID
		}
		if got != want {
			t.Errorf("%+v selects %q, want %q", of, got, want)
		}
	}
}
