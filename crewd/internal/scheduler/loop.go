// Package scheduler drives the pure [crew.Crew] from the real world.
//
// One goroutine owns the state. It takes all the inputs that are waiting,
// decides, commits the resulting events to the log, and only then answers.
package scheduler

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/catalog"
	"github.com/axcrew/axcrew/crewd/internal/objects"
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxBatch bounds the inputs that share one commit.
	maxBatch = 1024
	// recoveryPause keeps a log that cannot be written from being hammered.
	recoveryPause = 500 * time.Millisecond
)

// Parts are what a scheduler works with.
type Parts struct {
	Log     *eventlog.Log
	Feed    *feed.Feed
	Index   *readmodel.Store
	Objects *objects.Store
	Access  *access.Registry
	Devices Devices
	// Failed is called, and must not wait, whenever the log cannot be written or read back.
	Failed func()
	// Room refuses if the disk is too full for new work.
	Room func() error
	// Clock tells the time that decisions go by.
	Clock  func() time.Time
	Logger *slog.Logger
}

// Devices is how the scheduler reaches devices unasked. Neither method waits for them.
type Devices interface {
	Wake(proto.DeviceID)
	Disconnect(proto.DeviceID)
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	Parts
	inputs  chan input
	stopped chan struct{}
	metrics metrics
	saved   atomic.Pointer[catalog.Catalog]
	// planning has room for the one large file that may be read at a time.
	planning chan struct{}
	// deleting is held while retention deletes. It guards purged, which says that the latest deletion is known to be complete.
	deleting sync.Mutex
	purged   bool

	// The rest belongs to the loop.
	crew   *crew.Crew
	agents proto.AgentSettings
	head   eventlog.Head
	now    time.Time
	// nextDue is the earliest time that a Schedule waits for.
	nextDue time.Time
	// postponed says that a Schedule is due, and waits for its turn at planning.
	postponed bool
	// restored says that the state has just been read from the log, and no step has been taken since.
	restored bool
	// horizon is the latest deletion. Its runs may be partly gone.
	horizon events.HorizonMoved
	// own has the events of this batch that the crew did not decide, and keys its idempotency keys.
	own  []events.Event
	keys map[string]readmodel.Submission
	// mustLead says that this batch's answers would do harm if they came from a scheduler that has been replaced.
	mustLead bool
	// draft replaces saved once this batch is committed.
	draft *catalog.Catalog
}

// input is something for the loop to do. Both functions run on its goroutine.
type input struct {
	decide func()
	// done is told whether the decisions were committed. decide may not have run if they were not.
	done func(error)
}

var errUnavailable = proto.Errorf(proto.CodeUnavailable, "the gateway is stopping, or cannot write to its log").
	WithHint("Try again. If this lasts, check its free disk space, and that a majority of its nodes is up.")

// Open restores the state from the log. Nothing moves until [Scheduler.Run].
func Open(ctx context.Context, parts Parts) (*Scheduler, error) {
	s := &Scheduler{Parts: parts, inputs: make(chan input, maxBatch), stopped: make(chan struct{}), metrics: newMetrics(), planning: make(chan struct{}, 1)}
	return s, s.restore(ctx)
}

// Run schedules until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	defer close(s.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var batch []input
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case in := <-s.inputs:
			batch = append(batch, in)
		}
		for len(batch) < maxBatch && len(s.inputs) > 0 {
			batch = append(batch, <-s.inputs)
		}
		if err := s.step(ctx, batch); err != nil {
			s.recover(ctx, err)
		}
		if ctx.Err() != nil {
			return // the state may be ahead of the log
		}
		timer.Reset(s.rest())
	}
}

// rest returns how long the loop has nothing to do, if no input comes.
func (s *Scheduler) rest() time.Duration {
	now, rest := s.Clock(), time.Duration(math.MaxInt64)
	if deadline := s.crew.Deadline(); !deadline.IsZero() {
		rest = deadline.Sub(now)
	}
	if s.postponed {
		rest = min(rest, planningRetry)
	} else if !s.nextDue.IsZero() {
		rest = min(rest, s.nextDue.Sub(now), wallCheck)
	}
	return rest
}

// clock returns the time as the log stores it, so that a replay sees the same.
func (s *Scheduler) clock() time.Time { return s.Clock().UTC().Truncate(time.Millisecond) }

