package crewcli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/axcrew/axcrew/crewd/crewcli/internal/progress"
	"github.com/axcrew/axcrew/proto"
)

const (
	// A run that goes quiet is asked why after firstQuiet, and then less and less often.
	firstQuiet, longestQuiet = time.Second, 30 * time.Second
	// cancelGrace covers the 30 seconds that the gateway gives devices to stop, and a teardown.
	cancelGrace = 45*time.Second + proto.MaxTeardown
	tick        = 50 * time.Millisecond
)

// follower shows a run until it ends.
type follower struct {
	connection
	// run is the latest picture of it.
	run proto.Run
	// owned is whether an interruption cancels the run, and local whether its gateway ends with the command.
	owned, local bool
	throwaway    Throwaway
	// quiet shows only what the run waits for.
	quiet, json, deny bool
	junit             string
	// after is the seq of the last event not to show.
	after uint64

	// keyboard is set once a question may be asked, or by a caller that has its own.
	keyboard *progress.Keyboard

	view progress.View
	// live is the view if that has a board, and behind the seq of the latest event that may change it.
	live   *progress.Live
	behind uint64
	// work runs beside the loop, and hands its results to it through results.
	work                 sync.WaitGroup
	results              chan func()
	explaining, updating bool
	outageNoted          time.Time
	// refusing keeps a run with many gates from opening a connection for each.
	refusing sync.Mutex
	// gaveUp is set if the run was cancelled because its approval could not be denied.
	gaveUp bool
}

// follow returns the error that goes with the run's outcome.
func (f *follower) follow(ctx context.Context) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	grace := time.Duration(0)
	if f.owned {
		grace = cancelGrace
	}
	following, stop := lingering(ctx, grace)
	defer stop()

	f.live = nil
	f.view = f.newView(following, interrupt)
	err := f.loop(following, ctx.Done())
	if err == nil {
		err = f.readOutcome(following)
	}
	unwritten := f.view.Close()
	switch {
	case err != nil && f.owned && ctx.Err() != nil:
		return exitError{fmt.Errorf("%s may still be running. Stop it with `axcrew cancel %[1]s`", f.run.ID), exitUnreachable}
	case err != nil && !f.local:
		f.tell("Stopped following %s. To pick it up again: `axcrew watch %[1]s`", f.run.ID)
		return err
	case err != nil:
		return err
	case f.run.Status == proto.RunRunning: // Somebody retried it just as it ended.
		f.quiet, f.owned = true, false
		return f.follow(ctx)
	}
	return f.conclude(following, unwritten)
}

// readOutcome brings f.run, and the board, up to date with a run whose events have ended.
func (f *follower) readOutcome(ctx context.Context) error {
	f.view.Refresh()
	run, err := f.Run(ctx, f.run.ID)
	if err != nil {
		return err
	}
	f.run = run
	if f.live != nil {
		f.live.Explain(run)
	}
	return nil
}

func terminal(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// attended reports whether a person is there to ask. A script that redirects any of the streams is asked nothing.
func attended(cmd *cobra.Command) bool {
	return terminal(cmd.InOrStdin()) != nil && terminal(cmd.OutOrStdout()) != nil && terminal(cmd.ErrOrStderr()) != nil
}

func (f *follower) newView(ctx context.Context, interrupt func()) progress.View {
	stdout, stderr := f.cmd.OutOrStdout(), f.cmd.ErrOrStderr()
	if screen := terminal(stdout); screen != nil && terminal(stderr) != nil && !f.json && !f.quiet {
		var asker *progress.Asker
		if keyboard := terminal(f.cmd.InOrStdin()); keyboard != nil && !f.deny {
			f.keyboard = cmp.Or(f.keyboard, &progress.Keyboard{File: keyboard})
			asker = &progress.Asker{Keyboard: f.keyboard, Interrupt: interrupt, Answer: func(id proto.RequestID, a proto.Answer) error {
				_, err := f.Resolve(ctx, id, a)
				return err
			}}
		}
		if live := progress.NewLive(screen, f.run, asker); live != nil {
			f.deny = f.deny || f.local && asker == nil
			live.Unanswerable = f.deny
			f.live = live
			return live
		}
	}
	if f.quiet {
		stdout = io.Discard
	}
	plain := progress.NewPlain(stdout, stderr)
	f.deny = f.deny || f.local
	plain.JSON, plain.Unanswerable = f.json, f.deny
	return plain
}
