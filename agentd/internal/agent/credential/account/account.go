// Package account signs in to the providers that take an account in place of a
// key. It gives ax's own name, and borrows no other program's.
package account

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/proto/sleep"
)

// signInTimeout is how long the user has to sign in.
const signInTimeout = 15 * time.Minute

// A Prompt sends the user to a page. The code to enter there may be empty.
type Prompt func(page, code string)

// call sends a request with a JSON body, if it has one, and reads the answer into out even if its status is an error.
func call(ctx context.Context, method, url string, header map[string]string, in, out any) (status int, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return 0, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	req.Header.Set("Content-Type", "application/json")
	for name, value := range header {
		req.Header.Set(name, value)
	}
	res, err := credential.Client.Do(req)
	if err != nil {
		return 0, err
	}
	defer res.Body.Close()
	if err = json.NewDecoder(io.LimitReader(res.Body, 1<<20)).Decode(out); res.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s answered %s", req.URL.Host, res.Status)
	}
	return res.StatusCode, err
}

// poll asks until the user has signed in.
func poll(ctx context.Context, every time.Duration, ask func(context.Context) (pending bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, signInTimeout, errors.New("the sign-in was not finished in time"))
	defer cancel()
	for {
		if pending, err := ask(ctx); !pending {
			return err
		}
		if !sleep.For(ctx, max(every, time.Second)) {
			return context.Cause(ctx)
		}
	}
}

type claims struct {
	jwt.RegisteredClaims
	OpenAI struct {
		Account string `json:"chatgpt_account_id"`
	} `json:"https://api.openai.com/auth"`
}

// claimsOf reads a token that came straight from its issuer. One that is not a JWT has no claims.
func claimsOf(token string) (c claims) {
	_, _, _ = jwt.NewParser().ParseUnverified(token, &c)
	return c
}

// dated gives c the expiry in its token, if the service named no other.
func dated(c credential.Credential) credential.Credential {
	if at := claimsOf(c.Token).ExpiresAt; c.Expiry.IsZero() && at != nil {
		c.Expiry = at.Time
	}
	return c
}
