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
