package client

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"net/http"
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

// History lists the events so far, oldest first. It resumes from its cursor whenever the connection is lost.
func (c *Client) History(ctx context.Context, f Filter) iter.Seq2[events.Event, error] {
	return func(yield func(events.Event, error) bool) {
		for f, done := f, f.After == Now; !done; {
			err := c.stream(ctx, http.MethodGet, c.address("/api/frames", f.query()), nil, func(resp *http.Response) error {
				start := f.After
				err := readEvents(resp.Body, func(e events.Event) bool {
					f.After = e.Seq
					return yield(e, nil)
				})
				if done = err == nil; f.After > start {
					return nil // the time for trying again starts anew
				}
				return err
			})
			if err != nil {
				yield(events.Event{}, err)
				return
			}
		}
	}
}

// readEvents passes on the events of a stream of frames, until it ends or take returns false.
func readEvents(stream io.Reader, take func(events.Event) bool) (err error) {
	var frame events.Frame
	for r := bufio.NewReaderSize(stream, 128<<10); ; {
		if frame, err = events.ReadFrame(r, frame); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, events.ErrBadFrame) {
			return err
		}
		e, decodeErr := frame.Event()
		if err := cmp.Or(err, decodeErr); err != nil {
			return notAGateway(err)
		}
		if !take(e) {
			return nil
		}
	}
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
