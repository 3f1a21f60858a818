// Package feed hands committed events to any number of subscribers.
//
// A subscriber is only a cursor. It reads recent commits from memory and older
// ones from the log, so one that falls behind costs nothing and misses nothing.
package feed

import (
	"context"
	"iter"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// recentBytes bounds the commits kept in memory.
const recentBytes = 4 << 20

// Feed follows a log. It is safe for concurrent use.
type Feed struct {
	log *eventlog.Log
	// horizon is the highest seq that may have been deleted.
	horizon atomic.Uint64

	mu   sync.RWMutex
	head eventlog.Head
	// recent has every commit after the position since. Its elements never change.
	recent []commit
	since  eventlog.Position
	size   int
	// moved is closed when head moves.
	moved chan struct{}
}

type commit struct {
	eventlog.Commit
	// records is worked out for the first subscriber that wants it.
	records func() ([]eventlog.Record, error)
}

// New returns a feed that shows nothing until it is told the log's head.
func New(log *eventlog.Log) *Feed { return &Feed{log: log, moved: make(chan struct{})} }

// Head returns the end of what subscribers can see.
func (f *Feed) Head() eventlog.Head {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.head
}

// SkipTo moves the head over commits that were not published. Subscribers find them in the log.
func (f *Feed) SkipTo(head eventlog.Head) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recent, f.since, f.size = nil, head.Position, 0
	f.moveTo(head)
}

// Forget drops the commits that are in memory. Subscribers find in the log those that it still has.
func (f *Feed) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.recent, f.since, f.size = nil, f.head.Position, 0
}

// Publish shows commits that have just been written, in order. It never waits for a subscriber.
func (f *Feed) Publish(commits []eventlog.Commit) {
	if len(commits) == 0 {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range commits {
		f.recent, f.size = append(f.recent, commit{c, sync.OnceValues(c.Records)}), f.size+len(c.Data)
	}
	for f.size > recentBytes {
		oldest := f.recent[0]
		f.recent, f.since, f.size = f.recent[1:], oldest.Position, f.size-len(oldest.Data)
		if len(oldest.Data) > recentBytes/64 {
			f.recent = slices.Clone(f.recent) // or the old array would keep it alive
		}
	}
	f.moveTo(commits[len(commits)-1].Head)
}

func (f *Feed) moveTo(head eventlog.Head) {
	close(f.moved)
	f.head, f.moved = head, make(chan struct{})
}

// SetHorizon says that events up to seq are about to be deleted.
func (f *Feed) SetHorizon(seq uint64) { f.horizon.Store(seq) }

// Horizon returns the seq after which the log is whole.
func (f *Feed) Horizon() uint64 { return f.horizon.Load() }

// Check refuses a filter whose cursor is not in the log. A run's events are deleted all together, so its cursor is safe while it has any.
func (f *Feed) Check(filter Filter) error {
	const hint = "Read the present state, and subscribe after its seq."
	switch last, horizon := f.Head().Seq, f.horizon.Load(); {
	case filter.After > last:
		return proto.Errorf(proto.CodeGone, "the cursor %d is not in this gateway's log, which ends at %d", filter.After, last).WithHint(hint)
	case filter.After < horizon && filter.Run == "":
		return proto.Errorf(proto.CodeGone, "retention has passed the cursor %d: the log is whole only after %d", filter.After, horizon).WithHint(hint)
	}
	return nil
}

// Filter selects events. Its zero value selects all.
type Filter struct {
	// After excludes events up to this seq.
	After uint64
	Run   proto.RunID
	Task  string
	// Kinds holds kinds, or prefixes that end in *. So does Except, which overrules it.
	Kinds, Except []string

	gapsAllowed bool
}

// subjects returns the parts of the log that can have what the filter selects.
func (f Filter) subjects() []eventlog.Subject {
	wantsOutput := slices.ContainsFunc(eventlog.OutputKinds, f.selectsKind)
	switch {
	case f.Run != "" && wantsOutput:
		return []eventlog.Subject{eventlog.OfRun(f.Run), eventlog.OutputOf(f.Run, f.Task)}
	case f.Run != "":
		return []eventlog.Subject{eventlog.OfRun(f.Run)}
	case f.gapsAllowed && !wantsOutput: // any other reader needs every seq, to notice what retention deletes under it
		return []eventlog.Subject{eventlog.OfRun("*"), eventlog.Gateway}
	}
	return []eventlog.Subject{eventlog.All}
}

func (f Filter) selectsKind(kind events.Kind) bool {
	return (len(f.Kinds) == 0 || slices.ContainsFunc(f.Kinds, kind.Matches)) && !slices.ContainsFunc(f.Except, kind.Matches)
}

func (f Filter) selects(r eventlog.Record) bool {
	return r.Seq > f.After && (f.Task == "" || r.Task == f.Task) && f.selectsKind(r.Kind)
}

// History yields the selected events that have been committed so far, in order.
func (f *Feed) History(ctx context.Context, filter Filter) iter.Seq2[eventlog.Record, error] {
	return f.Follow(ctx, filter, func() bool { return false })
}

// Follow yields the selected events in order, each once. Whenever it has caught
// up it calls idle, and waits for more if that returns true. An error, the end
// of ctx included, is the last thing yielded.
func (f *Feed) Follow(ctx context.Context, filter Filter, idle func() bool) iter.Seq2[eventlog.Record, error] {
	return func(yield func(eventlog.Record, error) bool) {
		subjects := filter.subjects()
		at, err := f.locate(ctx, filter.After)
		for err == nil {
			commits, head, moved := f.after(ctx, subjects, at)
			for records, err := range commits {
				if err == nil && !filter.gapsAllowed && filter.After < f.horizon.Load() && len(records) > 0 && records[0].Seq > filter.After+1 {
					err = f.Check(filter) // what it has not read has been deleted meanwhile
				}
				if err != nil {
					yield(eventlog.Record{}, err)
					return
				}
				for _, r := range records {
					if filter.selects(r) && !yield(r, nil) {
						return
					}
					filter.After = max(filter.After, r.Seq)
				}
			}
			at = head
			if !idle() {
				return
			}
			select {
			case <-moved:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		yield(eventlog.Record{}, err)
	}
}

func (f *Feed) locate(ctx context.Context, seq uint64) (eventlog.Position, error) {
	head := f.Head()
	if seq >= head.Seq {
		return head.Position, nil
	}
	return f.log.Locate(ctx, seq, head)
}

// after returns the records of some subjects' commits from a position to the
// present head, that head, and a channel that is closed when it moves on.
func (f *Feed) after(ctx context.Context, subjects []eventlog.Subject, at eventlog.Position) (iter.Seq2[[]eventlog.Record, error], eventlog.Position, <-chan struct{}) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	head := f.head.Position
	if at < f.since {
		return f.log.Records(ctx, subjects, at, head), head, f.moved
	}
	unread := f.recent[sort.Search(len(f.recent), func(i int) bool { return f.recent[i].Position > at }):]
	return func(yield func([]eventlog.Record, error) bool) {
		for _, c := range unread {
			wanted := slices.ContainsFunc(subjects, func(s eventlog.Subject) bool { return s.Includes(c.Subject) })
			if wanted && !yield(c.records()) {
				return
			}
		}
	}, head, f.moved
}
