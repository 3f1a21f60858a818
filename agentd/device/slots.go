package device

import (
	"context"
	"slices"
	"sync"
)

// vacancies counts the attempts that the device holds without a slot, and gives
// them one again. Only the conversation grants slots, between two claims, so
// that none goes both to a resumed attempt and to a new one.
type vacancies struct {
	// wanted gets a signal when an attempt starts to wait.
	wanted chan struct{}

	mu      sync.Mutex
	count   int
	waiting []chan struct{}
}

// Vacate implements [attempt.Slots].
func (v *vacancies) Vacate() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.count++
}

// Occupy implements [attempt.Slots].
func (v *vacancies) Occupy(ctx context.Context) {
	granted := make(chan struct{})
	v.mu.Lock()
	v.waiting = append(v.waiting, granted)
	v.mu.Unlock()
	select {
	case v.wanted <- struct{}{}:
	default:
	}
	select {
	case <-granted:
	case <-ctx.Done():
		v.mu.Lock()
		defer v.mu.Unlock()
		if i := slices.Index(v.waiting, granted); i >= 0 {
			v.count, v.waiting = v.count-1, slices.Delete(v.waiting, i, i+1)
		}
	}
}

// grant serves those that wait, given how many slots there are beyond the attempts held. It returns how many are left.
func (v *vacancies) grant(spare int) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	for ; spare+v.count > 0 && len(v.waiting) > 0; v.count-- {
		close(v.waiting[0])
		v.waiting = v.waiting[1:]
	}
	return max(spare+v.count, 0)
}
