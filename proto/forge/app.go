package forge

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// app is a GitHub App. It proves itself with its key, and acts with short-lived tokens of its installation.
type app struct {
	*api

	mu      sync.Mutex
	token   string
	renewAt time.Time
}

func newApp(site *api, login Login) (*app, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(login.Secret))
	if err != nil {
		return nil, fmt.Errorf("an App needs its private key, as the .pem file that GitHub gives: %w", err)
	}
	asItself := &api{base: site.base, repo: site.repo, client: site.client, cached: map[string]answer{}, authorization: func(context.Context) (string, error) {
		now := time.Now() // GitHub takes one that is good for ten minutes at most, and its clock may differ.
		claims := jwt.RegisteredClaims{Issuer: login.App, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(5 * time.Minute))}
		signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
		return "Bearer " + signed, err
	}}
	return &app{api: asItself}, nil
}

func (a *app) name(ctx context.Context) (string, error) {
	self, err := get[struct {
		Slug string `json:"slug"`
	}](ctx, a.api, "app")
	return self.Slug + "[bot]", err
}

func (a *app) installationToken(ctx context.Context) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Now().Before(a.renewAt) {
		return "Bearer " + a.token, nil
	}
	installation, err := get[struct {
		ID int64 `json:"id"`
	}](ctx, a.api, a.at("installation"))
	if err != nil {
		return "", fmt.Errorf("cannot find the App's installation on the repository: %w", err)
	}
	issued, err := decode[struct {
		Token   string    `json:"token"`
		Expires time.Time `json:"expires_at"`
	}](a.send(ctx, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", installation.ID), nil))
	if err == nil {
		a.token, a.renewAt = issued.Token, time.Now().Add(issued.Expires.Sub(a.Now())/2)
	}
	return "Bearer " + issued.Token, err
}
