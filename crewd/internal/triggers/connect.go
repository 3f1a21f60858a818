package triggers

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/crewd/internal/scheduler"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/forge"
)

// Connect gives a Trigger a token that its forge accepts. Whatever happens there from now on is an event.
// A token that replaces another changes neither the webhook's secret nor what has been seen.
func (s *Service) Connect(ctx context.Context, ref proto.Ref, login proto.TriggerLogin, by proto.Actor) (proto.Webhook, error) {
	saved := s.Resources.Catalog()
	if _, err := saved.Get(ref); err != nil {
		return proto.Webhook{}, err
	}
	before := saved.Trigger(ref)
	login.Token = strings.TrimSpace(strings.TrimPrefix(login.Token, "\uFEFF"))
	loggedIn := events.TriggerLoggedIn{Trigger: ref, Project: before.Spec.Project, Login: login, Webhook: proto.Webhook{URL: s.hookURL(ref), Secret: rand.Text()}}
	if before.Login != nil {
		loggedIn.Webhook.Secret = before.Login.Webhook.Secret
	}
	sight, err := s.try(ctx, before.Spec, &loggedIn)
	if err != nil {
		return proto.Webhook{}, err
	}
	return loggedIn.Webhook, s.Scheduler.Do(ctx, func(tx *scheduler.Tx) error {
		now := s.Resources.Within(tx).Trigger(ref)
		if now.Spec == nil || now.Spec.Project != loggedIn.Project {
			return proto.Errorf(proto.CodeConflict, "the Trigger was changed meanwhile").WithHint("Try again.")
		}
		if now.Login == nil {
			tx.Emit(events.TriggerMoved{Trigger: ref, Sight: sight})
			tx.Emit(events.TriggerReported{Trigger: ref, Seq: tx.Seq()})
		}
		tx.Emit(loggedIn)
		tx.Emit(events.TriggerConnected{Trigger: ref, By: by})
		return nil
	})
}

func (s *Service) hookURL(ref proto.Ref) string {
	address := s.GatewayURL + proto.HooksPath + url.PathEscape(ref.Name)
	if ref.Atespace != proto.DefaultAtespace {
		address += "?atespace=" + url.QueryEscape(ref.Atespace)
	}
	return address
}

// try takes a first look with a login, and fills in its account.
func (s *Service) try(ctx context.Context, spec *proto.TriggerSpec, login *events.TriggerLoggedIn) (sight events.Sight, _ error) {
	switch u, _ := url.Parse(spec.URL); {
	case u.Scheme != "https" && !pairing.IsLoopback(u.Hostname()):
		return sight, proto.Errorf(proto.CodeInvalid, "a token is sent only over https, and the Trigger's repo is %s", spec.URL)
	case login.Login.App != "" && spec.Forge != proto.GitHub:
		return sight, proto.Errorf(proto.CodeInvalid, "only GitHub has Apps").WithHint("Give a token.")
	case login.Login.Token == "":
		return sight, proto.Errorf(proto.CodeInvalid, "the token is empty")
	}
	t, err := s.open(spec, login)
	if err != nil {
		return sight, proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	repo, err := t.forge.Describe(ctx)
	if err == nil && repo.Lacks != "" && slices.ContainsFunc(spec.On, func(on proto.Occasion) bool { return on != proto.OnPush }) {
		return sight, proto.Errorf(proto.CodeInvalid, "%s", repo.Lacks)
	}
	if err == nil {
		login.Webhook.Account, err = t.forge.Self(ctx)
	}
	if err == nil {
		sight, _, err = t.look(ctx, events.Sight{Seq: s.Feed.Head().Seq})
	}
	switch {
	case forge.Has(err, http.StatusNotFound):
		return sight, proto.Errorf(proto.CodeInvalid, "cannot read %s: %v", spec.URL, err).WithHint("Check the Trigger's repo and forge, and that the token may see the repository.")
	case err != nil:
		return sight, proto.Errorf(proto.CodeInvalid, "cannot read %s: %v", spec.URL, err).WithHint("The token is not saved.")
	}
	return sight, nil
}
