// Package dag is the state machine of a run.
//
// It has no I/O, clock, randomness or goroutines. A [Run] changes only by
// applying events. Each method that takes the time is a decision: it returns
// the events that follow from one input, having already applied them. The
// first event of a decision records its input, which is how [Replay] can make
// every decision again from the log alone.
package dag

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/axcrew/axcrew/dag/internal/heap"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Run is the state of one run.
type Run struct {
	id proto.RunID
	// RunPlanned has the plan without its tasks.
	events.RunPlanned
	status proto.RunStatus
	// cancelling is the latest request to cancel, since any retry.
	cancelling         *events.RunCancelling
	startedAt, endedAt time.Time
	// idle is the time between each end and the retry or reply that followed it.
	idle time.Duration

	tasks  []*task
	byName map[string]*task
	groups map[string]*group
	tally
	// queued is whether the run waits for its turn in its concurrency group, as it has since openedAt.
	queued   bool
	openedAt time.Time
	// replies has what became of each idempotency key, and revisions counts each loop's since a person last stepped in.
	replies   map[string]proto.Replied
	revisions map[loop]int
	size      size
	// timers holds the tasks that have a deadline.
	timers *heap.Set[*task]

	approvals   []*proto.Approval
	byRequestID map[proto.RequestID]*proto.Approval

	// usage is the total. spent is the part since the last retry, which the budget bounds.
	usage, spent proto.Usage
	// charges divides usage, and is in the order of time.
	charges []proto.Charge
	// prompts has those of the first agents that were submitted.
	prompts []string

	lineage
	// spare is set only in a [Run.Part].
	spare []proto.Task
}

type task struct {
	heap.Seat
	spec     *proto.TaskSpec
	position int
	// reviewed is whether a gate follows it.
	reviewed          bool
	needs, dependants []*task
	// unended counts the needs, and the tasks of its growth, that have not ended.
	unended int
	// group is nil outside a matrix or a delegation, and thread unless the task is an agent's.
	group  *group
	thread *thread
	family
	// attempts counts those ever started, so a retry of the run does not reset it.
	attempts int
	// skipped is how many numbers the next attempt passes over.
	skipped int
	usage   proto.Usage
	// deadline is the task's rank in Run.timers.
	deadline time.Time
	progress
}

// progress is what a retry or a revision forgets about a task.
type progress struct {
	status proto.TaskStatus
	// filled is spec with its expressions filled in. It is fixed from the
	// moment that a person could have been shown it.
	filled *proto.TaskSpec
	// start is where the task's needs left the repositories, and is fixed with
	// filled. heads is where the task leaves them, once it has ended.
	start, heads proto.Heads
	approved     bool
	asking       []*proto.Approval
	lateWork
	// seated is whether the task counts against its group's limit.
	seated bool
	// Once its attempt has ended, a stale task runs again on its needs' new work, and a recalled one to read a message.
	stale, recalled bool
	// tearsDown is whether a cancelled run still lets the task run, which it must have done by tearDownBy.
	tearsDown  bool
	tearDownBy time.Time
	// afterStart is set on a task that has ended, if some task upstream of it had started.
	afterStart bool
	// due is when a pending task is tried again, or a ready one stops waiting for a device.
	due      time.Time
	failures int
	doubted  bool
	// afterFailure is whether the task or anything upstream of it failed.
	afterFailure bool
	// suspend is whether a person wants the task set aside. Its status follows once it is.
	suspend                bool
	preparedAt, switchedAt time.Time

	live               *attempt
	device             proto.DeviceID
	deviceName         string
	startedAt, endedAt time.Time
	result             proto.Result
}

// attempt is what is known of a task only while a device holds it.
type attempt struct {
	// serial is that of the last report taken.
	serial proto.Serial
	usage  proto.Usage
	// logged is how many bytes of output and updates it has put in the log.
	logged int
	// lostAt is set while the device is silent.
	lostAt time.Time
	// stop is set once the device is told to stop, which it has until stopBy to confirm.
	stop        events.TaskStopping
	stopBy      time.Time
	resolutions []proto.Resolution
	// steering has the thread's messages from the one numbered messages.Before.
	steering []string
	messages proto.Messages
	// asked has the keys of its delegations, with whether each is unanswered, and latest is the last.
	asked    map[string]bool
	latest   proto.Delegation
	gathered []proto.Gathered
	// delegated has the tasks that it has added.
	delegated []*task
	// delivering is whether only its work is left to hand on.
	delivering bool
	// announced is the last commit that it has said it would push.
	announced proto.RepoCommit
}

