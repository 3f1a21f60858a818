package crewtest

import (
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Workflow wraps tasks, given as the lines of a YAML list, in a whole file.
func Workflow(tasks string) string {
	return "apiVersion: ax.io/v1alpha1\nkind: Workflow\nmetadata: {name: test}\nspec:\n  tasks:\n" +
		strings.ReplaceAll("\n"+strings.TrimSpace(tasks), "\n", "\n  ")[1:] + "\n"
}

// File saves a [Workflow] of the tasks, and returns its path.
func (m *Machine) File(tasks string) string {
	m.t.Helper()
	return m.Write(rand.Text()[:8]+".yaml", Workflow(tasks))
}

// Run is a submitted workflow.
type Run struct {
	ID   proto.RunID
	crew *Crew
}

// Submit starts a [Workflow] of the tasks with `axcrew run`.
func (c *Crew) Submit(tasks string, flags ...string) *Run {
	c.t.Helper()
	return c.SubmitFile(c.File(tasks), flags...)
}

// SubmitFile starts a workflow with `axcrew run`.
func (c *Crew) SubmitFile(path string, flags ...string) *Run {
	c.t.Helper()
	return c.RunWithID(c.Axcrew(append([]string{"run", "--detach", path}, flags...)...))
}

// RunWithID returns a run that has been submitted.
func (c *Crew) RunWithID(id string) *Run { return &Run{proto.RunID(id), c} }

func (r *Run) String() string { return string(r.ID) }

// Await waits for the run's first event of a kind. An empty task matches all.
func (r *Run) Await(kind, task string) events.Event {
	r.crew.t.Helper()
	return r.AwaitNth(1, kind, task)
}

// AwaitNth is [Run.Await] for the nth such event.
func (r *Run) AwaitNth(n int, kind, task string) events.Event {
	r.crew.t.Helper()
	return r.crew.AwaitEvent(client.Filter{Run: r.ID, Task: task, Kinds: []string{kind}}, func(events.Event) bool {
		n--
		return n == 0
	})
}

// AwaitOutput waits until a task has printed text.
func (r *Run) AwaitOutput(task, text string) {
	r.crew.t.Helper()
	var printed []byte
	r.crew.AwaitEvent(client.Filter{Run: r.ID, Task: task, Kinds: []string{"task.output"}}, func(e events.Event) bool {
		printed = append(printed, e.Payload.(events.TaskOutput).Bytes()...)
		return strings.Contains(string(printed), text)
	})
}

// AwaitApproval waits for the run's nth request to a person.
func (r *Run) AwaitApproval(n int) events.PermissionRequested {
	r.crew.t.Helper()
	return r.AwaitNth(n, "permission.requested", "").Payload.(events.PermissionRequested)
}

// Expect waits for the run to end with a status, and checks that its log replays.
func (r *Run) Expect(status proto.RunStatus) {
	t := r.crew.t
	t.Helper()
	run, err := r.crew.Client.Wait(r.crew.Context(), r.ID)
	if err != nil || run.Status != status {
		t.Fatalf("the run is %s (%v), want %s\n%s", run.Status, err, status, r.crew.story(r.ID))
	}
	replay, err := r.crew.Client.Replay(r.crew.Context(), r.ID)
	Must(t, err)
	Equal(t, replay.Mismatch, "")
}

// Task describes one of the run's tasks.
func (r *Run) Task(name string) proto.Task {
	r.crew.t.Helper()
	run, err := r.crew.Client.Run(r.crew.Context(), r.ID)
	Must(r.crew.t, err)
	return run.Tasks[slices.IndexFunc(run.Tasks, func(t proto.Task) bool { return t.Name == name })]
}

var progressLine = regexp.MustCompile(`(?m)^(Fetching|Pushing) \S+: .*(\n|$)`)

// Logs returns what `axcrew logs` prints of a task, without the last line end, or the progress that only a slow machine shows.
func (r *Run) Logs(task string) string {
	r.crew.t.Helper()
	return strings.TrimSuffix(progressLine.ReplaceAllString(r.crew.Axcrew("logs", r.String(), task), ""), "\n")
}

// Events returns the run's events so far, of the given kinds or of all.
func (r *Run) Events(kinds ...string) (all []events.Event) {
	r.crew.t.Helper()
	for e, err := range r.crew.Client.History(r.crew.Context(), client.Filter{Run: r.ID, Kinds: kinds}) {
		Must(r.crew.t, err)
		all = append(all, e)
	}
	return all
}
