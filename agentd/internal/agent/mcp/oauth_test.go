package mcp

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
)

func TestAStoredSignInIsRenewedAndAMissingOneIsAskedFor(t *testing.T) {
	var renewals atomic.Int32
	inner := overHTTP(newServer("a"))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token" && r.FormValue("refresh_token") == "once" && renewals.Add(1) == 1:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token":"new","refresh_token":"next"}`)
		case r.Header.Get("Authorization") == "Bearer new":
			inner.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	c := newClient(t, config.MCPServer{URL: url})
	c.Credentials = new(credential.In(t.TempDir()))
	_, err := c.Tools(t.Context())
	wantError(t, err, "ax mcp login s")
	if err := c.Credentials.Set(t.Context(), CredentialName(url), credential.Credential{Token: "old", Refresh: "once", TokenURL: url + "/token"}); err != nil {
		t.Fatal(err)
	}
	if got := c.call("a", "{}").Text; got != "a" || renewals.Load() != 1 {
		t.Errorf("got %q after %d renewals", got, renewals.Load())
	}
}

func TestAnotherIssuerIsAcceptedOnlyIfTheUserNamesIt(t *testing.T) {
	const issuer = "https://issuer.invalid"
	inner := overHTTP(newServer("a"))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/.well-known/oauth-authorization-server":
			fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"http://%s/authorize","token_endpoint":"http://%[2]s/token",
				"code_challenge_methods_supported":["S256"],"authorization_response_iss_parameter_supported":true}`, issuer, r.Host)
		case r.URL.Path == "/authorize":
			http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=c&iss="+issuer+"&state="+r.FormValue("state"), http.StatusFound)
		case r.URL.Path == "/token":
			fmt.Fprint(w, `{"access_token":"granted"}`)
		case r.Header.Get("Authorization") == "Bearer granted":
			inner.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	for _, named := range []string{"", "https://other.invalid", issuer} {
		c := newClient(t, config.MCPServer{URL: url, OAuth: config.OAuthClient{ClientID: "ax", Issuer: named}})
		c.Credentials = new(credential.In(t.TempDir()))
		c.Browse = func(page string) {
			if res, err := http.Get(page); err == nil {
				_ = res.Body.Close()
			}
		}
		if _, err := c.Tools(t.Context()); named != issuer {
			wantError(t, err, `oauth: {issuer: "`+issuer+`"}`)
		} else if err != nil {
			t.Error(err)
		}
	}
}
