package cluster

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	callSubject = "crew.call"
	// Beat is how often a node should call [Roll.Call].
	Beat = 200 * time.Millisecond
	// A node that has not called for this long is taken to be away. JetStream waits longer before an election.
	maxSilence = 15 * Beat
)

// Roll is a node's view of the cluster, from the calls that every node makes. It is safe for concurrent use.
type Roll struct {
	conn *nats.Conn
	dir  string
	log  *slog.Logger

	mu      sync.Mutex
	members Members
	heardAt map[string]time.Time
	// leader is the latest call of a node that schedules, which came at ledAt.
	leader call
	ledAt  time.Time
}

type call struct {
	Members
	From string `json:"from"`
	// Term is zero unless the caller schedules. A later leader has a higher one.
	Term uint64 `json:"term,omitempty"`
}

// NewRoll starts listening, until conn is closed. It keeps the members in dir up to date.
func NewRoll(conn *nats.Conn, dir string, members Members, log *slog.Logger) (*Roll, error) {
	r := &Roll{conn: conn, dir: dir, log: log, members: members, heardAt: map[string]time.Time{}}
	_, err := conn.Subscribe(callSubject, r.hear)
	return r, err
}

func (r *Roll) hear(msg *nats.Msg) {
	var c call
	if json.Unmarshal(msg.Data, &c) != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heardAt[c.From] = time.Now()
	if c.Term > 0 && c.Term >= r.leader.Term {
		r.leader, r.ledAt = c, time.Now()
	}
	if err := r.keep(r.members.Given(c.Members)); err != nil {
		r.log.Error("cannot save the cluster's members", "error", err)
	}
}

// keep takes new members once they are on disk. The lock must be held.
func (r *Roll) keep(members Members) error {
	if bytes.Equal(members.Encode(), r.members.Encode()) {
		return nil
	}
	err := members.Save(r.dir)
	if err == nil {
		r.members = members
	}
	return err
}

// Remove deletes a node. The next call tells the others.
func (r *Roll) Remove(node string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keep(r.members.Without(node))
}

// Call tells the others that this node is there, and in which term it schedules, if it does.
func (r *Roll) Call(term uint64) {
	m := r.Members()
	data, _ := json.Marshal(call{m, m.Self, term})
	_ = r.conn.Publish(callSubject, data) // the next call makes up for it
}

// Members returns what the node knows now.
func (r *Roll) Members() Members {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members
}

// Away returns the other nodes that have not called lately.
func (r *Roll) Away() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(r.members.Others(), func(node string) bool { return time.Since(r.heardAt[node]) <= maxSilence })
}

// MayLead is false while this node could have only a part of the data, or so many nodes are away that they could elect a leader.
func (r *Roll) MayLead() bool {
	m := r.Members()
	return !m.Forming && len(r.Away()) <= len(m.Nodes)/2
}

// Unrivalled returns the time before which the nodes that this one has not heard from are too few to elect a leader.
func (r *Roll) Unrivalled(now time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	heard := []time.Time{now}
	for _, node := range r.members.Others() {
		heard = append(heard, r.heardAt[node])
	}
	slices.SortFunc(heard, time.Time.Compare)
	return heard[len(heard)/2].Add(maxSilence)
}

// Leader returns the node that schedules, or "" if none has called lately.
func (r *Roll) Leader() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.ledAt) > maxSilence {
		return ""
	}
	return r.leader.From
}
