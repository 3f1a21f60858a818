// Package wire holds what the providers' protocols have in common: a request
// that is answered with a stream, and a reply that is made of blocks.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/model"
)

// A Service is one model at one address.
type Service struct {
	BaseURL string
	Model   string
	// Effort is how hard the model should think, or empty to leave that to the service.
	Effort string
	Header http.Header
	// Authorize may be nil.
	Authorize Authorize
	// Idle is how long the service may stay silent. Zero means five minutes.
	Idle time.Duration
}

// An Authorize adds credentials to a request, and returns the secret among
// them. After a 401 it is called once more, with the secret that was rejected.
type Authorize func(req *http.Request, body []byte, rejected string) (secret string, err error)

// Key sends a key in a header. An empty one is not sent.
func Key(header, key string) Authorize {
	return func(req *http.Request, _ []byte, _ string) (string, error) {
		if key != "" && header == "Authorization" {
			req.Header.Set(header, "Bearer "+key)
		} else if key != "" {
			req.Header.Set(header, key)
		}
		return key, nil
	}
}

// client follows no redirect, which would carry a key in a vendor's own header to any host.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Get reads a JSON document.
func (s Service) Get(ctx context.Context, path string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	res, secret, err := s.send(ctx, http.MethodGet, path, nil)
	if err == nil {
		defer res.Body.Close()
		if err = json.NewDecoder(io.LimitReader(res.Body, maxStream)).Decode(into); err != nil {
			err = Broken("the model's service sent a malformed answer: %v", err)
		}
	}
	return hide(err, secret)
}

func (s Service) send(ctx context.Context, method, path string, body []byte) (res *http.Response, secret string, err error) {
	base, query, _ := strings.Cut(s.BaseURL, "?")
	for rejected := ""; ; rejected = secret {
		req, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(base, "/")+path, bytes.NewReader(body))
		if err != nil {
			return nil, "", err
		}
		req.URL.RawQuery = strings.Trim(query+"&"+req.URL.RawQuery, "&")
		for name, values := range s.Header {
			req.Header.Set(name, values[0])
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("User-Agent", "ax")
		if s.Authorize != nil {
			if secret, err = s.Authorize(req, body, rejected); err != nil {
				if res != nil {
					_ = res.Body.Close()
				}
				return nil, rejected, unauthorized(err)
			}
		}
		if rejected != "" && secret == rejected {
			return nil, secret, refusal(res)
		} else if rejected != "" {
			_ = res.Body.Close()
		}
		switch res, err = client.Do(req); {
		case err != nil:
			return nil, secret, unreached(err)
		case res.StatusCode < http.StatusMultipleChoices:
			return res, secret, nil
		case res.StatusCode != http.StatusUnauthorized || rejected != "" || secret == "":
			return nil, secret, refusal(res)
		}
	}
}

func refusal(res *http.Response) error {
	defer res.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(res.Body, 4096))
	return model.HTTPError(res.StatusCode, res.Header, cmp.Or(res.Header.Get("Location"), ErrorText(text)))
}

func unreached(err error) *model.Error {
	e := Broken("cannot reach the model: %v", err)
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		e.Failure = model.Unreachable
	} else if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.Failure = model.Refused
	}
	return e
}

// unauthorized tells a token that could not be renewed for want of a network from one that was refused.
func unauthorized(err error) error {
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return unreached(err)
	}
	return &model.Error{Message: err.Error()}
}

// hide takes the secret out of an error, since some services repeat it.
func hide(err error, secret string) error {
	if e, ok := errors.AsType[*model.Error](err); ok && len(secret) > 4 {
		e.Message = strings.ReplaceAll(e.Message, secret, "***")
	}
	return err
}

// ErrorText finds the message in an error's body, whose shape differs between services.
func ErrorText(body []byte) string {
	var e struct {
		Message string
		Error   json.RawMessage
	}
	if json.Unmarshal(body, &e) == nil {
		if e.Message != "" {
			return e.Message
		}
		if e.Error != nil {
			return ErrorText(e.Error)
		}
	}
	return strings.Trim(strings.Join(strings.Fields(string(body)), " "), `"`)
}

// Broken returns a failure that may pass.
func Broken(format string, args ...any) *model.Error {
	return &model.Error{Failure: model.Transient, Message: fmt.Sprintf(format, args...)}
}
