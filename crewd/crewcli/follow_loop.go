package crewcli

import (
	"context"
	"errors"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// loop feeds the view until the run's events end.
func (f *follower) loop(ctx context.Context, interrupted <-chan struct{}) error {
	ctx, cancel := context.WithCancel(ctx)
	f.results = make(chan func())
	tell := f.OnOutage
	f.OnOutage = func(err error) { f.beside(ctx, func() func() { return func() { f.noteOutage(err) } }) }
	defer func() {
		cancel()
		f.work.Wait()
		f.OnOutage = tell
	}()

	var ended error
	stream := make(chan events.Event, 256)
	f.work.Go(func() {
		defer close(stream)
		ended = f.pump(ctx, stream)
	})
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	quiet, lastNews := firstQuiet, time.Now()
	for {
		select {
		case e, more := <-stream:
			if !more {
				return ended
			}
			f.view.Event(e)
			if !isOutput(e) {
				f.behind = e.Seq
			}
			switch p := e.Payload.(type) {
			case events.TaskReady, events.TaskStarted:
				quiet, lastNews = firstQuiet, time.Now()
			case events.PermissionRequested:
				if f.deny && f.run.Status == proto.RunRunning {
					f.beside(ctx, func() func() { return f.refuse(ctx, p.RequestID) })
				}
			}
		case <-interrupted:
			if interrupted = nil; f.owned {
				f.view.Note("Cancelling the run. Interrupt again to stop waiting for that.")
				if f.local {
					f.view.Note("If you do: " + f.throwaway.howToReopen())
				}
				f.beside(ctx, func() func() { return f.cancel(ctx) })
			}
		case result := <-f.results:
			result()
		case now := <-ticker.C:
			if f.live != nil && f.behind > f.live.Seq() && !f.updating {
				seq := f.live.Seq()
				f.updating = true
				f.beside(ctx, func() func() { return f.update(ctx, seq) })
			}
			if now.Sub(lastNews) > quiet && !f.explaining {
				quiet, lastNews, f.explaining = min(2*quiet, longestQuiet), now, true
				f.beside(ctx, func() func() { return f.explain(ctx) })
			}
		}
		if len(stream) == 0 {
			f.view.Refresh()
		}
	}
}

func (f *follower) pump(ctx context.Context, stream chan<- events.Event) error {
	filter := client.Filter{After: f.after}
	if f.quiet {
		if f.run.Status != proto.RunRunning {
			return nil
		}
		filter.Kinds = []string{"permission.*", "task.stalled", "task.reconnected"}
	}
	for e, err := range f.Follow(ctx, f.run, filter) {
		if err != nil {
			return err
		}
		select {
		case stream <- e:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// beside does a job that may block, then has the loop call what it returns, if anything.
func (f *follower) beside(ctx context.Context, job func() func()) {
	f.work.Go(func() {
		if result := job(); result != nil {
			select {
			case f.results <- result:
			case <-ctx.Done():
			}
		}
	})
}

// noteOutage speaks once for all the requests that one outage holds up.
func (f *follower) noteOutage(err error) {
	if time.Since(f.outageNoted) > longestQuiet {
		f.outageNoted = time.Now()
		f.view.Note(outage(err))
	}
}

func (f *follower) explain(ctx context.Context) func() {
	run, err := f.Run(ctx, f.run.ID)
	return func() {
		if f.explaining = false; err == nil {
			f.view.Explain(run)
		}
	}
}

func isOutput(e events.Event) bool {
	switch e.Payload.(type) {
	case events.TaskOutput, events.AgentUpdate:
		return true
	}
	return false
}

// update reads what has changed for the board. If that fails, it waits for the next event.
func (f *follower) update(ctx context.Context, since uint64) func() {
	run, err := f.RunSince(ctx, f.run.ID, since)
	return func() {
		f.updating = false
		if err != nil {
			f.behind = 0
			return
		}
		f.live.Explain(run)
	}
}

func (f *follower) cancel(ctx context.Context) func() {
	if _, err := f.Cancel(ctx, f.run.ID); err != nil && proto.CodeOf(err) != proto.CodeConflict && !errors.Is(err, context.Canceled) {
		return func() { f.view.Note(display.Text(err.Error())) }
	}
	return nil
}

// refuse denies an approval. A token that may not answer approvals cancels the run instead.
func (f *follower) refuse(ctx context.Context, id proto.RequestID) func() {
	reason := "the run was started with --on-approval deny"
	if f.local && !f.cmd.Flags().Changed("on-approval") {
		reason = "nobody can answer: with --local, only a terminal can. Run it in one, or on a gateway from `axcrew up`"
	}
	f.refusing.Lock()
	defer f.refusing.Unlock()
	_, err := f.Resolve(ctx, id, proto.Answer{Option: proto.RejectOnce, Reason: reason})
	switch code := proto.CodeOf(err); {
	case err == nil, code == proto.CodeConflict, ctx.Err() != nil:
		return nil
	case code == proto.CodeForbidden:
		return func() {
			if !f.gaveUp {
				f.gaveUp = true
				f.view.Note("This token may not deny approvals, so the run is being cancelled.")
				f.beside(ctx, func() func() { return f.cancel(ctx) })
			}
		}
	}
	return func() { f.view.Note(display.Text(err.Error())) }
}
