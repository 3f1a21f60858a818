package api

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/axcrew/axcrew/crewd/internal/access"
	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

const signInLinkTTL = 10 * time.Minute

type withCookie[T any] struct {
	Cookie http.Cookie `header:"Set-Cookie"`
	Body   T
}

func (s *server) routeSession() {
	handle(s, route{pattern: "POST /api/session/links", id: "createSignInLink", summary: "Make a link that signs one browser in as the caller", right: access.Read, status: http.StatusCreated},
		func(ctx context.Context, _ *none) (*body[proto.SignInLink], error) {
			ticket := pairing.Ticket{
				Token: proto.NewTokenID(), Parent: actor(ctx).Token, ExpiresAt: time.Now().UTC().Add(signInLinkTTL).Truncate(time.Second),
			}
			// A fragment reaches no server's log, and a link preview does not use it up.
			return reply(proto.SignInLink{Gateway: s.URL, Path: "/#/signin/" + s.Signer.SignTicket(ticket), ExpiresAt: ticket.ExpiresAt}, nil)
		})

	handle(s, route{pattern: "POST /api/session", id: "signIn", summary: "Trade a sign-in link, or a person's invitation, for a cookie", right: access.None, maxBody: 32 << 10}, s.signIn)

	handle(s, route{pattern: "DELETE /api/session", id: "signOut", summary: "Revoke the token behind the caller's cookie", right: access.Read},
		func(ctx context.Context, in *struct {
			Authorization string `header:"Authorization" hidden:"true"`
		}) (*withCookie[proto.SignedIn], error) {
			if in.Authorization != "" {
				return nil, proto.Errorf(proto.CodeInvalid, "only a browser can sign out").WithHint("To end a token, use: axcrew token revoke ID")
			}
			cookie := s.cookie("")
			cookie.MaxAge = -1
			return &withCookie[proto.SignedIn]{Cookie: cookie}, s.Access.SignOut(ctx, actor(ctx))
		})
}

func (s *server) signIn(ctx context.Context, in *struct {
	Origin string `header:"Origin"`
	Body   proto.SignIn
}) (*withCookie[proto.SignedIn], error) {
	if err := s.checkOrigin(in.Origin, callerOf(ctx).calls); err != nil {
		return nil, err
	}
	token, err := s.admit(ctx, in.Body)
	if err != nil {
		return nil, err
	}
	// A browser sends a cookie to every port of its host. Plain HTTP means loopback,
	// where any program may listen, so there the cookie needs a proof that only this port's pages hold.
	var session proto.SignedIn
	secure := strings.HasPrefix(in.Origin, "https:")
	if !secure {
		session.Proof = pairing.NewSecret()
	}
	cookie := s.cookie(s.Signer.SignCookie(token.ID, session.Proof))
	cookie.Secure, cookie.Expires = secure, token.ExpiresAt
	return &withCookie[proto.SignedIn]{cookie, session}, nil
}

func (s *server) admit(ctx context.Context, in proto.SignIn) (proto.Token, error) {
	if in.Code == "" {
		ticket, genuine := s.Signer.VerifyTicket(in.Ticket)
		if !genuine {
			return proto.Token{}, proto.Errorf(proto.CodeUnauthorized, "this link is cut short, or is for another gateway").
				WithHint("Get a new one with: axcrew dashboard")
		}
		return s.Access.SignIn(ctx, ticket)
	}
	code, err := pairing.ParseCode(in.Code)
	if err != nil {
		return proto.Token{}, proto.Errorf(proto.CodeInvalid, "%v", err)
	}
	admitted, err := s.redeem(ctx, &body[proto.Redemption]{proto.Redemption{Secret: code.Secret, Name: in.Name}})
	if err != nil {
		return proto.Token{}, err
	}
	return admitted.Body.Token.Token, nil
}

func (s *server) cookie(value string) http.Cookie {
	return http.Cookie{Name: s.Signer.CookieName(), Value: value, Path: "/api", HttpOnly: true, SameSite: http.SameSiteStrictMode}
}

// authenticateBrowser returns the token behind a cookie.
func (s *server) authenticateBrowser(r *http.Request, cookie *http.Cookie) (proto.Token, error) {
	if r.Method != http.MethodGet || r.Header.Get("Upgrade") != "" {
		if err := s.checkOrigin(r.Header.Get("Origin"), r.Host); err != nil {
			return proto.Token{}, err
		}
	}
	// A WebSocket and a download cannot carry a header.
	query := r.URL.Query()
	proof := cmp.Or(r.Header.Get("Crew-Proof"), query.Get("proof"))
	query.Del("proof")
	r.URL.RawQuery = query.Encode()

	id, genuine := s.Signer.VerifyCookie(cookie.Value, proof)
	token, known := s.Access.Token(id)
	if !genuine || !known || !token.Works(time.Now()) {
		return proto.Token{}, proto.Errorf(proto.CodeUnauthorized, "this browser is not signed in").WithHint("Get a link with: axcrew dashboard")
	}
	return token, nil
}

// checkOrigin refuses a request that is not from the dashboard: at host, or behind a proxy at the gateway's URL.
func (s *server) checkOrigin(origin, host string) error {
	if u, err := url.Parse(origin); err == nil && pairing.CheckURL(origin) == nil && (u.Host == host || origin == s.origin()) {
		return nil
	}
	return proto.Errorf(proto.CodeForbidden, "a page at %.200q may not act on this gateway", origin).
		WithHint("Open the dashboard at %s. Programs use a token, not a cookie.", s.URL)
}

// origin returns the gateway's URL as a browser names it.
func (s *server) origin() string {
	u, _ := url.Parse(s.URL)
	return u.Scheme + "://" + strings.ToLower(strings.TrimSuffix(u.Host, ":443"))
}
