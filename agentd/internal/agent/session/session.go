// Package session keeps an agent's conversations, each as an append-only log of
// JSON lines. All that the agent needs to carry on is derived from the log.
package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
)

// A Session is a log, open for writing. It is safe for concurrent use.
type Session struct {
	ID    string
	store Store
	lock  *flock.Flock

	mu    sync.Mutex
	file  *os.File
	state State
	// broken is the first failed write. Nothing may follow what could be half a line.
	broken  error
	ended   map[string]Goal
	steered map[string]bool
	callIDs map[string]bool
	grants  map[permission.Grant]bool
}

// Append returns once r is on disk.
func (s *Session) Append(r Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.append(r)
}

// Deliver adds the inbox to the conversation, and returns what it held.
func (s *Session) Deliver() ([]Prompt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inbox := s.state.Inbox
	if err := s.append(Record{Deliver: true}); err != nil {
		return nil, err
	}
	return inbox, nil
}

func (s *Session) append(r Record) error {
	r.Time = time.Now().UTC()
	line, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if s.broken != nil {
		return s.broken
	}
	if err := s.apply(r); err != nil {
		return err
	}
	if _, err = s.file.Write(append(line, '\n')); err == nil {
		err = s.file.Sync()
	}
	if err != nil {
		s.broken = fmt.Errorf("saving the session: %w", err)
	}
	return s.broken
}

func (s *Session) apply(r Record) error {
	switch {
	case r.Goal != nil:
		old := s.state.Goal
		if old.Status.Open() {
			old.Status = Superseded
		}
		s.ended[old.Key], s.steered[r.Goal.Key] = old, true
	case r.Attempt != 0:
		clear(s.grants)
	case r.Steer != nil && r.Steer.Key != "":
		if s.steered[r.Steer.Key] {
			r.Steer = nil
		} else {
			s.steered[r.Steer.Key] = true
		}
	case r.Reply != nil:
		for _, c := range r.Reply.Message.Calls {
			s.callIDs[c.ID] = true
		}
	}
	for _, g := range r.Grants {
		s.grants[g] = true
	}
	return s.state.apply(r)
}

// State returns a snapshot, which must not be changed.
func (s *Session) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.state
	state.Round.Started, state.Round.Results = slices.Clone(state.Round.Started), slices.Clone(state.Round.Results)
	return state
}

// Goal finds the goal that was begun with a key.
func (s *Session) Goal(key string) (Goal, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	goal, ok := s.ended[key]
	if s.state.Goal.Key == key {
		goal, ok = s.state.Goal, true
	}
	return goal, ok && key != ""
}

// Granted reports whether a person has allowed g for the session.
func (s *Session) Granted(g permission.Grant) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.grants[g]
}

// HasCall reports whether the model has used a call ID before.
func (s *Session) HasCall(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.callIDs[id]
}

// Child opens the session of a subagent.
func (s *Session) Child(id string) (*Session, error) {
	return s.store.Open(id, Header{Parent: s.ID})
}

// Cancel ends the newest goal for good. Its work stays in the conversation.
func (s *Session) Cancel() error {
	if !s.State().Goal.Status.Open() {
		return fmt.Errorf("session %s has no unfinished goal", s.ID)
	}
	return s.Append(Record{Status: &Change{To: Cancelled}})
}

// Close lets another process open the session.
func (s *Session) Close() error {
	return errors.Join(s.file.Close(), s.lock.Close())
}
