package model

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	maxAttempts = 5
	firstDelay  = 500 * time.Millisecond
	maxDelay    = 30 * time.Second
	// maxRetryAfter is the longest wait that a service can ask of a caller who is not Patient.
	maxRetryAfter = 10 * time.Minute
)

// Retry repeats the requests that may succeed later, a few times unless it is told to wait.
type Retry struct {
	// Patient waits for a service that is busy or unreachable for as long as the context lasts.
	Patient bool
	// WhileBusy is the least time for which a busy service is tried.
	WhileBusy time.Duration
	// Waiting is told of each failure that will be retried. What was streamed before it is void.
	Waiting func(cause error, delay time.Duration)
}

// Complete is [Provider.Complete], with back-off and jitter between attempts.
func (r Retry) Complete(ctx context.Context, p Provider, req Request, stream func(Delta)) (Reply, error) {
	start, counted := time.Now(), 0
	for attempt := 1; ; attempt++ {
		reply, err := p.Complete(ctx, req, stream)
		if err != nil && ctx.Err() != nil {
			return Reply{}, context.Cause(ctx)
		}
		e, ok := errors.AsType[*Error](err)
		if !ok || !e.Passing() {
			return reply, err
		}
		if !r.Patient || e.Failure == Transient {
			counted++
			if e.RetryAfter > maxRetryAfter {
				return Reply{}, fmt.Errorf("%w (it asks to be tried again in %s)", err, e.RetryAfter.Round(time.Second))
			}
			if counted >= maxAttempts && (e.Failure != Busy || time.Since(start) >= r.WhileBusy) {
				return Reply{}, fmt.Errorf("%w (tried %d times)", err, attempt)
			}
		}
		delay := max(e.RetryAfter, backOff(attempt))
		r.Waiting(err, delay)
		if !sleep.For(ctx, delay) {
			return Reply{}, context.Cause(ctx)
		}
	}
}

// backOff is the wait after a number of failures in a row.
func backOff(failures int) time.Duration {
	ceiling := min(firstDelay<<min(failures-1, 10), maxDelay)
	return ceiling/2 + rand.N(ceiling/2)
}

// A Quota is a limit that several agents share. Once the service has told one
// of them that it is busy, none sends a request until the delay is over.
type Quota struct {
	mu       sync.Mutex
	refusal  Error
	failures int
	until    time.Time
}

// Share returns p, with its requests held to q.
func (q *Quota) Share(p Provider) Provider { return sharing{p, q} }

type sharing struct {
	Provider
	quota *Quota
}

func (s sharing) Complete(ctx context.Context, req Request, stream func(Delta)) (Reply, error) {
	if err := s.quota.admit(); err != nil {
		return Reply{}, err
	}
	reply, err := s.Provider.Complete(ctx, req, stream)
	s.quota.record(err)
	return reply, err
}

// admit repeats the last refusal, with the time that is left of its delay.
func (q *Quota) admit() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	refusal := q.refusal
	if refusal.RetryAfter = time.Until(q.until); refusal.RetryAfter > 0 {
		return &refusal
	}
	return nil
}

// record puts the shared delay in a busy service's error. Requests that were refused together count as one.
func (q *Quota) record(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Failure != Busy {
		q.failures = 0
		return
	}
	left := time.Until(q.until)
	if left <= 0 {
		q.failures++
		left = backOff(q.failures)
	}
	e.RetryAfter = max(e.RetryAfter, left)
	// A longer delay is asked about again, since the account may have been topped up.
	q.refusal, q.until = *e, time.Now().Add(min(e.RetryAfter, maxRetryAfter))
}
