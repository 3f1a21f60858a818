// Package notify posts approvals and finished runs to webhooks, Slack and ntfy.
//
// Each notifier is a cursor in the log, which moves only once a message has been
// taken or given up on. So messages arrive in order, and at least once.
package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/readmodel"
	"github.com/axcrew/axcrew/crewd/internal/resources"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/sleep"
)

const (
	sendTimeout = 15 * time.Second
	// A message is tried at growing intervals of up to maxPause, until its event is as old as giveUpAfter.
	maxPause    = 5 * time.Minute
	giveUpAfter = 24 * time.Hour
	// A cursor is saved after maxUnsaved events even if none was of interest, so that a restart reads little.
	maxUnsaved = 10_000
)

var kinds = []string{"permission.requested", "run.completed", "run.failed", "run.cancelled"}

var errRefused = errors.New("it refused a message")

// Parts are what notifiers work with.
type Parts struct {
	Scheduler *scheduler.Scheduler
	Resources *resources.Store
	Feed      *feed.Feed
	Index     *readmodel.Store
	// GatewayURL is where links lead.
	GatewayURL string
	Logger     *slog.Logger
}

// Run serves the gateway's notifiers until ctx ends.
func Run(ctx context.Context, parts Parts) {
	client := pairing.HTTPClient("")
	defer client.CloseIdleConnections()
	stops := map[string]func(){}
	restart := func(name string) {
		if stop := stops[name]; stop != nil {
			stop()
			delete(stops, name)
		}
		for _, saved := range parts.Resources.Catalog().Notifiers() {
			if saved.Name == name {
				s := &sender{Parts: parts, client: client, to: saved.Spec}
				stops[name] = s.start(ctx, name)
			}
		}
	}
	changes := feed.Filter{After: parts.Feed.Head().Seq, Kinds: []string{string(events.NotifierChanged{}.Kind())}}
	for _, saved := range parts.Resources.Catalog().Notifiers() {
		restart(saved.Name)
	}
	parts.Feed.Each(ctx, changes, func(e events.Event) { restart(e.Payload.(events.NotifierChanged).Name) })
	for _, stop := range stops {
		stop()
	}
}

// sender serves one notifier.
type sender struct {
	Parts
	client *http.Client
	to     proto.NotifierSpec
	cursor events.NotifierMoved
}

func (s *sender) start(ctx context.Context, name string) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if saved, err := s.Resources.Catalog().Notifier(name); err == nil {
		s.cursor = events.NotifierMoved{Name: name, Seq: saved.Seq, Error: saved.Error}
		running.Go(func() {
			s.Feed.Each(ctx, feed.Filter{After: saved.Seq, Kinds: kinds}, func(e events.Event) { s.deliver(ctx, e) })
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (s *sender) deliver(ctx context.Context, e events.Event) {
	if !slices.Contains(s.to.On, string(e.Kind())) {
		if e.Seq > s.cursor.Seq+maxUnsaved {
			s.move(ctx, e.Seq, s.cursor.Error)
		}
		return
	}
	for pause := time.Second; ; pause = min(2*pause, maxPause) {
		err := s.send(ctx, e)
		switch {
		case err == nil:
			s.move(ctx, e.Seq, "")
			return
		case ctx.Err() != nil:
			return
		case errors.Is(err, errRefused) || time.Since(e.Time) > giveUpAfter:
			s.Logger.Error("a notification is dropped", "notifier", s.cursor.Name, "seq", e.Seq, "error", err)
			s.move(ctx, e.Seq, err.Error())
			return
		}
		s.move(ctx, s.cursor.Seq, err.Error())
		sleep.For(ctx, pause)
	}
}

func (s *sender) move(ctx context.Context, seq uint64, failure string) {
	if moved := (events.NotifierMoved{Name: s.cursor.Name, Seq: seq, Error: failure}); moved != s.cursor {
		s.cursor = moved
		_ = s.Scheduler.Record(ctx, moved) // at worst, the next leader repeats a message
	}
}

// send tries once. Its error can be shown, since it has no part of the URL.
func (s *sender) send(ctx context.Context, e events.Event) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	m, wanted, err := s.compose(ctx, e)
	if proto.CodeOf(err) == proto.CodeNotFound || err == nil && !wanted {
		return nil
	} else if err != nil {
		return err
	}
	req, err := request(ctx, s.to, e, m)
	if err != nil {
		return errRefused
	}
	resp, err := s.client.Do(req)
	if err != nil {
		s.Logger.Warn("cannot reach a notifier", "notifier", s.cursor.Name, "error", errors.Unwrap(err))
		return errors.New("it cannot be reached; the gateway's output says why")
	}
	defer resp.Body.Close()
	switch status := resp.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w with status %d", errRefused, status)
	default:
		return fmt.Errorf("it answered %d", status)
	}
}

// compose words an event. People, unlike programs, do not want to hear of an approval that is settled.
func (s *sender) compose(ctx context.Context, e events.Event) (m message, wanted bool, err error) {
	m = message{Seq: e.Seq, Run: e.Run, Task: e.Task}
	if asked, ok := e.Payload.(events.PermissionRequested); ok {
		approval, err := s.Index.Approval(asked.RequestID)
		m.Title, m.Text = approval.Announcement()
		m.Workflow, m.RequestID, m.URL = approval.Workflow, asked.RequestID, s.GatewayURL+"/#/?approval="+string(asked.RequestID)
		return m, approval.Status == proto.ApprovalPending || s.to.Format == proto.FormatWebhook, err
	}
	run, err := s.Scheduler.GetRun(ctx, e.Run)
	m.Title, m.Text = "Run "+strings.TrimPrefix(string(e.Kind()), "run."), fmt.Sprintf("%.60s (%s)", run.Workflow, e.Run)
	if failed, ok := e.Payload.(events.RunFailed); ok {
		m.Text += ": " + proto.Glance(failed.Reason)
	}
	m.Workflow, m.URL = run.Workflow, e.Run.Page(s.GatewayURL)
	return m, true, err
}
