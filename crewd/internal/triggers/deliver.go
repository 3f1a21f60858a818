package triggers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/crewd/internal/manifest"
	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// passedOver is why an event has no effect. Any other error means that it is to be tried again.
type passedOver string

func (p passedOver) Error() string { return string(p) }

func passOver(format string, args ...any) error { return passedOver(fmt.Sprintf(format, args...)) }

// deliver gives an event its effect, if it is to have one. It can be repeated.
func (t trigger) deliver(ctx context.Context, e event) (proto.Delivery, error) {
	d := proto.Delivery{At: time.Now().UTC().Truncate(time.Second), Kind: e.kind, Subject: e.subject(), Author: e.author().Name, URL: cmp.Or(e.remark.URL, e.topic.URL)}
	err := t.act(ctx, e, &d)
	if _, passed := errors.AsType[passedOver](err); passed || forge.Has(err, http.StatusNotFound, http.StatusGone, http.StatusUnprocessableEntity) {
		d.Run, d.Reply, d.Reason, err = "", false, proto.Glance(err.Error()), nil
	}
	return d, err
}

func (e event) subject() string {
	if e.kind == proto.OnPush {
		return proto.Glance(e.branch)
	}
	return fmt.Sprint("#", e.topic.Number)
}

func (e event) author() forge.User { return cmp.Or(e.remark.Author, e.topic.Author) }

func (t trigger) act(ctx context.Context, e event, d *proto.Delivery) (err error) {
	if why := t.Resources.WhyWithdrawn(t.Resources.Catalog().Author(t.ref)); why != "" {
		return passOver("it is paused: %s", why)
	}
	switch branch := cmp.Or(e.topic.Base, e.branch); {
	case e.own:
		return passOver("the crew has pushed it")
	case e.topic.Confidential:
		return passOver("the issue is confidential, and a pull request would not be")
	case e.kind == proto.OnComment:
		return t.answer(ctx, e, d)
	case e.kind == proto.OnLabel && !strings.EqualFold(e.remark.Text, t.spec.Label):
		return passOver("the label is %q, not %q", e.remark.Text, t.spec.Label)
	case e.kind == proto.OnLabel:
		err = t.requireWriter(ctx, e.author())
	case !manifest.Selects(t.spec.Branches, func(glob string) bool { return doublestar.MatchUnvalidated(glob, branch) }):
		return passOver("%s is not among its branches", branch)
	}
	if err == nil {
		d.Run, err = t.fire(ctx, e, "")
	}
	return err
}

func (t trigger) requireWriter(ctx context.Context, who forge.User) error {
	mayWrite, err := t.forge.MayWrite(ctx, who)
	if err == nil && !mayWrite {
		return passOver("%s may not write to the repository", cmp.Or(who.Name, "its author"))
	}
	return err
}

// answer takes a comment as a reply if it is on a crew's pull request, and otherwise as a request for a run.
func (t trigger) answer(ctx context.Context, e event, d *proto.Delivery) error {
	text, commanded := cutCommand(e.remark.Text, t.spec.Command)
	run, push, err := t.makerOf(ctx, e.topic)
	switch isReview := e.remark.Kind == forge.Review || e.remark.Kind == forge.OnCode; {
	case err != nil:
		return err
	case !commanded && (run == "" || !isReview):
		return passOver("it does not start with %s", t.spec.Command)
	case run != "" && !e.topic.Open:
		return passOver("the pull request is closed")
	}
	if err := t.requireWriter(ctx, e.author()); err != nil {
		return err
	}
	if e.remark.Path != "" {
		text = proto.Comment{Path: e.remark.Path, Line: e.remark.Line, Text: text}.String()
	}
	if run == "" {
		d.Run, err = t.fire(ctx, e, text)
		return err
	}
	d.Run, d.Reply = run, true
	message := events.Message{Text: text, By: proto.Actor{Name: e.author().Name, Role: proto.RoleOperator}, Key: t.replyKeyPrefix() + e.key}
	_, err = t.Scheduler.Decide(ctx, run, func(r *dag.Run, now time.Time) ([]events.Event, error) { return r.Review(push, message, now) })
	if refusal, ok := errors.AsType[*proto.Error](err); ok && refusal.Code != proto.CodeUnavailable {
		return passOver("%s", refusal.Message)
	}
	return err
}

// replyKeyPrefix is the same for all Triggers of a repository, so that a comment that several see is one reply.
func (t trigger) replyKeyPrefix() string { return "\n" + t.spec.URL + "\n" }

// cutCommand returns what follows the command, if a comment starts with that word, and otherwise all of it.
func cutCommand(comment, command string) (text string, found bool) {
	comment = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(comment))
	rest, found := strings.CutPrefix(comment, command)
	if !found || rest != "" && strings.TrimLeftFunc(rest, unicode.IsSpace) == rest {
		return comment, false
	}
	return strings.TrimSpace(rest), true
}

// makerOf returns the run that has opened a pull request, if one has. Its description names a run, whose own record decides.
func (t trigger) makerOf(ctx context.Context, topic forge.Topic) (proto.RunID, proto.Push, error) {
	id, _ := forge.Signature(topic.Body)
	if !topic.IsPull || !id.Valid() {
		return "", proto.Push{}, nil
	}
	run, err := t.Scheduler.GetRun(ctx, id)
	if proto.CodeOf(err) == proto.CodeNotFound {
		err = nil
	}
	for _, push := range run.Pushes {
		if push.Number == topic.Number && t.spec.IsAt(push.URL) && t.isInAtespace(run) {
			return id, push.Push, nil
		}
	}
	return "", proto.Push{}, err
}

func (t trigger) isInAtespace(run proto.Run) bool {
	return cmp.Or(run.Atespace, proto.DefaultAtespace) == t.ref.Atespace
}
