package feed

import (
	"context"
	"iter"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/eventlog"
	"github.com/axcrew/axcrew/proto/sleep"
)

// Each calls handle for each selected event, in order, until ctx ends. Unlike
// [Feed.Follow], it waits out a log that cannot be read, and passes over what retention has deleted.
func (f *Feed) Each(ctx context.Context, filter Filter, handle func(events.Event)) {
	filter.gapsAllowed = true
	for ctx.Err() == nil {
		for record, err := range f.Follow(ctx, filter, func() bool { return true }) {
			var e events.Event
			if err == nil {
				e, err = record.Frame.Event()
			}
			if err != nil || ctx.Err() != nil {
				break
			}
			filter.After = e.Seq
			handle(e)
		}
		sleep.For(ctx, time.Second)
	}
}

// Remaining is [Feed.History] for a reader that can do without what retention has deleted.
func (f *Feed) Remaining(ctx context.Context, filter Filter) iter.Seq2[eventlog.Record, error] {
	filter.gapsAllowed = true
	return f.History(ctx, filter)
}
