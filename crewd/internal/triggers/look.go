package triggers

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

const (
	// overlap is how long after its time a remark may still first appear in a forge's lists.
	// One minute of it is for GitLab, where a remark does not update a topic that was updated in the last minute.
	overlap = 2 * time.Minute
	// maxBranches bounds a repository's, and maxOwn the crew's pushes that are remembered.
	maxBranches = 20_000
	maxOwn      = 1000
	// A cursor is saved after maxUnsaved events even if none was of interest, so that a restart reads little.
	maxUnsaved = 10_000
)

// event is something that has happened on the forge.
type event struct {
	kind proto.Occasion
	// key is the same whenever the event is seen.
	key string
	// branch has moved from one commit to another, in a push. The first is empty if it is new.
	branch   string
	from, to proto.CommitID
	topic    forge.Topic
	remark   forge.Remark
	// previous is the run of the branch's last push, if that is known.
	previous proto.RunID
	// own is whether the crew has made the push.
	own bool
}

// look returns the forge as it is now, and the events since it was last seen, oldest first for each topic.
func (t trigger) look(ctx context.Context, last events.Sight) (events.Sight, []event, error) {
	l := &look{trigger: t, last: last, next: events.Sight{Turn: last.Turn, Since: last.Since}}
	// The crew announces a push before it makes it, so its pushes are read last.
	for _, step := range []func(context.Context) error{l.atTime, l.atBranches, l.atTopics, l.atOwnPushes} {
		if err := step(ctx); err != nil {
			return last, nil, err
		}
	}
	if l.next.Turn == "" || !reflect.DeepEqual(l.next.Branches, last.Branches) || !reflect.DeepEqual(l.next.Pulls, last.Pulls) {
		l.next.Turn = rand.Text()
	}
	return l.next, l.found, nil
}

// look is one in progress.
type look struct {
	trigger
	last, next events.Sight
	// began is on the forge's clock.
	began time.Time
	found []event
}

func (t trigger) firesOn(kinds ...proto.Occasion) bool {
	return slices.ContainsFunc(kinds, func(kind proto.Occasion) bool { return slices.Contains(t.spec.On, kind) })
}

func (l *look) atTime(ctx context.Context) error {
	_, err := l.forge.Describe(ctx)
	l.began = l.forge.Now()
	return err
}

func (l *look) atBranches(ctx context.Context) (err error) {
	if !l.firesOn(proto.OnPush) {
		return nil
	}
	if l.next.Branches, err = l.forge.Branches(ctx); err != nil || l.last.Branches == nil && len(l.next.Branches) <= maxBranches {
		return err
	}
	if len(l.next.Branches) > maxBranches {
		return fmt.Errorf("the repository has more than the limit of %d branches", maxBranches)
	}
	for _, name := range slices.Sorted(maps.Keys(l.next.Branches)) {
		if from, to := l.last.Branches[name], l.next.Branches[name]; from != to {
			l.found = append(l.found, event{kind: proto.OnPush, key: fmt.Sprintln("push", l.last.Turn, name, to), branch: name, from: from, to: to})
		}
	}
	return nil
}

func (l *look) atTopics(ctx context.Context) error {
	talks := l.firesOn(proto.OnComment, proto.OnLabel)
	if !talks && !l.firesOn(proto.OnPullRequest) {
		l.next.Since = time.Time{}
		return nil
	}
	since := cmp.Or(l.last.Since, l.began.Add(-overlap))
	topics, err := l.forge.Pulls(ctx, since)
	if err == nil && l.firesOn(proto.OnPullRequest) {
		err = l.atPulls(ctx, topics)
	}
	if err == nil && talks {
		var issues []forge.Topic
		issues, err = l.forge.Issues(ctx, since)
		topics = append(topics, issues...)
		err = cmp.Or(err, l.atRemarks(ctx, topics, since))
	}
	// While nothing changes, the requests stay the same, and so cost nothing of GitHub's rate limit.
	if l.next.Since = since; len(topics) > 0 && l.began.Add(-overlap).After(since) {
		l.next.Since = l.began.Add(-overlap)
	}
	maps.DeleteFunc(l.next.Remarks, func(_ string, at time.Time) bool { return at.Before(l.next.Since) })
	return err
}

