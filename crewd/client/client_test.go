package client_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/axcrew/axcrew/crewd/client"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

func seqs(all []events.Event) (numbers []uint64) {
	for _, e := range all {
		numbers = append(numbers, e.Seq)
	}
	return numbers
}

func TestEventsArriveOnceAndInOrderThroughCutSockets(t *testing.T) {
	c := startCrew(t)
	run := c.submit(1200)
	c.answer(run, proto.AllowOnce)
	c.allowance.Store(8000)
	got := must(client.Collect(c.proxied.Follow(t.Context(), run, client.Filter{})))
	want := must(client.Collect(c.direct.History(t.Context(), client.Filter{Run: run.ID})))
	if listed := must(client.Collect(c.proxied.History(t.Context(), client.Filter{Run: run.ID}))); !slices.Equal(seqs(listed), seqs(want)) {
		t.Errorf("its history has %d of %d events", len(listed), len(want))
	}
	if len(want) < 1200 || !slices.Equal(seqs(got), seqs(want)) || c.connections.Load() < 20 {
		t.Errorf("got %d of %d events over %d connections", len(got), len(want), c.connections.Load())
	}
}

func TestWaitOutlastsARestart(t *testing.T) {
	c := startCrew(t)
	run := c.submit(1)
	must(c.proxied.Status(t.Context()))
	outage, ended := make(chan error, 1), make(chan proto.Run)
	c.proxied.OnOutage = func(err error) { outage <- err }
	c.stop()
	go func() { ended <- must(c.proxied.Wait(t.Context(), run.ID)) }()
	if err := <-outage; !errors.Is(err, client.ErrUnreachable) {
		t.Errorf("the outage was %v", err)
	}
	c.start()
	c.answer(run, proto.RejectOnce)
	if run := <-ended; run.Status != proto.RunFailed {
		t.Errorf("the run is %s", run.Status)
	}
}

func TestSubscriberNoticesADeadLink(t *testing.T) {
	c := startCrew(t)
	run := c.submit(1)
	c.proxied.SetPingInterval(20 * time.Millisecond)
	var last events.Kind
	for e, err := range c.proxied.Follow(t.Context(), run, client.Filter{}) {
		if last = must(e, err).Kind(); last == "permission.requested" {
			c.deaf.Store(c.connections.Load())
			c.answer(run, proto.AllowOnce)
		}
	}
	if last != "run.completed" {
		t.Errorf("the last event was %s", last)
	}
}

func TestFollowPassesAnEndingThatWasRetried(t *testing.T) {
	c := startCrew(t)
	run := c.submit(1)
	c.answer(run, proto.RejectOnce)
	must(c.direct.Retry(t.Context(), run.ID, proto.RetryRequest{}))
	run = must(c.direct.Run(t.Context(), run.ID))
	c.answer(run, proto.AllowOnce)
	var kinds []events.Kind
	for _, e := range must(client.Collect(c.direct.Follow(t.Context(), run, client.Filter{Kinds: []string{"run.*"}}))) {
		kinds = append(kinds, e.Kind())
	}
	if want := []events.Kind{"run.started", "run.failed", "run.retried", "run.completed"}; !slices.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
}

func TestSubmissionWhoseReplyIsLostMakesOneRun(t *testing.T) {
	c := startCrew(t)
	c.allowance.Store(1)
	c.proxied.OnOutage = func(error) { c.allowance.Store(0) }
	run, joined, err := c.proxied.Submit(t.Context(), workflow(1))
	runs := must(client.Collect(c.direct.Runs(t.Context(), client.RunFilter{})))
	if err != nil || joined || len(runs) != 1 || runs[0].ID != run.ID || c.connections.Load() < 2 {
		t.Errorf("got %s, joined %t, %v; there are %d runs", run.ID, joined, err, len(runs))
	}
}

func TestRequestThatMayHaveActedIsNotRepeated(t *testing.T) {
	c := startCrew(t)
	c.allowance.Store(1)
	_, err := c.proxied.Invite(t.Context(), proto.InvitationRequest{})
	if n := len(must(client.Collect(c.direct.Invitations(t.Context())))); !errors.Is(err, client.ErrUnreachable) || n != 1 {
		t.Errorf("got %v, and %d invitations", err, n)
	}
}

func TestSubscriptionEndsWhenRefused(t *testing.T) {
	c := startCrew(t)
	if _, err := client.Collect(c.direct.Subscribe(t.Context(), client.Filter{After: 1 << 40})); proto.CodeOf(err) != proto.CodeGone {
		t.Errorf("with a cursor past the log: %v", err)
	}

	c.submit(0)
	token := must(c.direct.CreateToken(t.Context(), proto.TokenRequest{Role: proto.RoleViewer}))
	viewer := must(client.New(client.Credentials{URL: c.url, Token: token.Secret}))
	defer viewer.Close()
	var last error
	for _, last = range viewer.Subscribe(t.Context(), client.Filter{Kinds: []string{"run.started"}}) {
		if last == nil {
			must(0, c.direct.RevokeToken(t.Context(), token.ID))
		}
	}
	if proto.CodeOf(last) != proto.CodeUnauthorized {
		t.Errorf("with a revoked token: %v", last)
	}
}

func TestSavedTokenStaysWithItsGateway(t *testing.T) {
	home := t.TempDir()
	saved := client.Credentials{URL: "https://a.example", Token: "saved", Pin: "pin"}
	must(0, saved.Save(home))
	for env, want := range map[client.Credentials]client.Credentials{
		{}:                                       saved,
		{URL: "https://a.example/"}:              saved,
		{Token: "env\n"}:                         {URL: saved.URL, Token: "env", Pin: "pin"},
		{URL: "https://b.example", Token: "env"}: {URL: "https://b.example", Token: "env"},
		{URL: "https://b.example"}:               {},
		{Pin: "other"}:                           {URL: saved.URL, Token: "saved", Pin: "other"},
	} {
		t.Setenv("AXCREW_URL", env.URL)
		t.Setenv("AXCREW_TOKEN", env.Token)
		t.Setenv("AXCREW_PIN", string(env.Pin))
		if got, err := client.LoadCredentials(home); got.URL != want.URL || got.Token != want.Token || got.Pin != want.Pin || errors.Is(err, client.ErrNoCredentials) != (want.URL == "") {
			t.Errorf("with %+v: got %+v, %v", env, got, err)
		}
	}
}
