package cluster

import (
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
	// A leader that has not called for this long is no longer followed.
	maxSilence = 10 * Beat
)

// Roll is a node's view of the cluster, from the calls that every node makes. It is safe for concurrent use.
type Roll struct {
	conn *nats.Conn
	dir  string
	log  *slog.Logger

	mu      sync.Mutex
	members Members
	leader  call
	heardAt time.Time
}

type call struct {
	From  string   `json:"from"`
	Nodes []string `json:"nodes"`
	// Term is zero unless the caller schedules. A later leader has a higher one.
	Term uint64 `json:"term,omitempty"`
}

// NewRoll starts listening, until conn is closed. It keeps the members in dir up to date.
func NewRoll(conn *nats.Conn, dir string, members Members, log *slog.Logger) (*Roll, error) {
	r := &Roll{conn: conn, dir: dir, log: log, members: members}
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
	if c.Term > 0 && c.Term >= r.leader.Term {
		r.leader, r.heardAt = c, time.Now()
	}
	known := r.members
	known.Nodes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(known.Nodes, c.Nodes))))
	known.Forming = known.Forming && c.Term == 0
	if known.Forming != r.members.Forming || !slices.Equal(known.Nodes, r.members.Nodes) {
		if err := known.Save(r.dir); err != nil {
			r.log.Error("cannot save the cluster's members", "error", err)
			return
		}
		r.members = known
	}
}

// Call tells the others that this node is there, and in which term it schedules, if it does.
func (r *Roll) Call(term uint64) {
	m := r.Members()
	data, _ := json.Marshal(call{m.Self, m.Nodes, term})
	_ = r.conn.Publish(callSubject, data) // the next call makes up for it
}

// Members returns the nodes that have ever called.
func (r *Roll) Members() Members {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members
}

// Leader returns the node that schedules, or "" if none has called lately.
func (r *Roll) Leader() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.heardAt) > maxSilence {
		return ""
	}
	return r.leader.From
}
