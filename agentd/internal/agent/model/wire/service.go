// Package wire holds what the providers have in common: the transport that
// every vendor's SDK is given, and a reply that is made of blocks.
package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A Service is one model at one address.
type Service struct {
	BaseURL string
	// Query is added to that of every request.
	Query  string
	Model  string
	Header http.Header
	// Authorize may be nil.
	Authorize Authorize
	// Idle is how long the service may stay silent. Zero means five minutes.
	Idle time.Duration
}

// An Authorize adds credentials to a request, and returns the secret among
// them. After a 401 it is called once more, with the secret that was rejected.
type Authorize func(req *http.Request, rejected string) (secret string, err error)

// Key sends a key in a header. An empty one is not sent.
func Key(header, key string) Authorize {
	return func(req *http.Request, _ string) (string, error) {
		if key != "" && header == "Authorization" {
			req.Header.Set(header, "Bearer "+key)
		} else if key != "" {
			req.Header.Set(header, key)
		}
		return key, nil
	}
}

// Root splits the base URL into what an SDK takes for one, and the version at its end, if it has one.
func (s Service) Root() (root, version string) {
	root = strings.TrimSuffix(s.BaseURL, "/")
	if u, err := url.Parse(root); err == nil {
		if last := u.Path[strings.LastIndex(u.Path, "/")+1:]; strings.HasPrefix(last, "v1") {
			return strings.TrimSuffix(root, "/"+last), last
		}
	}
	return root, ""
}

// Get reads a JSON document.
func (s Service) Get(ctx context.Context, path string, into any) error {
	s.Idle = 30 * time.Second
	return s.exchange(ctx, http.MethodGet, path, nil, into)
}

// Post sends a JSON document, and reads one.
func (s Service) Post(ctx context.Context, path string, document, into any) error {
	body, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return s.exchange(ctx, http.MethodPost, path, body, into)
}

func (s Service) exchange(ctx context.Context, method, path string, body []byte, into any) error {
	return s.Call(ctx, Untouched, func(ctx context.Context, client *http.Client) error {
		req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.BaseURL, "/")+path, bytes.NewReader(body))
		if err != nil {
			return err
		}
		res, err := client.Do(req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		return json.NewDecoder(res.Body).Decode(into)
	})
}
