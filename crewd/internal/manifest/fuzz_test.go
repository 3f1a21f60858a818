package manifest

import (
	"iter"
	"testing"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// FuzzPlan checks that a file is either refused by the book, or gives a plan that the scheduler can start.
func FuzzPlan(f *testing.F) {
	f.Add(header + " params: {p: x}\n tasks:\n - &a {name: a, matrix: {n: [1, 2]}, run: x}\n - {<<: *a, name: b, needs: a, if: always()}\n")
	f.Add(`{"apiVersion": "ax.io/v1alpha1", "kind": "Task", "metadata": {"name": "t"}, "spec": {"prompt": "go", "env": {"A": 1}}}`)
	f.Fuzz(func(t *testing.T, source string) {
		plan, _, err := Plan("w.yaml", []byte(source), Arguments{})
		if err != nil {
			if code := proto.CodeOf(err); code != proto.CodeInvalid && code != proto.CodeTooLarge {
				t.Errorf("%q is not a refusal", err)
			}
			return
		}
		_, decided := dag.Start("run", events.RunPlanned{Plan: plan}, time.Unix(1, 0))
		var log iter.Seq2[events.Event, error] = func(yield func(events.Event, error) bool) {
			for _, e := range decided {
				if !yield(e, nil) {
					return
				}
			}
		}
		if replay, err := dag.Replay(log); err != nil || replay.Mismatch != "" {
			t.Error(err, replay.Mismatch)
		}
	})
}
