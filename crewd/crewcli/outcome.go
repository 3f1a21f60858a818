package crewcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/cireport"
	"github.com/axcrew/axcrew/crewd/crewcli/internal/display"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// conclude says how the run ended, and writes its reports. Unwritten is the error in showing its output, if any.
func (f *follower) conclude(ctx context.Context, unwritten error) error {
	run := f.run
	f.tell("%s %s in %s: %s.", run.ID, run.Status, display.Took(run.ClockStart(), run.EndedAt), display.Counts(run.Counts))
	if usage := display.Usage(run.Usage); usage != "" {
		f.tell("Its agents used %s.", usage)
	}
	failed := slices.DeleteFunc(slices.Clone(run.Tasks), func(t proto.Task) bool { return !t.FailsRun() })
	for _, t := range failed[:min(mostListed, len(failed))] {
		f.tell("  %s failed: %s", t.Name, t.Reason)
	}
	f.tellPassedOver(run)
	if winner, found := winnerOf(run); found && run.Status == proto.RunCompleted {
		f.tell("The judge chose %s.", winner.Name)
	}
	f.tellLeftovers(run, run.Tasks)
	if len(failed) > 0 && !f.local {
		if i := slices.IndexFunc(failed, func(t proto.Task) bool { return t.Attempt > 0 }); i >= 0 {
			f.tell("See `axcrew logs %s %s`.", run.ID, failed[i].Name)
		}
		f.tell("To run what did not complete again: axcrew retry %s", run.ID)
	}

	if errors.Is(unwritten, syscall.EPIPE) {
		unwritten = nil // The reader had seen enough.
	}
	f.writeSummary()
	err := errors.Join(unwritten, f.writeJUnit(ctx, failed))
	switch {
	case err != nil:
		return err
	case run.Status == proto.RunCompleted:
		return nil
	case run.Status == proto.RunCancelled && !f.gaveUp:
		return exitSilently(exitCancelled)
	}
	return exitSilently(exitFailed)
}

// mostListed bounds the lines of each kind that follow a run's outcome.
const mostListed = 5

// tellPassedOver says which tasks were skipped, or failed and were allowed to, with each reason once.
func (f *follower) tellPassedOver(run proto.Run) {
	var reasons []string
	names := map[string][]string{}
	for _, t := range run.Tasks {
		reason := "skipped: " + t.Reason
		switch {
		case t.Superseded:
			continue
		case t.Status == proto.TaskFailed && t.Excused:
			reason = "failed, which does not fail the run: " + t.Reason
		case t.Status != proto.TaskSkipped:
			continue
		}
		if names[reason] == nil {
			reasons = append(reasons, reason)
		}
		names[reason] = append(names[reason], t.Name)
	}
	for _, reason := range reasons[:min(mostListed, len(reasons))] {
		f.tell("  %s %s", display.Some(names[reason]), reason)
	}
	if len(reasons) > mostListed && !f.local {
		f.tell("  For the others, see: axcrew describe run %s", run.ID)
	}
}

// A JUnit report has the last tailBytes of what each of the first mostTails failed tasks printed.
const (
	tailBytes = 16 << 10
	mostTails = 100
)

func (f *follower) writeJUnit(ctx context.Context, failed []proto.Task) error {
	if f.junit == "" {
		return nil
	}
	tails, err := f.tails(ctx, f.run.ID, failed[:min(mostTails, len(failed))], tailBytes)
	if err != nil {
		return err
	}
	report, err := cireport.JUnit(f.run, tails)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(f.junit), 0o777), os.WriteFile(f.junit, report, 0o666)); err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w\nWrite it elsewhere with `axcrew wait %s --junit FILE`", err, f.run.ID)
	}
	return nil
}

// tails returns the last bytes that each of the tasks printed in its latest attempt.
func (s connection) tails(ctx context.Context, id proto.RunID, tasks []proto.Task, size int) (map[string]string, error) {
	attempts, tails := map[string]int{}, map[string]string{}
	for _, t := range tasks {
		attempts[t.Name] = t.Attempt
	}
	if len(tasks) == 0 {
		return tails, nil
	}
	for e, err := range s.History(ctx, client.Filter{Run: id, Kinds: []string{"task.output"}}) {
		if err != nil {
			return nil, err
		}
		if output, ok := e.Payload.(events.TaskOutput); ok && e.Attempt == attempts[e.Task] {
			tail := tails[e.Task] + output.String()
			tails[e.Task] = tail[max(0, len(tail)-size):]
		}
	}
	return tails, nil
}

// writeSummary adds to the job's page, in GitHub Actions.
func (f *follower) writeSummary() {
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = file.WriteString(cireport.Summary(f.run))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		// Nobody asked for it, so it must not turn a pass into a failure.
		f.tell("Cannot write the step summary: %v", err)
	}
}
