package credential

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/oauth2"
)

// Client calls the services that issue tokens. It gives ax's name, and carries no token along a redirect.
var Client = &http.Client{
	Transport: named{}, Timeout: 30 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type named struct{}

func (named) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "ax")
	return http.DefaultTransport.RoundTrip(req)
}

// OAuth returns the credential for a token that client obtained.
func OAuth(client *oauth2.Config, t *oauth2.Token) Credential {
	return Credential{
		Token: t.AccessToken, Expiry: t.Expiry, Refresh: t.RefreshToken,
		TokenURL: client.Endpoint.TokenURL, ClientID: client.ClientID, ClientSecret: client.ClientSecret,
	}
}

// RenewOAuth is the [Renew] for what [OAuth] returns.
func RenewOAuth(ctx context.Context, c Credential) (Credential, error) {
	client := oauth2.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: c.TokenURL}}
	if c.ClientSecret == "" {
		client.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	t, err := client.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, Client), &oauth2.Token{RefreshToken: c.Refresh}).Token()
	if err == nil {
		c.Token, c.Expiry, c.Refresh = t.AccessToken, t.Expiry, t.RefreshToken
	}
	return c, err
}
