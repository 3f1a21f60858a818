package place

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/axcrew/axcrew/proto"
)

func TestQueueServesByPriorityThenTurnThenPosition(t *testing.T) {
	type waiting struct {
		id                 TaskID
		class              *Class
		priority, position int
	}
	rapid.Check(t, func(t *rapid.T) {
		q, added := NewQueue(), 0
		var all []waiting
		var line []proto.RunID
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				added++
				w := waiting{id: TaskID{proto.RunID(fmt.Sprint(rapid.IntRange(0, 3).Draw(t, "run"))), fmt.Sprint(added)}, priority: rapid.IntRange(0, 1).Draw(t, "priority"), position: added}
				if !slices.ContainsFunc(all, func(other waiting) bool { return other.id.Run == w.id.Run }) {
					line = append(slices.DeleteFunc(line, func(run proto.RunID) bool { return run == w.id.Run }), w.id.Run)
				}
				w.class = q.Add(w.id, Needs{Labels: proto.Labels{"rack": fmt.Sprint(rapid.IntRange(0, 2).Draw(t, "rack"))}}, w.priority, w.position)
				all = append(all, w)
			},
			"take": func(t *rapid.T) {
				if len(all) == 0 {
					t.Skip()
				}
				among := []*Class{rapid.SampledFrom(all).Draw(t, "one").class, rapid.SampledFrom(all).Draw(t, "another").class}
				want := slices.MinFunc(slices.DeleteFunc(slices.Clone(all), func(w waiting) bool { return !slices.Contains(among, w.class) }), func(a, b waiting) int {
					return cmp.Or(b.priority-a.priority, slices.Index(line, a.id.Run)-slices.Index(line, b.id.Run), a.position-b.position)
				})
				if got, _ := q.Take(among); got != want.id {
					t.Fatalf("took %v, want %v", got, want.id)
				}
				all = slices.DeleteFunc(all, func(w waiting) bool { return w == want })
				line = append(slices.DeleteFunc(line, func(run proto.RunID) bool { return run == want.id.Run }), want.id.Run)
			},
		})
	})
}