// newRun returns a run that has no tasks yet.
func newRun(id proto.RunID, planned events.RunPlanned) *Run {
	return &Run{
		id:          id,
		RunPlanned:  planned,
		lineage:     newLineage(planned.Plan),
		status:      proto.RunRunning,
		tally:       tally{counts: map[proto.TaskStatus]int{}},
		groups:      map[string]*group{},
		replies:     map[string]proto.Replied{},
		revisions:   map[loop]int{},
		byRequestID: map[proto.RequestID]*proto.Approval{},
		timers: heap.New(func(a, b *task) bool {
			return cmp.Or(a.deadline.Compare(b.deadline), cmp.Compare(a.position, b.position)) < 0
		}),
	}
}

// ID returns the run's ID.
func (r *Run) ID() proto.RunID { return r.id }

// Ended reports whether only a retry or a reply can change the run.
func (r *Run) Ended() bool { return r.status != proto.RunRunning }

// Names yields those of the run's tasks, in order.
func (r *Run) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, t := range r.tasks {
			if !yield(t.spec.Name) {
				return
			}
		}
	}
}

// Standing is what placement needs to know of a task.
type Standing struct {
	Position int
	// Spec has its expressions filled in, if the task is ready or held.
	Spec             *proto.TaskSpec
	Ready, Suspended bool
	// Prefers is the device that has the session of an agent which has been ready since ReadyAt.
	Prefers proto.DeviceID
	ReadyAt time.Time
	// Holder is the device that holds Attempt, if any does.
	Holder  proto.DeviceID
	Attempt proto.AttemptID
}

// Standing returns where one of the run's tasks stands.
func (r *Run) Standing(name string) Standing {
	t := r.byName[name]
	s := Standing{Position: t.position, Spec: t.filled, Ready: t.status == proto.TaskReady, Suspended: t.status == proto.TaskSuspended}
	if t.live != nil {
		s.Holder, s.Attempt = t.device, r.attemptID(t)
	}
	if s.Ready && s.Spec.Continues {
		s.Prefers, s.ReadyAt = t.thread.device, t.due.Add(-t.queueTimeout())
	}
	return s
}

func (r *Run) attemptID(t *task) proto.AttemptID {
	return proto.AttemptID{Run: r.id, Task: t.spec.Name, Number: t.attempts}
}

// held returns the task whose current attempt is id and is held by device, or nil.
func (r *Run) held(id proto.AttemptID, device proto.DeviceID) *task {
	if t := r.byName[id.Task]; t != nil && t.live != nil && t.attempts == id.Number && t.device == device {
		return t
	}
	return nil
}

// Assignment returns what a device needs to run the task's current attempt.
func (r *Run) Assignment(name string) proto.Assignment {
	t := r.byName[name]
	spec := *t.filled
	// The device has no use for the graph, and a join can have a great many needs.
	spec.Needs, spec.If, spec.Device, spec.Flow = nil, "", nil, proto.Flow{}
	return proto.Assignment{
		Attempt: r.attemptID(t), Task: spec, Atespace: r.Plan.Atespace, Submitter: r.Submitter,
		Handover: r.handover(t), Images: r.pinnedImages(t.spec), Messages: t.live.messages, Continuation: r.continuation(t),
		Opened: r.openedBy(t),
	}
}

// Order returns all that device should know about an attempt that it believes it holds.
func (r *Run) Order(id proto.AttemptID, device proto.DeviceID) proto.Order {
	t := r.held(id, device)
	if t == nil {
		return proto.Order{Attempt: id, Stop: proto.CauseCancelled}
	}
	return proto.Order{
		Attempt:     id,
		Stop:        t.live.stop.Cause,
		Suspend:     t.suspend,
		Finished:    t.live.delivering,
		Announced:   t.live.announced,
		Bases:       maps.Clone(r.bases),
		Resolutions: slices.Clip(t.live.resolutions),
		Steering:    slices.Clip(t.live.steering),
		Gathered:    slices.Clip(t.live.gathered),
	}
}
