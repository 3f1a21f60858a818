package agent

import (
	"path"
	"sync/atomic"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

// A mode is the ways in which a call uses a path.
type mode uint8

const (
	readsBelow mode = 1 << iota
	writesBelow
	reads
	writes
	// Calls in one of these modes go with each other, and with nothing else.
	delegates
	awaitsApproval
)

func (m mode) conflicts(n mode) bool {
	both := m | n
	switch {
	case both&(delegates|awaitsApproval) != 0:
		return m != n
	case both&writes != 0:
		return true
	default:
		return m&reads != 0 && n&writesBelow != 0 || n&reads != 0 && m&writesBelow != 0
	}
}

// A stage is a run of calls that can use a path together.
type stage struct {
	mode     mode
	previous *stage
	calls    []*call
	running  atomic.Int32
	done     chan struct{}
}

// An order is a round's dependency graph. Each path has a chain of stages, and
// a call waits for the stage before each of its own. So the graph has a few
// edges for each call, however many calls conflict.
type order map[string]*stage

// add puts c after the earlier calls that it conflicts with.
func (o order) add(c *call) {
	for name, m := range uses(c) {
		s := o[name]
		if s == nil || s.mode.conflicts(m) {
			s = &stage{previous: s, done: make(chan struct{})}
			o[name] = s
		}
		if m == awaitsApproval {
			c.peers = s.calls
		}
		s.mode, s.calls = s.mode|m, append(s.calls, c)
		s.running.Add(1)
		c.stages = append(c.stages, s)
		if s.previous != nil {
			c.after = append(c.after, s.previous.done)
		}
	}
}

func uses(c *call) map[string]mode {
	effects := c.plan.Effects
	switch {
	case effects.Scope == tool.Delegated:
		return map[string]mode{".": delegates}
	case effects.Scope == tool.Anything && c.mustAsk:
		return map[string]mode{".": awaitsApproval}
	case effects.Scope == tool.Anything:
		return map[string]mode{".": writes}
	}
	modes := map[string]mode{}
	mark := func(names []string, self, above mode) {
		for _, name := range names {
			modes[name] |= self
			for name != path.Dir(name) {
				name = path.Dir(name)
				modes[name] |= above
			}
		}
	}
	mark(effects.Reads, reads, readsBelow)
	mark(effects.Writes, writes, writesBelow)
	return modes
}

// release lets the calls after c go ahead. A call that ends early, by being
// denied, still stands between those before it and those after.
func (c *call) release() {
	close(c.done)
	for _, earlier := range c.after {
		<-earlier
	}
	for _, s := range c.stages {
		if s.running.Add(-1) == 0 {
			close(s.done)
		}
	}
}
