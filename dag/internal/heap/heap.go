// Package heap is a priority queue whose members can change rank or leave.
package heap

import "container/heap"

// Seat is embedded in a type to let its values be members of one [Set] at a time.
type Seat struct {
	// number counts from 1, so that the zero value is in no set.
	number int
}

func (s *Seat) seat() *Seat { return s }

// Member is a pointer to a struct that embeds a [Seat].
type Member interface{ seat() *Seat }

// Set keeps its least member at hand.
type Set[T Member] struct{ s members[T] }

// New returns an empty set. For results not to depend on the order of
// insertion, less must never find two members equal.
func New[T Member](less func(a, b T) bool) *Set[T] {
	return &Set[T]{members[T]{less: less}}
}

// Len returns the number of members.
func (h *Set[T]) Len() int { return len(h.s.items) }

// Min returns the least member, if there is one.
func (h *Set[T]) Min() (least T, ok bool) {
	if h.Len() == 0 {
		return least, false
	}
	return h.s.items[0], true
}

// Put adds x, or moves it after its rank has changed.
func (h *Set[T]) Put(x T) {
	if n := x.seat().number; n > 0 {
		heap.Fix(&h.s, n-1)
		return
	}
	heap.Push(&h.s, x)
}

// Remove takes x out, if it is in.
func (h *Set[T]) Remove(x T) {
	if n := x.seat().number; n > 0 {
		heap.Remove(&h.s, n-1)
	}
}

// members implements [heap.Interface].
type members[T Member] struct {
	less  func(a, b T) bool
	items []T
}

func (m *members[T]) Len() int           { return len(m.items) }
func (m *members[T]) Less(i, j int) bool { return m.less(m.items[i], m.items[j]) }

func (m *members[T]) Swap(i, j int) {
	m.items[i], m.items[j] = m.items[j], m.items[i]
	m.items[i].seat().number, m.items[j].seat().number = i+1, j+1
}

func (m *members[T]) Push(x any) {
	m.items = append(m.items, x.(T))
	x.(T).seat().number = len(m.items)
}

func (m *members[T]) Pop() any {
	last := len(m.items) - 1
	x := m.items[last]
	clear(m.items[last:])
	m.items, x.seat().number = m.items[:last], 0
	return x
}
