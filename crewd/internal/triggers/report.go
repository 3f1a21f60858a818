package triggers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
	"github.com/axcrew/axcrew/proto/sleep"
)

// giveUpAfter is the age at which news is no longer worth waiting for a forge.
const giveUpAfter = 24 * time.Hour

// news lists the kinds of event after which a run looks different on a forge.
var news = []string{"run.*", "task.revised", "workspace.pushed", "permission.*"}

// reporter tells a forge how runs stand. It is a cursor in the log, and always posts the present state, so it can do anything twice.
type reporter struct {
	trigger
	cursor events.TriggerReported
	// current has the seq that the last post about each of some runs was up to date with, and posted the last text of some statuses and comments.
	current map[proto.RunID]uint64
	posted  map[string]string
}

func (r *reporter) run(ctx context.Context) {
	r.Feed.Each(ctx, feed.Filter{After: r.cursor.Seq, Kinds: news}, func(e events.Event) {
		if len(r.current)+len(r.posted) == 0 || len(r.current)+len(r.posted) > maxUnsaved {
			r.current, r.posted = map[proto.RunID]uint64{}, map[string]string{}
		}
		for failures := 0; ctx.Err() == nil; failures++ {
			concerned, err := r.report(ctx, e)
			if !forge.Passing(err) || time.Since(e.Time) > giveUpAfter {
				if concerned || e.Seq > r.cursor.Seq+maxUnsaved {
					r.move(ctx, e.Seq, err)
				}
				return
			}
			r.move(ctx, r.cursor.Seq, err)
			sleep.For(ctx, forge.Pause(err, failures))
		}
	})
}

func (r *reporter) move(ctx context.Context, seq uint64, failure error) {
	moved := events.TriggerReported{Trigger: r.ref, Seq: seq}
	if failure != nil {
		moved.Error = proto.Glance("cannot post how a run stands: " + failure.Error())
	}
	if moved != r.cursor && ctx.Err() == nil {
		r.cursor = moved
		_ = r.record(ctx, moved) // at worst, the next leader posts the same again
	}
}

// report posts the state of an event's run, if that is this Trigger's concern.
func (r *reporter) report(ctx context.Context, e events.Event) (concerned bool, _ error) {
	var round string
	switch p := e.Payload.(type) {
	case events.TaskRevised:
		if key, fromHere := strings.CutPrefix(p.Key, r.replyKeyPrefix()); fromHere {
			round, _, _ = strings.Cut(key, " ")
		}
	case events.WorkspacePushed:
		if r.current[e.Run] == noConcern {
			delete(r.current, e.Run)
		}
	}
	if e.Seq <= r.current[e.Run] && round == "" {
		return false, nil
	}
	run, err := r.Scheduler.GetRun(ctx, e.Run)
	if code := proto.CodeOf(err); code == proto.CodeNotFound || code == proto.CodeGone || err == nil && !r.speaksFor(run) {
		r.current[e.Run] = noConcern
		return false, nil
	} else if err != nil {
		return true, err
	}
	statuses, comments := r.postStatuses(ctx, run), r.postComments(ctx, run, round)
	if forge.Passing(comments) {
		return true, comments
	}
	if !forge.Passing(statuses) {
		r.current[e.Run] = run.Seq
	}
	return true, cmp.Or(statuses, comments)
}

// noConcern is later than every seq.
const noConcern = ^uint64(0)

// speaksFor reports whether this Trigger started a run, or else is the first that takes comments on its pull request.
func (t trigger) speaksFor(run proto.Run) bool {
	if !t.isInAtespace(run) {
		return false
	}
	if by := run.Triggered; by != nil && by.Project == t.spec.URL {
		return by.Trigger == t.ref.Name
	}
	saved := t.Resources.Catalog()
	for _, other := range saved.List(proto.KindTrigger, t.ref.Atespace) {
		if ref := other.Resource.Ref(); other.Trigger.Project == t.spec.Project && slices.Contains(other.Trigger.On, proto.OnComment) && saved.Trigger(ref).Login != nil {
			return ref == t.ref && len(t.pullsOf(run)) > 0
		}
	}
	return false
}

