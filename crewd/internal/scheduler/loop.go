// Package scheduler drives the pure [crew.Crew] from the real world.
//
// One goroutine owns the state. It takes all the transactions that are waiting,
// decides, commits the resulting events to the log, and only then answers. Other
// packages change their own [State] through the same loop, with [Do].
package scheduler

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
)

const (
	// maxBatch bounds the transactions that share one commit.
	maxBatch = 1024
	// recoveryPause keeps a log that cannot be written from being hammered.
	recoveryPause = 500 * time.Millisecond
)

// Parts are what a scheduler works with.
type Parts struct {
	Log     *eventlog.Log
	Feed    *feed.Feed
	Index   *readmodel.Store
	Devices Devices
	// Subagents returns the limits on the agents of a workflow. It must not wait.
	Subagents func(workflow string) proto.Subagents
	// URL is the address that others use.
	URL string
	// Failed is called, and must not wait, whenever the log cannot be written or read back.
	Failed func()
	// Clock tells the time that decisions go by.
	Clock  func() time.Time
	Logger *slog.Logger
}

// Devices is how the scheduler reaches devices unasked. Neither method waits for them.
type Devices interface {
	Wake(proto.DeviceID)
	Disconnect(proto.DeviceID)
}

// State is what another package folds from the events that belong to no run.
// Its methods are called by the loop, and must be quick.
type State interface {
	// Restore replaces the state with what follows from log.
	Restore(log []events.Event)
	// Apply takes an event that has been emitted, and is not yet committed.
	Apply(events.Event)
	// Settle emits whatever must follow from those events. It is called before the first transaction of a batch, and after each.
	Settle(*Tx)
	// Committed is given all the events of a batch once they are in the log.
	Committed([]events.Event)
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	parts   Parts
	states  []State
	waiting chan transaction
	stopped chan struct{}
	metrics metrics
	// epoch is the current [Epoch].
	epoch atomic.Uint64

	// The rest belongs to the loop.
	crew *crew.Crew
	head eventlog.Head
	// horizon is the latest deletion. Its runs may be partly gone.
	horizon events.HorizonMoved
	// recentKeys has the idempotency keys that were first used in this epoch.
	recentKeys map[string]readmodel.Submission
	copyRoom   copyRoom
	logSizes   logSizes
	changes    changes
}

var errUnavailable = proto.Errorf(proto.CodeUnavailable, "the gateway is stopping, or cannot write to its log").
	WithHint("Try again. If this lasts, check its free disk space, and that a majority of its nodes is up.")

// New returns a scheduler that has yet to be opened.
func New(parts Parts) *Scheduler {
	return &Scheduler{parts: parts, waiting: make(chan transaction, maxBatch), stopped: make(chan struct{}), metrics: newMetrics()}
}

// Open restores the scheduler and the given states from the log. Nothing moves until [Scheduler.Run].
func (s *Scheduler) Open(ctx context.Context, states ...State) error {
	s.states = states
	return s.restore(ctx)
}

// Run schedules until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	defer close(s.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var batch []transaction
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case t := <-s.waiting:
			batch = append(batch, t)
		}
		for len(batch) < maxBatch && len(s.waiting) > 0 {
			batch = append(batch, <-s.waiting)
		}
		if err := s.step(ctx, batch); err != nil {
			s.recover(ctx, err)
		}
		if ctx.Err() != nil {
			return // the state may be ahead of the log
		}
		if deadline := s.crew.Deadline(); deadline.IsZero() {
			timer.Stop()
		} else {
			timer.Reset(deadline.Sub(s.parts.Clock()))
		}
	}
}

// now returns the time as the log stores it, so that a replay sees the same.
func (s *Scheduler) now() time.Time { return s.parts.Clock().UTC().Truncate(time.Millisecond) }

func (s *Scheduler) step(ctx context.Context, batch []transaction) error {
	tx := &Tx{Now: s.now(), Crew: s.crew, scheduler: s, keys: map[string]readmodel.Submission{}}
	s.crew.Tick(tx.Now)
	tx.settle()
	refusals := make([]error, len(batch))
	for i, t := range batch {
		refusals[i] = t.decide(tx)
		tx.settle()
	}
	decided := s.crew.Drain()
	if err := s.commit(ctx, tx, decided); err != nil {
		for _, t := range batch {
			t.done(errUnavailable)
		}
		return err
	}
	for _, id := range decided.Wake {
		s.parts.Devices.Wake(id)
	}
	for i, t := range batch {
		t.done(refusals[i])
	}
	return nil
}

// commit writes a batch's events, if it has any, and then shows them.
func (s *Scheduler) commit(ctx context.Context, tx *Tx, decided crew.Decisions) error {
	batch := slices.Concat(tx.emitted, decided.Events)
	if len(batch) == 0 && tx.mustWrite {
		batch = []events.Event{{Time: tx.Now, Payload: events.StillLeading{}}}
	}
	if len(batch) == 0 {
		tx.finish()
		return nil
	}
	began := time.Now()
	commits, err := s.parts.Log.AppendCounting(ctx, s.head, batch, s.logged)
	if err != nil {
		return err
	}
	s.metrics.committed(batch, time.Since(began))
	before := s.head.Seq
	s.head = commits[len(commits)-1].Head
	for _, state := range s.states {
		state.Committed(batch)
	}
	s.changes.note(s.crew, decided, before, s.head.Seq)
	tx.finish()

	change := readmodel.Change{Position: s.head.Position, Keys: tx.keys, Approvals: decided.Approvals, Seen: map[proto.DeviceID]time.Time{}}
	for _, c := range commits {
		change.Copies = s.copyRoom.add(change.Copies, c)
		s.logSizes.add(c)
	}
	for _, r := range decided.Runs {
		change.Runs = append(change.Runs, indexed(r, s.head.Seq))
		if r.Ended() {
			delete(s.copyRoom, eventlog.OfRun(r.ID()))
			s.logSizes.end(r.ID(), s.head.Seq, &change)
		}
	}
	for _, e := range decided.Events {
		switch e.Payload.(type) {
		case events.DeviceOnline, events.DeviceUnreachable, events.DeviceOutdated:
			change.Seen[e.Device] = e.Time
			s.parts.Logger.Info(string(e.Kind()), "device", e.Device)
		case events.DeviceRevoked:
			s.parts.Devices.Disconnect(e.Device)
		}
	}
	s.parts.Index.Update(change)
	if tx.endsEpoch || len(s.recentKeys) > maxRecentKeys {
		s.beginEpoch()
	}
	s.parts.Feed.Publish(commits)
	return nil
}

// logged returns how much output an attempt has sent, or 0 if it has ended.
func (s *Scheduler) logged(id proto.AttemptID) int {
	if r := s.crew.Run(id.Run); r != nil {
		return r.Logged(id)
	}
	return 0
}

// recover replaces the state, which is ahead of the log, with what the log
// really has. Until that works, it refuses every transaction.
func (s *Scheduler) recover(ctx context.Context, err error) {
	for err != nil && ctx.Err() == nil {
		s.parts.Logger.Error("the log cannot be written; reading it again", "error", err)
		s.parts.Failed()
		for pause := time.After(recoveryPause); pause != nil; {
			select {
			case <-ctx.Done():
				return
			case t := <-s.waiting:
				t.done(errUnavailable)
			case <-pause:
				pause = nil
			}
		}
		err = s.restore(ctx)
	}
}
