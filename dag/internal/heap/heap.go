// Package heap is a priority queue whose members can change rank or leave.
package heap

import "container/heap"

// Set keeps its least member at hand.
type Set[T comparable] struct{ s members[T] }

// New returns an empty set. For results not to depend on the order of
// insertion, less must never find two members equal.
func New[T comparable](less func(a, b T) bool) *Set[T] {
	return &Set[T]{members[T]{less: less, index: map[T]int{}}}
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
	if i, ok := h.s.index[x]; ok {
		heap.Fix(&h.s, i)
		return
	}
	heap.Push(&h.s, x)
}

// Remove takes x out, if it is in.
func (h *Set[T]) Remove(x T) {
	if i, ok := h.s.index[x]; ok {
		heap.Remove(&h.s, i)
	}
}

// members implements [heap.Interface].
type members[T comparable] struct {
	less  func(a, b T) bool
	items []T
	index map[T]int
}

func (m *members[T]) Len() int           { return len(m.items) }
func (m *members[T]) Less(i, j int) bool { return m.less(m.items[i], m.items[j]) }

func (m *members[T]) Swap(i, j int) {
	m.items[i], m.items[j] = m.items[j], m.items[i]
	m.index[m.items[i]], m.index[m.items[j]] = i, j
}

func (m *members[T]) Push(x any) {
	m.index[x.(T)] = len(m.items)
	m.items = append(m.items, x.(T))
}

func (m *members[T]) Pop() any {
	last := len(m.items) - 1
	x := m.items[last]
	clear(m.items[last:])
	m.items = m.items[:last]
	delete(m.index, x)
	return x
}
