package place

import (
	"cmp"
	"slices"

	"github.com/axcrew/axcrew/dag/internal/heap"
	"github.com/axcrew/axcrew/proto"
)

// TaskID names a task across runs.
type TaskID struct {
	Run  proto.RunID
	Name string
}

// Queue holds the ready tasks. They are served by priority, then by turns
// among runs, then by position in the file.
//
// Tasks with equal needs form a [Class], so a claim looks at each set of needs
// once, however many tasks wait.
type Queue struct {
	// byLabel has each class under one of its labels.
	byLabel index[*Class]
	byKey   map[Key]*Class
	runs    map[proto.RunID]*run
	entries map[TaskID]*entry
	turns   uint64
}

// Class is the ready tasks that have the same needs.
type Class struct {
	Needs Needs
	// labels are those of Needs, and filed is the one that the queue has it under.
	labels []label
	filed  label
	lanes  *heap.Set[*lane]
	size   int
}

// Len returns how many tasks of the class wait.
func (c *Class) Len() int { return c.size }

// Next returns the task that is served first. The class must not be empty.
func (c *Class) Next() TaskID { return c.first().id }

type run struct {
	// turn is lowest for the run that has gone longest unserved.
	turn  uint64
	lanes map[*Class]*lane
}

// lane is one run's tasks in one class. It is never empty.
type lane struct {
	heap.Seat
	run     *run
	class   *Class
	entries *heap.Set[*entry]
	// turn is its run's, as of when it was last ranked. See [Class.first].
	turn uint64
}

type entry struct {
	heap.Seat
	id                 TaskID
	priority, position int
	lane               *lane
}

func (a *entry) before(b *entry) bool {
	return cmp.Or(
		cmp.Compare(b.priority, a.priority),
		cmp.Compare(a.lane.turn, b.lane.turn),
		cmp.Compare(a.position, b.position),
	) < 0
}

func (l *lane) first() *entry {
	e, _ := l.entries.Min()
	return e
}

// first ranks a lane anew only when it comes up, since a run can have thousands. Turns only grow, so none is ranked too far back.
func (c *Class) first() *entry {
	for {
		l, _ := c.lanes.Min()
		if l.turn == l.run.turn {
			return l.first()
		}
		l.turn = l.run.turn
		c.lanes.Put(l)
	}
}

// NewQueue returns an empty queue.
func NewQueue() *Queue {
	return &Queue{byLabel: index[*Class]{}, byKey: map[Key]*Class{}, runs: map[proto.RunID]*run{}, entries: map[TaskID]*entry{}}
}

// Candidates returns classes among which are all that a device with the given labels could take.
func (q *Queue) Candidates(labels proto.Labels) []*Class {
	classes := slices.Clone(q.byLabel[label{}])
	if len(classes) < len(q.byKey) {
		for _, l := range inOrder(labels) {
			classes = append(classes, q.byLabel[l]...)
		}
	}
	return classes
}

// ClassOf returns the class of a task, or nil if it is not queued.
func (q *Queue) ClassOf(id TaskID) *Class {
	if e := q.entries[id]; e != nil {
		return e.lane.class
	}
	return nil
}

// Add queues a task that is not yet queued, and returns its class.
func (q *Queue) Add(id TaskID, needs Needs, priority, position int) *Class {
	key := needs.Key()
	class := q.byKey[key]
	if class == nil {
		class = &Class{Needs: needs, lanes: heap.New(func(a, b *lane) bool { return a.first().before(b.first()) })}
		class.labels = inOrder(needs.Labels)
		class.filed = q.byLabel.rarest(class.labels)
		q.byKey[key], q.byLabel[class.filed] = class, append(q.byLabel[class.filed], class)
	}
	r := q.runs[id.Run]
	if r == nil {
		q.turns++
		r = &run{turn: q.turns, lanes: map[*Class]*lane{}}
		q.runs[id.Run] = r
	}
	l := r.lanes[class]
	if l == nil {
		l = &lane{run: r, class: class, entries: heap.New((*entry).before), turn: r.turn}
		r.lanes[class] = l
	}
	e := &entry{id: id, priority: priority, position: position, lane: l}
	q.entries[id] = e
	l.entries.Put(e)
	class.lanes.Put(l)
	class.size++
	return class
}

// Remove takes a task out, if it is in.
func (q *Queue) Remove(id TaskID) {
	e := q.entries[id]
	if e == nil {
		return
	}
	delete(q.entries, id)
	l, class := e.lane, e.lane.class
	class.size--
	if l.entries.Len() > 1 {
		l.entries.Remove(e)
		class.lanes.Put(l)
		return
	}
	class.lanes.Remove(l)
	if delete(l.run.lanes, class); len(l.run.lanes) == 0 {
		delete(q.runs, id.Run)
	}
	if class.size == 0 {
		delete(q.byKey, class.Needs.Key())
		q.byLabel.remove(class.filed, class)
	}
}

// Take removes and returns the first task among the given classes, none of
// which may be empty. Its run goes to the back of the line.
func (q *Queue) Take(among []*Class) (TaskID, *Class) {
	best := among[0].first()
	for _, class := range among[1:] {
		if e := class.first(); e.before(best) {
			best = e
		}
	}
	q.Remove(best.id)
	q.turns++
	best.lane.run.turn = q.turns
	return best.id, best.lane.class
}