func (t trigger) pullsOf(run proto.Run) []proto.Pushed {
	return slices.DeleteFunc(slices.Clone(run.Pushes), func(p proto.Pushed) bool { return p.Number == 0 || !t.spec.IsAt(p.URL) })
}

// post does something, unless the last thing that it did in the same place had the same text.
func (r *reporter) post(place, text string, do func() error) error {
	if r.posted[place] == text {
		return nil
	}
	delete(r.posted, place)
	err := do()
	if err == nil {
		r.posted[place] = text
	}
	return err
}

// postStatuses marks the commit that a run is for, and those that it has pushed. One that a revision has overtaken keeps its last mark.
func (r *reporter) postStatuses(ctx context.Context, run proto.Run) (err error) {
	var marked []proto.CommitID
	if by := run.Triggered; by != nil && by.Project == r.spec.URL && by.Commit != "" {
		marked = append(marked, by.Commit)
	}
	for _, push := range run.Pushes {
		stands := slices.ContainsFunc(run.Tasks, func(t proto.Task) bool { return t.Name == push.Task && t.Status == proto.TaskCompleted })
		if stands && !push.Merged && r.spec.IsAt(push.URL) {
			marked = append(marked, push.Commit)
		}
	}
	status := forge.Status{Name: "axcrew/" + r.ref.Name, State: run.Status, Description: fmt.Sprintf("%.140s", stateOf(run)), URL: run.ID.Page(r.GatewayURL)}
	if by := run.Triggered; by != nil { // a branch's run and its pull request's can be for the same commit
		status.Name += " (" + string(by.Kind) + ")"
		if by.IsPull {
			status.Pull = by.Number
		}
	}
	for _, id := range marked {
		err = errors.Join(err, r.post(string(id)+status.Name, fmt.Sprint(status), func() error { return r.forge.SetStatus(ctx, id, status) }))
	}
	return err
}

// postComments keeps one comment up to date for each request: the one that started the run, and the latest round of review.
func (r *reporter) postComments(ctx context.Context, run proto.Run, round string) (err error) {
	text, pulls := r.commentOn(run), r.pullsOf(run)
	if by := run.Triggered; by != nil && by.Project == r.spec.URL && (by.Kind == proto.OnComment || by.Kind == proto.OnLabel) {
		asked := forge.Address{Number: by.Number, IsPull: by.IsPull}
		if !asked.IsPull || !slices.ContainsFunc(pulls, func(p proto.Pushed) bool { return p.Number == asked.Number }) {
			err = r.keepComment(ctx, asked, run.ID, "request", text)
		}
	}
	for _, pull := range pulls {
		err = errors.Join(err, r.keepComment(ctx, forge.Address{Number: pull.Number, IsPull: true}, run.ID, round, text))
	}
	return err
}

// keepComment edits the run's comment that has a note, or makes it. Without a note, it edits the run's latest, if there is one.
func (r *reporter) keepComment(ctx context.Context, on forge.Address, run proto.RunID, note, text string) error {
	return r.post(fmt.Sprint(on, run), note+text, func() error {
		remarks, err := r.forge.Comments(ctx, on, time.Time{})
		var own forge.Remark
		for _, remark := range remarks {
			signer, signed := forge.Signature(remark.Text)
			if signer == run && remark.Kind == forge.Plain && remark.Author.Name == r.login.Webhook.Account && (signed == note || note == "") && remark.ID > own.ID {
				own = remark
			}
		}
		if note == "" {
			_, note = forge.Signature(own.Text)
		}
		if text := forge.Signed(run, note, text); err == nil && note != "" && text != own.Text {
			return r.forge.Comment(ctx, on, own.ID, text)
		}
		return err
	})
}
