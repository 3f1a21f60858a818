package client

import (
	"context"
	"iter"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// Now is the [Filter.After] of a subscription that wants no history.
const Now = math.MaxUint64

// Filter selects events. The zero value selects all that there have been.
type Filter struct {
	// After is the seq of the last event that is not wanted, or [Now].
	After uint64
	Run   proto.RunID
	Task  string
	// Kinds may end in *, as "task.*" does.
	Kinds []string
}

func (f Filter) query() url.Values {
	query := queryOf("run", string(f.Run), "task", f.Task)
	if len(f.Kinds) > 0 {
		query["kind"] = f.Kinds
	}
	// Without a cursor, a run is sent from its start and anything else live.
	if f.After != Now && (f.After > 0 || f.Run == "") {
		query.Set("after", strconv.FormatUint(f.After, 10))
	}
	return query
}

// History lists the events so far, oldest first.
func (c *Client) History(ctx context.Context, f Filter) iter.Seq2[events.Event, error] {
	if f.After == Now {
		return func(func(events.Event, error) bool) {}
	}
	query := f.query()
	query.Set("limit", "1000")
	return list[events.Event](ctx, c, "/api/events", query)
}

// Follow yields a run's events until it ends, or with [Filter.Task] that task's
// until it does. An ending that was undone by a retry before the given picture
// of the run was taken does not count.
func (c *Client) Follow(ctx context.Context, run proto.Run, f Filter) iter.Seq2[events.Event, error] {
	f.Run = run.ID
	ended := run.Status != proto.RunRunning
	endings := []string{"run.completed", "run.failed", "run.cancelled"}
	if f.Task != "" {
		ended = ended || slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return t.Name == f.Task && t.Status.Ended() })
		endings = []string{"task.completed", "task.failed", "task.cancelled", "task.skipped"}
	}
	if ended {
		return c.History(ctx, f)
	}
	if f.After == Now {
		f.After = run.Seq
	}
	wanted := f.Kinds
	if len(wanted) > 0 {
		f.Kinds = slices.Concat(wanted, endings)
	}
	return func(yield func(events.Event, error) bool) {
		for e, err := range c.Subscribe(ctx, f) {
			if err != nil {
				yield(e, err)
				return
			}
			if (len(wanted) == 0 || slices.ContainsFunc(wanted, e.Kind().Matches)) && !yield(e, nil) {
				return
			}
			if e.Seq > run.Seq && slices.Contains(endings, string(e.Kind())) {
				return
			}
		}
	}
}
