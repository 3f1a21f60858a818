package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
)

// signIn answers a server's demand for OAuth with the stored sign-in, or with a new one if the user is there.
type signIn struct {
	*Server
	settings config.MCPServer

	flowing sync.Mutex
	// flow remembers the scopes granted so far, and port is where its callback is registered.
	flow     *auth.AuthorizationCodeHandler
	port     int
	listener net.Listener
	issuer   issuerAlias
}

// CredentialName is what a server's sign-in is stored under: its address, which a project cannot borrow as it could a name.
func CredentialName(url string) string { return "mcp " + url }

func (s *signIn) fresh(ctx context.Context, rejected string) (credential.Credential, error) {
	return s.Credentials.Fresh(ctx, CredentialName(s.settings.URL), rejected, credential.RenewOAuth)
}

// TokenSource implements [auth.OAuthHandler]. With a sign-in that is no longer renewed, the server will ask for another.
func (s *signIn) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	c, err := s.fresh(ctx, "")
	if _, refused := errors.AsType[*oauth2.RetrieveError](err); refused || errors.Is(err, credential.ErrNone) {
		return nil, nil
	}
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: c.Token}), err
}

// Authorize implements [auth.OAuthHandler].
func (s *signIn) Authorize(ctx context.Context, req *http.Request, res *http.Response) (err error) {
	defer res.Body.Close()
	if sent, ok := strings.CutPrefix(req.Header.Get("Authorization"), "Bearer "); ok && res.StatusCode == http.StatusUnauthorized {
		if c, err := s.fresh(ctx, sent); err == nil && c.Token != sent {
			return nil
		}
	}
	if s.Browse == nil {
		return fmt.Errorf("it answered %s; sign in with `ax mcp login %s`", res.Status, s.Name)
	}
	s.flowing.Lock()
	defer s.flowing.Unlock()
	if s.flow == nil {
		s.port = s.settings.OAuth.CallbackPort
	}
	if s.listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", s.port)); err != nil {
		return err
	}
	defer s.listener.Close()
	if s.port = s.listener.Addr().(*net.TCPAddr).Port; s.flow == nil {
		if s.flow, err = auth.NewAuthorizationCodeHandler(s.flowConfig()); err != nil {
			return err
		}
	}
	if err = s.flow.Authorize(ctx, req, res); err != nil && s.issuer.refused != "" {
		err = fmt.Errorf("%w; if you trust that issuer, set `oauth: {issuer: %q}` for this server", err, s.issuer.refused)
	}
	return err
}

func (s *signIn) flowConfig() *auth.AuthorizationCodeHandlerConfig {
	callback, own := fmt.Sprintf("http://127.0.0.1:%d/callback", s.port), s.settings.OAuth
	client := *credential.Client
	s.issuer = issuerAlias{RoundTripper: client.Transport, accepted: own.Issuer}
	client.Transport = &s.issuer
	c := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: callback, AuthorizationCodeFetcher: s.awaitCode, RequestRefreshToken: true, Client: &client,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "ax", RedirectURIs: []string{callback}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
		NewTokenSource: func(ctx context.Context, client *oauth2.Config, t *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(t), s.Credentials.Set(ctx, CredentialName(s.settings.URL), credential.OAuth(client, t))
		},
	}
	if own.MetadataURL != "" {
		c.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: own.MetadataURL}
	}
	if own.ClientID != "" {
		c.PreregisteredClient = &oauthex.ClientCredentials{ClientID: own.ClientID}
		if own.ClientSecret != "" {
			c.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: own.ClientSecret}
		}
	}
	return c
}

// awaitCode sends the user to sign in, and waits for their browser to come back.
func (s *signIn) awaitCode(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
	visits := make(chan *http.Request, 1)
	routes := http.NewServeMux()
	routes.HandleFunc("GET /callback", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, "You can close this page and go back to ax.")
		select {
		case visits <- r:
		default:
		}
	})
	server := http.Server{Handler: routes, ReadHeaderTimeout: time.Second}
	go func() { _ = server.Serve(s.listener) }()
	defer func() { _ = server.Shutdown(ctx) }()
	s.Browse(args.URL)
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case r := <-visits:
		q := r.URL.Query()
		if q.Has("error") {
			return nil, fmt.Errorf("the sign-in was refused: %q", q.Get("error"))
		}
		return &auth.AuthorizationResult{Code: q.Get("code"), State: q.Get("state"), Iss: s.issuer.translate(q.Get("iss"))}, nil
	}
}
