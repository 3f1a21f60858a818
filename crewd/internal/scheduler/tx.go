package scheduler

import (
	"context"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag/crew"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// transaction is something for the loop to do. Both functions run on its goroutine.
type transaction struct {
	decide func(*Tx) error
	// done is given decide's error once the batch is committed. If that fails, it is given errUnavailable, and decide may not have run.
	done func(error)
}

// Do runs decide in the loop, and returns its result once all that it did or saw
// is in the log. Nothing is rolled back, so decide must refuse before it changes anything.
// Every other transaction waits for it: read files, the index and the log beforehand.
func Do[T any](ctx context.Context, s *Scheduler, decide func(*Tx) (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	err := s.post(ctx, transaction{
		decide: func(tx *Tx) (err error) {
			value, err = decide(tx)
			return err
		},
		done: func(err error) { done <- err },
	})
	if err == nil {
		select {
		case err = <-done:
		case <-s.stopped:
			err = errUnavailable
		}
	}
	if err != nil {
		return none, err
	}
	return value, nil
}

// Do is the function [Do] for a transaction without a result.
func (s *Scheduler) Do(ctx context.Context, decide func(*Tx) error) error {
	_, err := Do(ctx, s, func(tx *Tx) (struct{}, error) { return struct{}{}, decide(tx) })
	return err
}

// Record commits an event that needs no decision.
func (s *Scheduler) Record(ctx context.Context, p events.Payload) error {
	return s.Do(ctx, func(tx *Tx) error {
		tx.Emit(p)
		return nil
	})
}

// post is the only way into the loop.
func (s *Scheduler) post(ctx context.Context, t transaction) error {
	select {
	case s.waiting <- t:
		return nil
	case <-s.stopped:
		return errUnavailable
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Tx is what a transaction decides with. All those of a batch share it, and none may keep it.
type Tx struct {
	Now  time.Time
	Crew *crew.Crew

	scheduler *Scheduler
	emitted   []events.Event
	// keys has the idempotency keys that this batch is the first to use.
	keys                 map[string]readmodel.Submission
	afterCommit          []func()
	mustWrite, endsEpoch bool
}

// Emit records an event that belongs to no run's decisions. It takes effect at once, so that later transactions of the batch see it.
func (tx *Tx) Emit(p events.Payload) {
	e := events.Event{Time: tx.Now, Payload: p}
	switch p := p.(type) {
	case events.RunArchived:
		e.Run = p.Run.ID
	case events.HorizonMoved:
		tx.scheduler.horizon, tx.endsEpoch = p, true
	}
	tx.emitted = append(tx.emitted, e)
	for _, state := range tx.scheduler.states {
		state.Apply(e)
	}
}

// HasEmitted reports whether any transaction of this batch has called [Tx.Emit].
func (tx *Tx) HasEmitted() bool { return len(tx.emitted) > 0 }

// Seq returns that of the last event committed.
func (tx *Tx) Seq() uint64 { return tx.scheduler.head.Seq }

// Horizon returns the latest deletion on record.
func (tx *Tx) Horizon() events.HorizonMoved { return tx.scheduler.horizon }

// AfterCommit has the loop call do once the batch is in the log, before anything is shown or answered.
func (tx *Tx) AfterCommit(do func()) { tx.afterCommit = append(tx.afterCommit, do) }

// DecideIfLive lets a request act on a run. It does nothing to one that has ended, or that refuses.
func (tx *Tx) DecideIfLive(id proto.RunID, request crew.Request) {
	if r := tx.Crew.Run(id); r != nil {
		_ = tx.Crew.Decide(r, request)
	}
}

func (tx *Tx) settle() {
	for _, state := range tx.scheduler.states {
		state.Settle(tx)
	}
}

func (tx *Tx) finish() {
	for _, do := range tx.afterCommit {
		do()
	}
}

// Fence keeps any earlier scheduler from writing, and returns a term that is higher than that one's.
func (s *Scheduler) Fence(ctx context.Context) (uint64, error) {
	var term uint64
	err := s.Do(ctx, func(tx *Tx) error {
		tx.mustWrite = true
		tx.AfterCommit(func() { term = uint64(s.head.Position) })
		return nil
	})
	return term, err
}
