package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

func serve(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func overHTTP(s *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, nil)
}

type accepted struct{ socket }

func (a accepted) Connect(context.Context) (sdk.Connection, error) { return a.socket, nil }

func overWebSocket(s *sdk.Server) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}}); err == nil {
			_ = s.Run(r.Context(), accepted{socket{conn}})
		}
	})
}

func stdio() config.MCPServer {
	return config.MCPServer{Command: os.Args[0], Env: map[string]string{"MCP_TEST_ROLE": "server"}}
}

func TestEveryTransportCarriesSmallAndLargeReplies(t *testing.T) {
	t.Setenv("TOKEN", "sesame")
	guarded := func(next http.Handler) string {
		return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Token") != "sesame" || r.UserAgent() != "ax" {
				t.Errorf("the request has the headers %v", r.Header)
			}
			next.ServeHTTP(w, r)
		}))
	}
	for name, settings := range map[string]config.MCPServer{
		"stdio":     stdio(),
		"http":      {URL: guarded(overHTTP(unruly()))},
		"sse":       {URL: guarded(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return unruly() }, nil)), Type: "sse"},
		"websocket": {URL: "ws" + strings.TrimPrefix(guarded(overWebSocket(unruly())), "http")},
	} {
		t.Run(name, func(t *testing.T) {
			settings.Headers = map[string]string{"X-Token": "${TOKEN}"}
			c := newClient(t, settings)
			const arguments = `{"id":12345678901234567890,"text":"你好"}`
			if got := c.call("echo", arguments).Text; got != arguments {
				t.Errorf("echo gave %s", got)
			}
			if got := len(c.call("large", "{}").Text); got != 2<<20 {
				t.Errorf("the large reply has %d bytes", got)
			}
		})
	}
}

func TestServerThatFloodsStderrWorksAndOneThatExitsIsStartedAgain(t *testing.T) {
	c := newClient(t, stdio())
	if got := c.call("flood", "{}").Text; got != "flooded" {
		t.Errorf("got %q", got)
	}
	_, err := c.Call(t.Context(), "mcp__s__exit", []byte("{}"))
	wantError(t, err, "exited with code 3", "last words")
	if got := c.call("echo", "{}").Text; got != "{}" {
		t.Errorf("after the exit, got %q", got)
	}
}

func TestLinesThatAreNoMessageArePassedOver(t *testing.T) {
	settings := stdio()
	settings.Env["MCP_TEST_ROLE"] = "boaster"
	c := newClient(t, settings)
	if got := c.call("echo", "{}").Text; got != "{}" {
		t.Errorf("got %q", got)
	}
	if len(c.notices) != 5 || !strings.HasSuffix(c.notices[0], `"Server 1.2.3"`) {
		t.Errorf("the notices are %q", c.notices)
	}
}

func TestServerThatCannotStartSaysWhy(t *testing.T) {
	for want, settings := range map[string]config.MCPServer{
		"no-such-program":  {Command: "no-such-program"},
		"UNSET is not set": {Command: "true", Args: []string{"${UNSET}"}},
	} {
		_, err := newClient(t, settings).Tools(t.Context())
		wantError(t, err, "MCP server s", want)
	}
}

func TestHeadersDoNotFollowARedirectToAnotherHost(t *testing.T) {
	inner := overHTTP(newServer("a"))
	elsewhere := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "" {
			t.Error("the token followed the redirect")
		}
		inner.ServeHTTP(w, r)
	}))
	c := newClient(t, config.MCPServer{URL: serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)), Headers: map[string]string{"X-Token": "t"}})
	if got := c.call("a", "{}").Text; got != "a" {
		t.Errorf("got %q", got)
	}
}

func TestErrorsLeaveOutATokenInTheAddress(t *testing.T) {
	host := strings.TrimPrefix(serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })), "http://")
	for _, address := range []string{"http://" + host + "/mcp?key=sesame", "ws://" + host + "/sesame", "http://" + host + "/sesame%"} {
		if _, err := newClient(t, config.MCPServer{URL: address}).Tools(t.Context()); err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("the error is %v", err)
		}
	}
}
