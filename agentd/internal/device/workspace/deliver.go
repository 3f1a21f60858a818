package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/device/draft"
	"github.com/axcrew/axcrew/agentd/internal/device/transfer"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

// A step that fails on the device is tried again after firstPause, and then after twice as long each time.
const firstPause, lastPause = 250 * time.Millisecond, 8 * time.Second

// Ending is how a task's command or agent ended.
type Ending struct {
	Result proto.Result
	Answer string
	// Collect, if set, fetches the task's files from its sandbox, which has not given them up yet.
	Collect func(context.Context) error
	// Lingers is whether the sandbox is still open, for debugging.
	Lingers bool
	// Hurry returns a context that ends once artifacts are no longer worth waiting for.
	Hurry func() (context.Context, context.CancelFunc)
}

// delivery hands on what a task left, whether or not it succeeded. Each step saves what it can.
type delivery struct {
	*Workspace
	ending Ending
	work   proto.Work
	// recorded is work as the gateway has it.
	recorded []byte
	// problems say what could not be handed on, and fail the task. Omissions are of what nobody asked for, and do not.
	problems, omissions []string
}

func (ws *Workspace) gateway() transfer.Client {
	c := ws.device.Transfers
	c.Token = ws.Handover.Token
	return c
}

func (ws *Workspace) makesCommits() bool { return len(ws.checkouts) > 0 && !ws.Task.NoCommit }

// LeavesWork reports whether the task could have anything to hand on.
func (ws *Workspace) LeavesWork() bool {
	return ws.Handover != nil && ws.Task.Push == "" && (ws.makesCommits() || len(ws.Task.Artifacts) > 0 || ws.keepsLooseFiles())
}

// Deliver hands on the work of a task that has ended, and returns its result. It fails only if ctx ends, and may then be repeated.
func (ws *Workspace) Deliver(ctx context.Context, ending Ending) (proto.Result, error) {
	d := &delivery{Workspace: ws, ending: ending, recorded: []byte("{}")}
	if ending.Result.Cause != "" && !ending.Lingers {
		_ = hostfs.RemoveAll(filepath.Join(ws.dir, buildsDir)) // It will not be shared, and it may be what filled the disk.
	}
	if ending.Collect != nil {
		d.step(ctx, "its files cannot be fetched from the cluster", func() error { return ending.Collect(ctx) })
	}
	if ws.makesCommits() {
		d.sendCommits(ctx)
		d.sendDiffs(ctx)
	}
	d.sendArtifacts(ctx)
	if ctx.Err() != nil {
		return proto.Result{}, ctx.Err()
	}
	d.keepWhatIsLeft()
	if d.step(ctx, "the record of its work cannot be sent", func() error { return d.recordWork(ctx) }) {
		return d.result(), nil
	}
	if ctx.Err() != nil {
		return proto.Result{}, ctx.Err()
	}
	d.keepWhatIsLeft()
	d.work.Artifacts = nil // their list may be what there was no room for
	return d.result(), ws.startTelling(ctx, d.work)
}

// step reports whether try has succeeded, and notes it as a problem if not.
func (d *delivery) step(ctx context.Context, failure string, try func() error) bool {
	err := d.retry(ctx, try)
	if err != nil {
		d.problems = append(d.problems, failure+": "+oneLine(err))
	}
	return err == nil
}

// retry calls try several times, unless the gateway has refused: a neighbour may have taken the disk or the
// processes for a moment, or the gateway's store may have failed. A transfer waits for the link by itself.
func (ws *Workspace) retry(ctx context.Context, try func() error) error {
	for pause := firstPause; ; pause *= 2 {
		err := try()
		if err == nil || transfer.IsRefusal(err) || pause > lastPause || ctx.Err() != nil {
			return err
		}
		ws.device.MakeRoom()
		sleep.For(ctx, pause)
	}
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", ". ") }

func (d *delivery) sendCommits(ctx context.Context) {
	d.work.Commits = map[string]proto.CommitID{}
	for _, c := range d.checkouts {
		if !d.ending.Lingers {
			c.findTouched()
		}
		send := func(made *draft.Draft) error { return d.sendDraft(ctx, c, made) }
		failure := "its changes to " + c.repo.Name + " cannot be handed on"
		if !d.step(ctx, failure, func() error { return c.draft(ctx, d.ending.Answer, false, send) }) {
			_ = c.draft(ctx, d.ending.Answer, true, send) // the first failure is the one to tell
		}
	}
}

func (d *delivery) sendDraft(ctx context.Context, c *checkout, made *draft.Draft) error {
	to := &carrier{checkout: c}
	send := func(id proto.CommitID) error {
		before := len(to.sent)
		err := made.Send(ctx, to, id)
		if err == nil && len(to.sent) > before {
			d.work.Parts = append(d.work.Parts, to.sent[before:len(to.sent)-1]...) // the commit itself goes last
		}
		return err
	}
	if made.Commit != "" {
		if err := send(made.Commit); err != nil {
			return err
		}
		d.work.Commits[c.repo.Name] = made.Commit
	} else if c.earlierHeads() != nil {
		// Its earlier work is this attempt's result too, and a gate may not have been shown it yet.
		if !slices.Contains(c.Heads, c.Start) {
			if err := send(c.Start); err != nil {
				return err
			}
		}
		d.work.Commits[c.repo.Name] = c.Start
	}
	for _, w := range made.Withheld {
		d.problems = append(d.problems, c.describe(w))
	}
	for _, branch := range made.Branches {
		branch.Repo = c.repo.Name
		sent := d.step(ctx, "its branch "+branch.Name+" cannot be handed on", func() error {
			if err := d.recordWork(ctx); err != nil {
				return err
			}
			return send(branch.Commit)
		})
		if sent {
			d.work.Branches = append(d.work.Branches, branch)
		}
	}
	return nil
}

// recordWork tells the gateway what it has been sent so far, which can then be pulled
// even if no result ever follows. It comes before each step that may take long.
func (d *delivery) recordWork(ctx context.Context) error {
	data, _ := json.Marshal(d.work)
	if bytes.Equal(data, d.recorded) {
		return nil
	}
	err := d.putRecord(ctx, data)
	if err == nil {
		d.recorded = data
	}
	return err
}

func (ws *Workspace) putRecord(ctx context.Context, data []byte) error {
	_, err := ws.gateway().Put(ctx, proto.ObjectWork, ws.Attempt.WorkName(), bytes.NewReader(data))
	return err
}

func (d *delivery) keepWhatIsLeft() {
	if all := slices.Concat(d.problems, d.omissions); len(all) > 0 {
		d.work.Kept = d.keep(someOf(all), d.ending.Lingers)
	}
}

func (d *delivery) result() proto.Result {
	result := d.ending.Result
	result.Commits, result.Kept = d.work.Commits, d.work.Kept
	var recorded proto.Work // dependants look for the artifacts there
	_ = json.Unmarshal(d.recorded, &recorded)
	result.Artifacts = len(recorded.Artifacts)
	for _, branch := range recorded.Branches {
		result.Branches = append(result.Branches, branch.Name)
	}
	switch problems := someOf(d.problems); {
	case problems == "" || problems == result.Reason:
	case result.Cause == "":
		result.Cause, result.Reason = proto.CauseOutput, problems
	default:
		result.Reason += ". Also, " + problems
	}
	return result
}

// someOf joins the first few clauses, and counts the rest.
func someOf(clauses []string) string {
	const most = 8
	if len(clauses) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(clauses[:most], "; "), len(clauses)-most)
	}
	return strings.Join(clauses, "; ")
}
