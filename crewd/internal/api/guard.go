package api

import (
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"golang.org/x/time/rate"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// caller is who made a request.
type caller struct {
	// token is empty on a route that needs none.
	token proto.Token
	// pass is set on the routes for attempts.
	pass pairing.Pass
	// host is where the request came from, and calls what it called the gateway.
	host, calls string
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

func actor(ctx context.Context) proto.Actor { return callerOf(ctx).token.Actor() }

// guard refuses a request without the right, before its body is read.
func (s *server) guard(right access.Right) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humachi.Unwrap(ctx)
		c := caller{host: sender(r), calls: r.Host}
		var err error
		switch right {
		case access.None:
		case access.Attempt:
			c.pass, err = s.authenticateAttempt(r)
		default:
			c.token, err = s.authenticate(r)
			if err == nil {
				err = access.Require(c.token.Actor(), right)
			}
		}
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			WriteError(w, s.public(r.Context(), err))
			return
		}
		// A body means the same whatever it is labelled, and curl -d calls JSON a form.
		r.Header.Set("Content-Type", "application/json")
		next(huma.WithValue(ctx, callerKey{}, c))
	}
}

// sender returns the address that a request came from. Only a proxy on this machine
// is believed, and only about the hop that it saw itself, which it lists last.
func sender(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
	if last := net.ParseIP(strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])); last != nil && pairing.IsLoopback(host) {
		return last.String()
	}
	return host
}

func (s *server) authenticateAttempt(r *http.Request) (pairing.Pass, error) {
	pass, valid := s.Signer.VerifyPass(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if !valid || !s.Access.Paired(pass.Device) {
		return pass, proto.Errorf(proto.CodeUnauthorized, "this route is for a paired device, with the token of its attempt").
			WithHint("Others can use /api/runs/{id}/objects.")
	}
	return pass, nil
}

func (s *server) authenticate(r *http.Request) (proto.Token, error) {
	if cookie, err := r.Cookie(s.Signer.CookieName()); err == nil && r.Header.Get("Authorization") == "" {
		return s.authenticateBrowser(r, cookie)
	}
	refuse := func(why string) (proto.Token, error) {
		return proto.Token{}, proto.Errorf(proto.CodeUnauthorized, "%s", why).
			WithHint("An admin can make one with `axcrew token create --role ROLE`, or invite you with `axcrew invite --role ROLE`.")
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return refuse("this route needs a token, as Authorization: Bearer TOKEN")
	}
	id, valid := s.Signer.Verify(secret)
	token, known := s.Access.Token(id)
	switch {
	case !valid || !known:
		return refuse("the token has expired, or is not from this gateway")
	case token.Revoked:
		return refuse("the token has been revoked")
	}
	return token, nil
}

const (
	// A host may try guessBurst wrong codes, and then one every guessInterval.
	guessBurst    = 10
	guessInterval = 6 * time.Second
	maxGuessers   = 10_000
)

// guessLimiter slows down hosts that try wrong invitation codes.
type guessLimiter struct {
	mu     sync.Mutex
	byHost map[string]*rate.Limiter
}

func newGuessLimiter() *guessLimiter { return &guessLimiter{byHost: map[string]*rate.Limiter{}} }

// try calls guess, which reports whether it was right, unless host has been wrong too often.
func (g *guessLimiter) try(host string, guess func() bool) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	limiter := g.byHost[host]
	if limiter != nil && limiter.Tokens() < 1 {
		return proto.Errorf(proto.CodeRateLimited, "too many wrong codes have come from this address").WithHint("Wait a minute, then try again.")
	}
	if guess() {
		return nil
	}
	if limiter == nil {
		if len(g.byHost) >= maxGuessers {
			clear(g.byHost)
		}
		limiter = rate.NewLimiter(rate.Every(guessInterval), guessBurst)
		g.byHost[host] = limiter
	}
	limiter.Allow()
	return nil
}