func (s *Scheduler) step(ctx context.Context, batch []input) error {
	s.now, s.own, s.draft, s.keys = s.clock(), nil, nil, map[string]readmodel.Submission{}
	s.mustLead = false
	s.crew.Tick(s.now)
	if s.restored { // the log may be from a release that let a revoked author's Schedules go on
		s.restored = false
		s.pauseWithdrawn()
	}
	s.fireSchedules()
	for _, in := range batch {
		in.decide()
	}
	decided := s.crew.Drain()
	if err := s.commit(ctx, decided); err != nil {
		for _, in := range batch {
			in.done(errUnavailable)
		}
		return err
	}
	for _, id := range decided.Wake {
		s.Devices.Wake(id)
	}
	for _, in := range batch {
		in.done(nil)
	}
	return nil
}

func (s *Scheduler) commit(ctx context.Context, decided crew.Decisions) error {
	if len(decided.Events)+len(s.own) == 0 && !s.mustLead {
		return nil
	}
	if len(decided.Events)+len(s.own) == 0 {
		s.emit(events.StillLeading{})
	}
	batch, began := slices.Concat(s.own, decided.Events), time.Now()
	commits, err := s.Log.Append(ctx, s.head, batch)
	if err != nil {
		return err
	}
	s.metrics.committed(batch, time.Since(began))
	s.head = commits[len(commits)-1].Head
	if s.draft != nil {
		s.saved.Store(s.draft)
		s.nextDue = s.draft.NextDue()
	}

	change := readmodel.Change{
		Position: s.head.Position, Keys: s.keys, Approvals: decided.Approvals, Seen: map[proto.DeviceID]time.Time{},
	}
	for _, r := range decided.Runs {
		change.Runs = append(change.Runs, s.indexed(r))
	}
	for _, e := range decided.Events {
		switch e.Payload.(type) {
		case events.DeviceOnline, events.DeviceUnreachable:
			change.Seen[e.Device] = e.Time
			s.Logger.Info(string(e.Kind()), "device", e.Device)
		case events.DevicePaired:
			s.Access.Apply(e)
		case events.DeviceRevoked:
			s.Access.Apply(e)
			s.Devices.Disconnect(e.Device)
		}
	}
	s.Index.Update(change)
	s.Feed.Publish(commits)
	return nil
}

// recover replaces the state, which is ahead of the log, with what the log
// really has. Until that works, it refuses every input.
func (s *Scheduler) recover(ctx context.Context, err error) {
	for ; err != nil && ctx.Err() == nil; err = s.restore(ctx) {
		s.Logger.Error("the log cannot be written; reading it again", "error", err)
		s.Failed()
		for pause := time.After(recoveryPause); pause != nil; {
			select {
			case <-ctx.Done():
				return
			case in := <-s.inputs:
				in.done(errUnavailable)
			case <-pause:
				pause = nil
			}
		}
	}
}

func (s *Scheduler) enqueue(ctx context.Context, in input) error {
	select {
	case s.inputs <- in:
		return nil
	case <-s.stopped:
		return errUnavailable
	case <-ctx.Done():
		return ctx.Err()
	}
}

// do runs decide in the loop. If that succeeds, it waits for the commit and
// returns what describe, run in the loop too, makes of the new state.
func do[T any](ctx context.Context, s *Scheduler, decide func() error, describe func() T) (T, error) {
	var (
		value, none T
		refusal     error
		done        = make(chan error, 1)
	)
	err := s.enqueue(ctx, input{
		decide: func() { refusal = decide() },
		done: func(err error) {
			if err = cmp.Or(err, refusal); err == nil {
				value = describe()
			}
			done <- err
		},
	})
	if err != nil {
		return none, err
	}
	select {
	case err := <-done:
		return value, err
	case <-s.stopped:
		return none, errUnavailable
	}
}

// look returns what describe makes of the committed state.
func look[T any](ctx context.Context, s *Scheduler, describe func() T) (T, error) {
	return do(ctx, s, func() error { return nil }, describe)
}

// change is [do] for a decision that yields its own result.
func change[T any](ctx context.Context, s *Scheduler, decide func() (T, error)) (T, error) {
	var value T
	return do(ctx, s, func() (err error) {
		value, err = decide()
		return err
	}, func() T { return value })
}