func (l *look) atPulls(ctx context.Context, changed []forge.Topic) (err error) {
	isFirst := l.last.Pulls == nil
	if l.next.Pulls = maps.Clone(l.last.Pulls); isFirst {
		l.next.Pulls = map[int]proto.CommitID{}
		changed, err = l.forge.Pulls(ctx, time.Time{})
	}
	for _, pull := range slices.Backward(changed) {
		switch {
		case !pull.Open:
			delete(l.next.Pulls, pull.Number)
		case pull.Head.Valid() && pull.Head != l.next.Pulls[pull.Number]:
			if l.next.Pulls[pull.Number] = pull.Head; !isFirst {
				key := fmt.Sprintln("pull", l.last.Turn, pull.Number, pull.Head)
				l.found = append(l.found, event{kind: proto.OnPullRequest, key: key, branch: pull.Branch, to: pull.Head, topic: pull})
			}
		}
	}
	return err
}

func (l *look) atRemarks(ctx context.Context, topics []forge.Topic, since time.Time) error {
	l.next.Remarks = map[string]time.Time{}
	maps.Copy(l.next.Remarks, l.last.Remarks)
	for _, topic := range slices.Backward(topics) {
		remarks, err := l.remarksOn(ctx, topic.Address, since)
		if err != nil && !forge.Has(err, http.StatusNotFound, http.StatusGone, http.StatusRequestEntityTooLarge) {
			return err
		}
		for _, remark := range remarks {
			key, kind := fmt.Sprint(remark.Kind, "-", remark.ID), proto.OnComment
			if remark.Kind == forge.Labeling {
				kind = proto.OnLabel
			}
			if _, seen := l.next.Remarks[key]; seen || remark.At.Before(since) {
				continue
			}
			l.next.Remarks[key] = remark.At.UTC()
			if signer, _ := forge.Signature(remark.Text); l.last.Remarks != nil && (signer == "" || remark.Author.Name != l.login.Webhook.Account) {
				l.found = append(l.found, event{kind: kind, key: key, topic: topic, remark: remark})
			}
		}
	}
	return nil
}

func (t trigger) remarksOn(ctx context.Context, topic forge.Address, since time.Time) (remarks []forge.Remark, err error) {
	if t.firesOn(proto.OnComment) {
		remarks, err = t.forge.Comments(ctx, topic, since)
	}
	if err == nil && t.firesOn(proto.OnLabel) {
		var labelings []forge.Remark
		labelings, err = t.forge.Labelings(ctx, topic)
		remarks = append(remarks, labelings...)
	}
	slices.SortStableFunc(remarks, func(a, b forge.Remark) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) })
	return remarks, err
}

func (l *look) atOwnPushes(ctx context.Context) error {
	l.next.Own, l.next.Seq = slices.Clone(l.last.Own), l.Feed.Head().Seq
	if !l.firesOn(proto.OnPush, proto.OnPullRequest) {
		return nil
	}
	for record, err := range l.Feed.Remaining(ctx, feed.Filter{After: l.last.Seq, Kinds: []string{string(events.WorkspacePushed{}.Kind())}}) {
		var e events.Event
		if err := cmp.Or(err, e.UnmarshalJSON(record.JSON())); err != nil {
			return err
		}
		l.next.Seq = max(l.next.Seq, e.Seq)
		if push := e.Payload.(events.WorkspacePushed); !push.Done && l.spec.IsAt(push.URL) {
			l.next.Own = append(l.next.Own, push.Branch+" "+string(push.Commit))
		}
	}
	for i, e := range l.found {
		l.found[i].own = !e.topic.FromFork && slices.Contains(l.next.Own, e.branch+" "+string(e.to))
	}
	l.next.Own = l.next.Own[max(len(l.next.Own)-maxOwn, 0):]
	return nil
}
