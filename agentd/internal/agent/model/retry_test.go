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
		"busy":         {flaky{err: &Error{Failure: Busy}, failures: 99}, true, true, 100, 20 * time.Minute, time.Hour},
		"no credit":    {flaky{err: &Error{Failure: Exhausted}, failures: 99}, true, false, 1, 0, 0},
		"unreachable":  {flaky{err: &Error{Failure: Unreachable}, failures: 99}, false, false, 5, time.Second, time.Minute},
		"waited for":   {flaky{err: &Error{Failure: Unreachable}, failures: 99}, true, true, 100, 20 * time.Minute, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := Retry{c.patient, 0, func(error, time.Duration) {}}.Complete(t.Context(), &c.provider, Request{}, nil)
			if took := time.Since(start); (err == nil) != c.ok || c.provider.calls != c.calls || took < c.least || took > c.most {
				t.Errorf("%s: %v after %d calls and %s", name, err, c.provider.calls, took)
			}
		})
	}
}

func TestBusyServiceIsTriedForMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, retry := time.Now(), Retry{WhileBusy: 5 * time.Minute, Waiting: func(error, time.Duration) {}}
		_, err := retry.Complete(t.Context(), &flaky{err: &Error{Failure: Busy}, failures: 99}, Request{}, nil)
		if took := time.Since(start); err == nil || took < 5*time.Minute || took > 6*time.Minute {
			t.Errorf("%v after %s", err, took)
		}
	})
}

func TestAgentsThatShareAQuotaBackOffTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var quota Quota
		_, _ = quota.Share(&flaky{err: &Error{Failure: Busy, RetryAfter: time.Minute, Message: "slow down"}, failures: 1}).Complete(t.Context(), Request{}, nil)
		start, other, told := time.Now(), &flaky{}, ""
		retry := Retry{Waiting: func(cause error, _ time.Duration) { told = cause.Error() }}
		_, err := retry.Complete(t.Context(), quota.Share(other), Request{}, nil)
		if took := time.Since(start); err != nil || took != time.Minute || other.calls != 1 || told != "slow down" {
			t.Errorf("%v after %s and %d calls, told %q", err, took, other.calls, told)
		}
	})
}
