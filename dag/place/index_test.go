package place

import (
	"flag"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/axcrew/axcrew/proto"
)

func TestCandidatesIncludeEveryMatchOnce(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b", "c"})
	labels := rapid.Map(rapid.MapOf(word, word), func(m map[string]string) proto.Labels { return m })
	check := func(t *rapid.T) {
		roster, queue := NewRoster[int](), NewQueue()
		devices := rapid.SliceOf(labels).Draw(t, "devices")
		for d, now := range devices {
			earlier := labels.Draw(t, "earlier")
			roster.Add(d)
			roster.Relabel(d, nil, earlier)
			roster.Relabel(d, earlier, now)
		}
		var waiting []TaskID
		for i, wanted := range rapid.SliceOf(labels).Draw(t, "tasks") {
			id := TaskID{"run", strconv.Itoa(i)}
			if queue.Add(id, Needs{Labels: wanted}, 0, i); rapid.Bool().Draw(t, "removed") {
				queue.Remove(id)
			} else {
				waiting = append(waiting, id)
			}
		}
		for d, has := range devices {
			classes := queue.Candidates(has)
			for i, class := range classes {
				if class.Len() == 0 || slices.Index(classes, class) != i {
					t.Fatalf("%v is empty, or listed twice", class.Needs.Labels)
				}
			}
			for _, id := range waiting {
				class := queue.ClassOf(id)
				if has.Has(class.Needs.Labels) && (!slices.Contains(classes, class) || !slices.Contains(roster.Candidates(class), d)) {
					t.Fatalf("a device with %v and a task for %v miss each other", has, class.Needs.Labels)
				}
			}
		}
	}
	rapid.Check(t, check)
}

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can give another
