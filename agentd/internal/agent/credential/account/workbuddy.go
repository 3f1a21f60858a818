package account

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
)

// notYet is WorkBuddy's code for a sign-in that the user has not finished.
const notYet = 11217

type envelope struct {
	Code int
	Msg  string
	Data struct {
		State, AuthURL, AccessToken, RefreshToken string
		ExpiresIn                                 int
	}
}

func ask(ctx context.Context, method, address string, header map[string]string) (e envelope, err error) {
	if _, err = call(ctx, method, address, header, nil, &e); e.Code != 0 {
		err = fmt.Errorf("WorkBuddy answered with code %d: %s", e.Code, e.Msg)
	}
	return e, err
}

func (e envelope) renew(c credential.Credential) credential.Credential {
	c.Token, c.Refresh, c.Expiry = e.Data.AccessToken, cmp.Or(e.Data.RefreshToken, c.Refresh), time.Time{}
	if c.Account = claimsOf(c.Token).Subject; e.Data.ExpiresIn > 0 {
		c.Expiry = time.Now().Add(time.Duration(e.Data.ExpiresIn) * time.Second)
	}
	return dated(c)
}

// WorkBuddy signs in to a WorkBuddy account.
func WorkBuddy(ctx context.Context, host string, prompt Prompt) (credential.Credential, error) {
	api := host + "/v2/plugin/auth"
	begun, err := ask(ctx, http.MethodPost, api+"/state?platform=CLI", nil)
	if err != nil {
		return credential.Credential{}, err
	}
	prompt(begun.Data.AuthURL, "")
	var granted envelope
	err = poll(ctx, time.Second, func(ctx context.Context) (_ bool, err error) {
		granted, err = ask(ctx, http.MethodGet, api+"/token?state="+url.QueryEscape(begun.Data.State), nil)
		return granted.Code == notYet, err
	})
	return granted.renew(credential.Credential{TokenURL: api + "/token/refresh"}), err
}

// RenewWorkBuddy is the [credential.Renew] for what [WorkBuddy] returns.
func RenewWorkBuddy(ctx context.Context, c credential.Credential) (credential.Credential, error) {
	granted, err := ask(ctx, http.MethodPost, c.TokenURL, map[string]string{"X-Refresh-Token": c.Refresh})
	return granted.renew(c), err
}
