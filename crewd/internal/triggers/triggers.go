// Package triggers starts runs for what happens on a forge, and tells the forge how they fare.
//
// All events are read from the forge's API, as the difference from what was last seen there. A webhook only
// says to look now. So one that is lost, repeated or overtaken does no harm, and polling gives the same events.
package triggers

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"

	"github.com/axcrew/axcrew/crewd/internal/resources"
	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/events/feed"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// Parts are what Triggers work with.
type Parts struct {
	Scheduler *scheduler.Scheduler
	Resources *resources.Store
	Feed      *feed.Feed
	// Room refuses if the disk is too full for new work.
	Room func() error
	// GatewayURL is where links lead.
	GatewayURL string
	Logger     *slog.Logger
}

// Service serves a gateway's Triggers. It is safe for concurrent use.
type Service struct {
	Parts
	transport *http.Transport
	// nudges maps a Trigger to the channel that has it look now.
	nudges sync.Map
}

// New returns a service that looks at no forge until it is run.
func New(parts Parts) *Service {
	return &Service{Parts: parts, transport: http.DefaultTransport.(*http.Transport).Clone()}
}

// Run serves each Trigger that has a token, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	defer s.transport.CloseIdleConnections()
	stops := map[proto.Ref]func(){}
	restart := func(ref proto.Ref) {
		if stop := stops[ref]; stop != nil {
			stop()
			delete(stops, ref)
		}
		if ref.Kind == proto.KindTrigger {
			stops[ref] = s.start(ctx, ref)
		}
	}
	changes := feed.Filter{After: s.Feed.Head().Seq, Kinds: []string{"resource.*", string(events.TriggerConnected{}.Kind())}}
	for _, saved := range s.Resources.Catalog().List(proto.KindTrigger, "") {
		restart(saved.Resource.Ref())
	}
	s.Feed.Each(ctx, changes, func(e events.Event) {
		switch p := e.Payload.(type) {
		case events.ResourceApplied:
			restart(p.Resource.Ref)
		case events.ResourceDeleted:
			restart(p.Resource)
		case events.TriggerConnected:
			restart(p.Trigger)
		}
	})
	for _, stop := range stops {
		stop()
	}
}

// trigger is one that has a token.
type trigger struct {
	*Service
	ref   proto.Ref
	spec  *proto.TriggerSpec
	login *events.TriggerLoggedIn
	forge forge.Forge
}

func (s *Service) open(spec *proto.TriggerSpec, login *events.TriggerLoggedIn) (trigger, error) {
	f, err := forge.New(spec.Project, forge.Login{Secret: login.Login.Token, App: login.Login.App}, s.transport)
	return trigger{s, login.Trigger, spec, login, f}, err
}

func (s *Service) start(ctx context.Context, ref proto.Ref) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if state := s.Resources.Catalog().Trigger(ref); state.Login != nil {
		t, _ := s.open(state.Spec, state.Login) // it has been opened before, when it was given the token
		running.Go(func() { t.watch(ctx, state.Moved) })
		running.Go(func() { (&reporter{trigger: t, cursor: state.Reported}).run(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

// record commits events, unless the Trigger has been deleted or given another token.
func (t trigger) record(ctx context.Context, payloads ...events.Payload) error {
	return t.Scheduler.Do(ctx, func(tx *scheduler.Tx) error {
		if login := t.Resources.Within(tx).Trigger(t.ref).Login; login != nil && *login == *t.login {
			for _, p := range payloads {
				tx.Emit(p)
			}
		}
		return nil
	})
}

func (s *Service) nudgeOf(ref proto.Ref) chan struct{} {
	nudge, _ := s.nudges.LoadOrStore(ref, make(chan struct{}, 1))
	return nudge.(chan struct{})
}

// Webhook takes a forge's word that something has happened. Its refusal does not tell whether the Trigger exists.
func (s *Service) Webhook(ref proto.Ref, header http.Header, body io.Reader) error {
	login := s.Resources.Catalog().Trigger(ref).Login
	if login == nil || !forge.VerifyWebhook(login.Project.Forge, login.Webhook.Secret, header, body) {
		return proto.Errorf(proto.CodeUnauthorized, "the request is not signed with the secret of a Trigger of this name").
			WithHint("`axcrew trigger token NAME` prints the address and the secret.")
	}
	s.Resources.NoteWebhook(ref)
	select {
	case s.nudgeOf(ref) <- struct{}{}:
	default:
	}
	return nil
}
