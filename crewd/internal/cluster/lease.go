package cluster

import (
	"sync"
	"time"
)

// A Lease is the time in which no other node can have been elected, so that a leader's state is the latest.
// Once it has run out it cannot be renewed: what a frozen node hears as it wakes was said long ago,
// and only a write to the log shows that it still leads. It is safe for concurrent use.
type Lease struct {
	mu    sync.Mutex
	until time.Time
}

// NewLease returns a lease that lasts until a time. The write that shows who leads must come after it.
func NewLease(until time.Time) *Lease { return &Lease{until: until} }

// Holds reports whether the lease has yet to run out. A nil lease never does.
func (l *Lease) Holds(now time.Time) bool {
	if l == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.holds(now)
}

// Renew moves the end of a lease that still holds.
func (l *Lease) Renew(now, until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds(now) {
		l.until = until
	}
}

// holds asks both clocks, since the monotonic one stands still while the machine sleeps.
func (l *Lease) holds(now time.Time) bool {
	return now.Before(l.until) && now.Round(0).Before(l.until.Round(0))
}
