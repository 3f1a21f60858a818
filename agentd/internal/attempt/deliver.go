package attempt

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/courier"
	"github.com/axcrew/axcrew/agentd/internal/draft"
	"github.com/axcrew/axcrew/agentd/internal/kept"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/hostfs"
	"github.com/axcrew/axcrew/proto"
)

const (
	// partingTime is how long a daemon that is stopping goes on handing on work. The next one does the rest.
	partingTime = 3 * time.Second
	// A step that fails on the device is tried again after firstPause, and then after twice as long each time.
	firstPause, lastPause = 250 * time.Millisecond, 8 * time.Second
	// After slowDelivery, people are told what the task waits for. After flushDelay, its files are flushed.
	slowDelivery, flushDelay = time.Second, 5 * time.Second
)

// delivery hands on what a task left, whether or not it succeeded. Each step saves what it can.
type delivery struct {
	*Attempt
	ending ending
	work   proto.Work
	// recorded is work as the gateway has it.
	recorded []byte
	// problems say what could not be handed on, and fail the task. Omissions are of what nobody asked for, and do not.
	problems, omissions []string
}

func (a *Attempt) courier() courier.Courier {
	c := a.device.Courier
	c.Token = a.Handover.Token
	return c
}

func (a *Attempt) makesCommits() bool { return len(a.checkouts) > 0 && !a.Task.NoCommit }

func (a *Attempt) leavesWork() bool {
	return a.Handover != nil && a.Task.Push == "" && (a.makesCommits() || len(a.Task.Artifacts) > 0 || a.keepsLooseFiles())
}

// deliver hands on the work of a task that has ended, and returns its result. Its only error is errLeft.
func (a *Attempt) deliver() (proto.Result, error) {
	d := &delivery{Attempt: a, ending: a.record.get().Ending, recorded: []byte("{}")}
	if !a.leavesWork() {
		return d.ending.Result, nil
	}
	if !a.Lingers() {
		_ = hostfs.RemoveAll(filepath.Join(a.dir, buildsDir)) // What is worth sharing has left it, and it may be what filled the disk.
	}
	ctx, cancel := outlast(a.serving, partingTime)
	defer cancel()
	defer time.AfterFunc(slowDelivery, a.announceFinish).Stop()
	defer time.AfterFunc(flushDelay, a.flushFiles).Stop()

	if d.ending.Uncollected {
		d.step(ctx, "its files cannot be fetched from the cluster", func() error { return a.collectAgain(ctx) })
	}
	if a.makesCommits() {
		d.sendCommits(ctx)
		d.sendDiffs(ctx)
	}
	d.sendArtifacts(ctx)
	if ctx.Err() != nil {
		return proto.Result{}, errLeft
	}
	d.keepWhatIsLeft()
	if !d.step(ctx, "the record of its work cannot be sent", func() error { return d.recordWork(ctx) }) {
		if ctx.Err() != nil {
			return proto.Result{}, errLeft
		}
		d.keepWhatIsLeft()
	}
	return d.result(), nil
}

func (a *Attempt) announceFinish() { a.post(proto.Report{Finish: &proto.Finish{}}) }

// flushFiles makes the ending hold even after a power cut.
func (a *Attempt) flushFiles() {
	if e := a.record.get().Ending; e.Boot != 0 && e.survived() {
		flushDisks()
		_ = a.record.save(func(r *record) { r.Ending.Boot = 0 })
	}
}

// step reports whether try has succeeded. A neighbour may have taken the disk or the processes for a
// moment, so it is tried several times, unless the gateway has refused. The courier waits for the link by itself.
func (d *delivery) step(ctx context.Context, failure string, try func() error) bool {
	for pause := firstPause; ; pause *= 2 {
		err := try()
		if err == nil {
			return true
		}
		if pause > lastPause || proto.CodeOf(err) != "" || ctx.Err() != nil {
			d.problems = append(d.problems, failure+": "+oneLine(err))
			return false
		}
		d.device.MakeRoom()
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", ". ") }

func (d *delivery) sendCommits(ctx context.Context) {
	d.work.Commits = map[string]proto.CommitID{}
	for _, c := range d.checkouts {
		send := func(made *draft.Draft) error { return d.sendDraft(ctx, c, made) }
		failure := "its changes to " + c.repo.Name + " cannot be handed on"
		if !d.step(ctx, failure, func() error { return c.draft(ctx, d.ending.Answer, false, send) }) {
			_ = c.draft(ctx, d.ending.Answer, true, send) // the first failure is the one to tell
		}
	}
}

func (d *delivery) sendDraft(ctx context.Context, c *checkout, made *draft.Draft) error {
	if made.Commit != "" {
		if err := c.send(ctx, made, made.Commit); err != nil {
			return err
		}
		d.work.Commits[c.repo.Name] = made.Commit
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
			return c.send(ctx, made, branch.Commit)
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
	_, err := d.courier().Put(ctx, proto.ObjectWork, d.Attempt.Attempt.WorkName(), bytes.NewReader(data))
	if err == nil {
		d.recorded = data
	}
	return err
}

func (d *delivery) keepWhatIsLeft() {
	if all := slices.Concat(d.problems, d.omissions); len(all) > 0 {
		d.work.Kept = d.keep(someOf(all))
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

// keep leaves the attempt's workspace on the device, and says where.
func (a *Attempt) keep(reason string) *proto.Kept {
	a.kept = true
	if kept.Keep(a.dir) != nil {
		a.device.MakeRoom()
		_ = kept.Keep(a.dir)
	}
	if !a.Lingers() {
		for n, c := range a.checkouts {
			c.borrowAt(kept.Link(c.cache.Objects(), filepath.Join(a.dir, historyDir, strconv.Itoa(n))), c.cache.Objects())
		}
	}
	removed, _ := kept.Sweep(a.device.Dir, time.Now(), kept.Room(a.device.Dir))
	if own := slices.DeleteFunc(removed, func(name string) bool { return !strings.HasPrefix(name, a.dir) }); len(own) > 0 {
		reason += fmt.Sprintf(". There was no room to keep its largest files, such as %s", filepath.Base(own[0]))
	}
	return &proto.Kept{
		Reason: fmt.Sprintf("%.2000s", a.matcher.Mask(reason)), Device: a.device.Name,
		Path: newLayout(a.dir, a.Task.Workspaces).onDevice(a.agentFolder()), Until: time.Now().Add(kept.For).UTC().Truncate(time.Second),
	}
}
