package model

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// flaky fails a number of times, and then succeeds.
type flaky struct {
	err             *Error
	failures, calls int
}

func (f *flaky) Complete(context.Context, Request, func(Delta)) (Reply, error) {
	if f.calls++; f.calls <= f.failures {
		return Reply{}, f.err
	}
	return Reply{}, nil
}

func TestRetry(t *testing.T) {
	for name, c := range map[string]struct {
		provider    flaky
		patient, ok bool
		calls       int
		least, most time.Duration
	}{
		"refused":      {provider: flaky{err: &Error{}, failures: 1}, calls: 1},
		"bounded":      {flaky{err: &Error{Failure: Transient}, failures: 99}, true, false, 5, 3750 * time.Millisecond, 7500 * time.Millisecond},
		"retry after":  {flaky{err: &Error{Failure: Transient, RetryAfter: time.Minute}, failures: 1}, false, true, 2, time.Minute, time.Minute},
		"out of quota": {provider: flaky{err: &Error{Failure: Transient, RetryAfter: time.Hour}, failures: 1}, calls: 1},
		"unreachable":  {flaky{err: &Error{Failure: Unreachable}, failures: 99}, false, false, 5, time.Second, time.Minute},
		"waited for":   {flaky{err: &Error{Failure: Unreachable}, failures: 99}, true, true, 100, 20 * time.Minute, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := Retry{c.patient, func(error, time.Duration) {}}.Complete(t.Context(), &c.provider, Request{}, nil)
			if took := time.Since(start); (err == nil) != c.ok || c.provider.calls != c.calls || took < c.least || took > c.most {
				t.Errorf("%s: %v after %d calls and %s", name, err, c.provider.calls, took)
			}
		})
	}
}
