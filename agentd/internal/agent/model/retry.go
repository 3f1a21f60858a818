package model

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	maxAttempts = 5
	firstDelay  = 500 * time.Millisecond
	maxDelay    = 30 * time.Second
	// A service that asks for more patience than this is out of quota, not busy.
	maxRetryAfter = 10 * time.Minute
)

// Retry repeats the requests that may succeed later.
type Retry struct {
	// Patient waits for an unreachable service for as long as the context lasts.
	Patient bool
	// Waiting is told of each failure that will be retried. What was streamed before it is void.
	Waiting func(cause error, delay time.Duration)
}

// Complete is [Provider.Complete], with back-off and jitter between attempts.
func (r Retry) Complete(ctx context.Context, p Provider, req Request, stream func(Delta)) (Reply, error) {
	attempts := 0
	for ceiling := firstDelay; ; ceiling = min(2*ceiling, maxDelay) {
		reply, err := p.Complete(ctx, req, stream)
		if err != nil && ctx.Err() != nil {
			return Reply{}, context.Cause(ctx)
		}
		e, ok := errors.AsType[*Error](err)
		if !ok || e.Failure == Refused || e.Failure == Overflow {
			return reply, err
		}
		if e.RetryAfter > maxRetryAfter {
			return Reply{}, fmt.Errorf("%w (it asks to be tried again in %s)", err, e.RetryAfter.Round(time.Second))
		}
		if e.Failure != Unreachable || !r.Patient {
			attempts++
		}
		if attempts == maxAttempts {
			return Reply{}, fmt.Errorf("%w (tried %d times)", err, attempts)
		}
		delay := max(e.RetryAfter, ceiling/2+rand.N(ceiling/2))
		r.Waiting(err, delay)
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return Reply{}, context.Cause(ctx)
		}
	}
}
