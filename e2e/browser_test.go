//go:build linux

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// browser is what a signed-in browser holds.
type browser struct {
	crew   *crewtest.Crew
	cookie *http.Cookie
	proof  string
}

func signIn(t *testing.T, crew *crewtest.Crew, origin, link string) (browser, int) {
	t.Helper()
	req, err := http.NewRequest(http.MethodPost, crew.Credentials.URL+"/api/session", strings.NewReader(fmt.Sprintf(`{"ticket": %q}`, path.Base(link))))
	crewtest.Must(t, err)
	req.Close = true
	req.Header.Set("Origin", origin)
	resp, err := http.DefaultClient.Do(req)
	crewtest.Must(t, err)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return browser{}, resp.StatusCode
	}
	body, _ := io.ReadAll(resp.Body)
	return browser{crew, resp.Cookies()[0], crewtest.Decode[proto.SignedIn](t, string(body)).Proof}, resp.StatusCode
}

func (b browser) call(request, origin string) (int, string) {
	return b.crew.HTTP("", request, "", "Cookie", b.cookie.Name+"="+b.cookie.Value, "Crew-Proof", b.proof, "Origin", origin)
}

func (b browser) status(request, origin string) int {
	status, _ := b.call(request, origin)
	return status
}

func TestASignInLinkWorksOnceEvenAcrossARestart(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	home := crew.Credentials.URL
	link := regexp.MustCompile(`http\S+/signin/\S+`).FindString(crew.Gateway.Stderr.String())
	_, status := signIn(t, crew, home, link+"x")
	crewtest.Equal(t, status, http.StatusUnauthorized)
	_, status = signIn(t, crew, "https://other.example", link)
	crewtest.Equal(t, status, http.StatusForbidden)
	b, status := signIn(t, crew, home, link)
	crewtest.Equal(t, status, http.StatusOK)
	crewtest.Contains(t, b.cookie.Raw, "HttpOnly", "SameSite=Strict")

	crew.Gateway.Kill()
	crew.Restart()
	crewtest.Equal(t, b.status("GET /api/tokens", ""), http.StatusOK)
	_, status = signIn(t, crew, home, link)
	crewtest.Equal(t, status, http.StatusUnauthorized)
}

func TestACookieCountsOnlyFromTheDashboard(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	home := crew.Credentials.URL
	b, _ := signIn(t, crew, home, crew.Axcrew("dashboard"))
	for origin, want := range map[string]bool{home: true, "": false, "null": false, "https://other.example": false, home + "0": false} {
		crewtest.Equal(t, b.status("POST /api/session/links", origin) == http.StatusCreated, want)
		socket, _, err := websocket.Dial(crew.Context(), home+"/api/ws?proof="+b.proof, &websocket.DialOptions{
			HTTPHeader: http.Header{"Cookie": {b.cookie.Name + "=" + b.cookie.Value}, "Origin": {origin}},
		})
		if crewtest.Equal(t, err == nil, want); want {
			socket.CloseNow()
		}
	}

	// Another program on the same host is sent the cookie, but not the proof.
	crewtest.Equal(t, browser{crew, b.cookie, ""}.status("GET /api/status", ""), http.StatusUnauthorized)
	status, _ := crew.HTTP(b.cookie.Value, "GET /api/status", "")
	crewtest.Equal(t, status, http.StatusUnauthorized)

	secure, _ := signIn(t, crew, "https://"+crew.Address(), crew.Axcrew("dashboard"))
	crewtest.Equal(t, secure.cookie.Secure, true)
	crewtest.Equal(t, secure.status("GET /api/status", ""), http.StatusOK)
}

func TestBrowsersHaveTheRoleAndLifeOfTheTokenThatSignedThemIn(t *testing.T) {
	t.Parallel()
	crew := crewtest.Start(t)
	home := crew.Credentials.URL
	token, err := crew.Client.CreateToken(t.Context(), proto.TokenRequest{Role: proto.RoleViewer, TTL: proto.Duration(crewtest.Timeout)})
	crewtest.Must(t, err)
	linkIn := func(_ int, body string) string { return crewtest.Decode[proto.SignInLink](t, body).URL() }
	laptop, _ := signIn(t, crew, home, linkIn(crew.HTTP(token.Secret, "POST /api/session/links", "")))
	phone, _ := signIn(t, crew, home, linkIn(laptop.call("POST /api/session/links", home)))
	unused := linkIn(phone.call("POST /api/session/links", home))
	crewtest.Equal(t, phone.status("GET /api/tokens", ""), http.StatusForbidden)
	crewtest.Equal(t, phone.cookie.Expires.Unix(), token.ExpiresAt.Unix())

	crewtest.Equal(t, laptop.status("DELETE /api/session", home), http.StatusOK)
	crewtest.Equal(t, laptop.status("GET /api/status", ""), http.StatusUnauthorized)
	crewtest.Equal(t, phone.status("GET /api/status", ""), http.StatusOK)

	crew.Axcrew("token", "revoke", string(token.ID))
	crewtest.Equal(t, phone.status("GET /api/status", ""), http.StatusUnauthorized)
	_, status := signIn(t, crew, home, unused)
	crewtest.Equal(t, status, http.StatusUnauthorized)
}

func TestSubagentLimitsReachTheAgentAndOnlyLowerTheDevices(t *testing.T) {
	crew, _, model := agentCrew(t, func(r modeltest.Request) modeltest.Reply {
		if r.Turn() == 0 && r.Offers("subagent") {
			return modeltest.Call("subagent", `{"prompt": "Go deeper"}`)
		}
		return modeltest.Say("Done.")
	})
	limit := func(project string, limits proto.Subagents) {
		_, err := crew.Client.LimitSubagents(t.Context(), project, limits)
		crewtest.Must(t, err)
	}
	var project string
	depthReached := func() int {
		before := len(model.Requests())
		run := crew.Submit("- {name: agent, prompt: Delegate}")
		run.Expect(proto.RunCompleted)
		project = crewtest.Decode[proto.Run](t, crew.Axcrew("get", "run", run.String(), "-o", "json")).Workflow
		return (len(model.Requests()) - before) / 2 // each level but the last asks twice
	}
	crewtest.Equal(t, depthReached(), 1)
	limit("", proto.Subagents{Depth: new(0)})
	crew.Gateway.Kill()
	crew.Restart()
	crewtest.Equal(t, depthReached(), 0)
	limit(project, proto.Subagents{Depth: new(5)})
	crewtest.Equal(t, depthReached(), 1)
	limit(project, proto.Subagents{})
	crewtest.Equal(t, depthReached(), 0)
}
