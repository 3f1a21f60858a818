// Package resources changes what a gateway has saved: manifests, notifiers and the
// limits on subagents. It starts the runs of applied Tasks, and fires Schedules.
package resources

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/crewd/internal/catalog"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
)

// Parts are what a store works with.
type Parts struct {
	Scheduler *scheduler.Scheduler
	Access    *access.Registry
	// Room refuses if the disk is too full for new work.
	Room   func() error
	Clock  func() time.Time
	Logger *slog.Logger
}

// Store keeps a catalog in step with the log, as a [scheduler.State]. It is safe for concurrent use.
type Store struct {
	parts     Parts
	committed atomic.Pointer[catalog.Catalog]
	// planning has room for the one large file that may be read at a time.
	planning chan struct{}
	// recheck has [Store.FireSchedules] look at the Schedules again.
	recheck chan struct{}

	// hooked maps a Trigger to the time of its last webhook.
	hooked sync.Map

	// The rest belongs to the scheduler's loop. current has the changes of the batch under way.
	current *catalog.Catalog
	nextDue time.Time
	// unsettled says that a Schedule may have outlived its author's access.
	unsettled bool
}

// New returns a store, which is usable once the scheduler has been opened with it.
func New(parts Parts) *Store {
	return &Store{parts: parts, planning: make(chan struct{}, 1), recheck: make(chan struct{}, 1)}
}

// Catalog returns what is saved, as committed. It must not be changed.
func (s *Store) Catalog() *catalog.Catalog { return s.committed.Load() }

// Within returns what is saved as a transaction sees it. It must be neither changed nor kept.
func (s *Store) Within(*scheduler.Tx) *catalog.Catalog { return s.current }

// Restore implements [scheduler.State].
func (s *Store) Restore(log []events.Event) {
	s.current, s.unsettled = catalog.New(), true
	for _, e := range log {
		s.current.Apply(e)
	}
	s.Committed(nil)
}

// Apply implements [scheduler.State].
func (s *Store) Apply(e events.Event) {
	if s.current == s.Catalog() {
		s.current = s.current.Clone()
	}
	s.current.Apply(e)
	switch e.Payload.(type) {
	case events.TokenRevoked, events.ResourceApplied, events.ScheduleSwitched:
		s.unsettled = true
	}
}

// Settle implements [scheduler.State].
func (s *Store) Settle(tx *scheduler.Tx) {
	if s.unsettled {
		s.pauseWithdrawn(tx)
		s.unsettled = false
	}
	if isDue(s.nextDue, tx.Now) { // the clock may have been set
		s.askRecheck()
	}
}

// Committed implements [scheduler.State].
func (s *Store) Committed([]events.Event) {
	if s.current != s.Catalog() {
		s.committed.Store(s.current)
		s.nextDue = s.current.NextDue()
		s.askRecheck()
	}
}

func (s *Store) askRecheck() {
	select {
	case s.recheck <- struct{}{}:
	default:
	}
}
