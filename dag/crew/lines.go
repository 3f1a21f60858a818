package crew

import (
	"cmp"
	"slices"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/proto"
)

// line names a concurrency group.
type line struct{ atespace, group string }

func lineOf(r *dag.Run) line { return line{r.Plan.Atespace, r.Plan.Concurrency.Group} }

// trackLine keeps a run in its concurrency group, if it has one, for as long as it is past its gate and has not ended.
func (c *Crew) trackLine(r *dag.Run) {
	if r.Plan.Concurrency == nil {
		return
	}
	key := lineOf(r)
	i := slices.Index(c.lines[key], r)
	switch {
	case i < 0 && !r.Ended() && !r.AtGate():
		c.lines[key], c.moved = append(c.lines[key], r), append(c.moved, key)
	case i >= 0 && (r.Ended() || r.AtGate()):
		c.lines[key], c.moved = slices.Delete(c.lines[key], i, i+1), append(c.moved, key)
	}
}

// giveTurns admits the run that has waited longest, in each group in which none goes on.
func (c *Crew) giveTurns() {
	for ; len(c.moved) > 0; c.moved = c.moved[1:] {
		key := c.moved[0]
		if len(c.lines[key]) == 0 {
			delete(c.lines, key)
		} else if c.leaderOf(key) == nil {
			next := slices.MinFunc(c.lines[key], func(a, b *dag.Run) int {
				sinceA, _ := a.Queued()
				sinceB, _ := b.Queued()
				return sinceA.Compare(sinceB)
			})
			c.record(next, next.Admit(c.now))
		}
	}
}

// leaderOf returns the run whose turn it is, if any.
func (c *Crew) leaderOf(key line) *dag.Run {
	for _, r := range c.lines[key] {
		if _, queued := r.Queued(); !queued {
			return r
		}
	}
	return nil
}

// cancelEarlier cancels the other runs of a new run's group, if it asks for that. A CI token's run cancels only that token's.
func (c *Crew) cancelEarlier(r *dag.Run) {
	if !cmp.Or(r.Plan.Concurrency, &proto.Concurrency{}).Cancel {
		return
	}
	by := r.Submitter
	by.Name += ", with the newer run " + string(r.ID())
	for _, other := range slices.Clone(c.lines[lineOf(r)]) {
		if other != r && (by.Role != proto.RoleCI || by.Token == other.Submitter.Token) {
			decided, _ := other.Cancel(by, c.now) // only a run that has ended refuses
			c.record(other, decided)
		}
	}
}
