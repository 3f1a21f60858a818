package scheduler

import (
	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto"
)

// maxRecentKeys is how many idempotency keys an epoch may use before the next begins.
const maxRecentKeys = 4096

// Epoch lets a transaction rely on what was read from the index before it. Within one
// epoch no ended run is retried or deleted, and the loop remembers each new idempotency key.
type Epoch uint64

// Epoch returns the current one. Call it before reading the index.
func (s *Scheduler) Epoch() Epoch { return Epoch(s.epoch.Load()) }

// Within reports whether an epoch still lasts.
func (tx *Tx) Within(epoch Epoch) bool { return !tx.endsEpoch && epoch == tx.scheduler.Epoch() }

// beginEpoch is called when the index has been given all that is committed.
func (s *Scheduler) beginEpoch() {
	s.recentKeys = map[string]readmodel.Submission{}
	s.epoch.Add(1)
}

// Key is an idempotency key. Unless it comes from [Scheduler.LookUp], using it makes the loop read the index.
type Key struct {
	Name    string
	earlier readmodel.Submission
	epoch   Epoch
}

// LookUp returns a key with what the index knows of it.
func (s *Scheduler) LookUp(name string) Key {
	epoch := s.Epoch()
	earlier, err := s.parts.Index.Submission(name)
	if err != nil {
		return Key{Name: name} // the loop tries again, and reports the error
	}
	return Key{name, earlier, epoch}
}

// Earlier returns what a key was first used for, or the zero value if it is new or empty.
func (tx *Tx) Earlier(key Key) (readmodel.Submission, error) {
	s := tx.scheduler
	if earlier, used := s.recentKeys[key.Name]; used {
		return earlier, nil
	}
	if key.epoch == s.Epoch() {
		return key.earlier, nil
	}
	return s.parts.Index.Submission(key.Name)
}

// Submit starts a run. If it has a key, [Tx.Earlier] must have found that new.
func (tx *Tx) Submit(planned events.RunPlanned) *dag.Run {
	id := proto.NewRunID()
	planned.URL = id.Page(tx.scheduler.parts.URL)
	r := tx.Crew.Submit(id, planned)
	tx.scheduler.copyRoom[eventlog.OfRun(r.ID())] = maxCopied
	tx.scheduler.logSizes[eventlog.OfRun(r.ID())] = 0
	if planned.Key != "" {
		submission := readmodel.Submission{Run: r.ID(), Digest: planned.Digest}
		tx.keys[planned.Key], tx.scheduler.recentKeys[planned.Key] = submission, submission
	}
	return r
}
