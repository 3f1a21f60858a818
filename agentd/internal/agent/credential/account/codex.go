package account

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
)

// Codex signs in to a ChatGPT account by OpenAI's device flow, which is not that of RFC 8628.
func Codex(ctx context.Context, issuer, clientID string, prompt Prompt) (credential.Credential, error) {
	var device struct {
		ID   string `json:"device_auth_id"`
		Code string `json:"user_code"`
		// Interval comes as a number or as a string.
		Interval json.Number `json:"interval,omitempty"`
	}
	api := issuer + "/api/accounts/deviceauth"
	if _, err := call(ctx, http.MethodPost, api+"/usercode", nil, map[string]string{"client_id": clientID}, &device); err != nil {
		return credential.Credential{}, err
	}
	seconds, _ := cmp.Or(device.Interval, "5").Int64()
	device.Interval = ""
	prompt(issuer+"/codex/device", device.Code)

	var grant struct {
		Code     string `json:"authorization_code"`
		Verifier string `json:"code_verifier"`
	}
	err := poll(ctx, time.Duration(seconds)*time.Second, func(ctx context.Context) (bool, error) {
		status, err := call(ctx, http.MethodPost, api+"/token", nil, device, &grant)
		return status == http.StatusForbidden || status == http.StatusNotFound, err
	})
	if err != nil {
		return credential.Credential{}, err
	}
	client := &oauth2.Config{
		ClientID: clientID, RedirectURL: issuer + "/deviceauth/callback",
		Endpoint: oauth2.Endpoint{TokenURL: issuer + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams},
	}
	t, err := client.Exchange(context.WithValue(ctx, oauth2.HTTPClient, credential.Client), grant.Code, oauth2.VerifierOption(grant.Verifier))
	if err != nil {
		return credential.Credential{}, err
	}
	c := credential.OAuth(client, t)
	identity, _ := t.Extra("id_token").(string)
	c.Account = cmp.Or(claimsOf(identity).OpenAI.Account, claimsOf(c.Token).OpenAI.Account)
	return dated(c), nil
}

// RenewCodex is the [credential.Renew] for what [Codex] returns.
func RenewCodex(ctx context.Context, c credential.Credential) (credential.Credential, error) {
	c, err := credential.RenewOAuth(ctx, c)
	return dated(c), err
}
