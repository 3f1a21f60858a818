//go:build linux || darwin

package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	m "github.com/axcrew/axcrew/agentd/modeltest"
)

func (u *user) settings(text string) {
	u.must(os.WriteFile(filepath.Join(u.home, "config.yaml"), []byte(text), 0o600))
}

func TestOneKeyIsAllThatIsNeeded(t *testing.T) {
	u := newUser(t, m.Script(m.Say("hello")))
	u.settings("")
	u.model.Key, u.env = "sk-one", []string{"DEEPSEEK_BASE_URL=" + u.model.URL}
	_, problem := u.ax(2, "run", "hi")
	u.wantIn(problem, "ax auth login")

	login := u.command("auth", "login", "deepseek")
	login.Stdin = strings.NewReader("\ufeffsk-one\r\n")
	u.must(login.Run())
	if info, err := os.Stat(filepath.Join(u.home, "auth.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the store is %v, %v", info, err)
	}
	u.ax(0, "run", "hi")
	u.ax(0, "auth", "logout", "deepseek")
	u.ax(1, "run", "--provider", "deepseek", "hi")

	u.env = append(u.env, "DEEPSEEK_API_KEY=sk-one")
	u.ax(0, "run", "--provider", "deepseek", "--model", "deepseek-chat", "hi")
	list, _ := u.ax(0, "models")
	u.wantIn(u.lastRequest().Model+list, "deepseek-chat", "deepseek/deepseek-flash", "1000000")
}

func TestFallbackTakesOverWithoutTheOthersReasoning(t *testing.T) {
	first := m.Shell("echo one")
	first.Reasoning = "private"
	u := newUser(t, m.Script(first, m.Reply{Status: 402, Text: "out of credit"}))
	spare := m.Start(t, m.Sequence(m.Say("done")))
	u.settings(fmt.Sprintf("model: {provider: a, name: big, fallback: {provider: b, name: small}}\nproviders: {a: {baseURL: %q}, b: {baseURL: %q}}", u.model.URL, spare.URL))
	u.ax(1, "run", "--allow", "shell", "--model", "a/big", "hi")
	_, progress := u.ax(0, "run", "--allow", "shell", "hi")
	u.wantIn(progress, "out of credit; carrying on with b/small")
	if r := spare.Requests()[0]; r.Last() != "one\n" || strings.Contains(string(r.Body), "private") {
		t.Errorf("the fallback was sent %s", r.Body)
	}
}

// accounts stands in for both services. The token from signing in is rejected, and its refresh token works once.
func accounts(t *testing.T, renewals *atomic.Int32) string {
	token := func(name string) string {
		const claims = `{"sub":"me","https://api.openai.com/auth":{"chatgpt_account_id":"me"}}`
		return "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + name
	}
	var polls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		has := func(part string) bool { return strings.Contains(string(body), part) }
		if r.UserAgent() != "ax" {
			t.Errorf("%s was asked for by %s", r.URL, r.UserAgent())
		}
		w.Header().Set("Content-Type", "application/json")
		switch route := r.RequestURI; {
		case route == "/api/accounts/deviceauth/usercode" && has(`"client_id":"mine"`):
			fmt.Fprint(w, `{"device_auth_id":"d","user_code":"AB-CD","interval":"1"}`)
		case route == "/api/accounts/deviceauth/token" && polls.Add(1) == 1:
			w.WriteHeader(http.StatusForbidden)
		case route == "/api/accounts/deviceauth/token" && has("AB-CD"):
			fmt.Fprint(w, `{"authorization_code":"c","code_verifier":"v"}`)
		case route == "/oauth/token" && has("code_verifier=v"):
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":"once"}`, token("old0"))
		case route == "/oauth/token" && has("refresh_token=once") && renewals.Add(1) == 1:
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":"next"}`, token("new0"))
		case route == "/v2/plugin/auth/state?platform=CLI":
			fmt.Fprint(w, `{"code":0,"data":{"state":"s","authUrl":"http://127.0.0.1/AB-CD"}}`)
		case route == "/v2/plugin/auth/token?state=s" && polls.Add(1) == 1:
			fmt.Fprint(w, `{"code":11217}`)
		case route == "/v2/plugin/auth/token?state=s":
			fmt.Fprintf(w, `{"code":0,"data":{"accessToken":%q,"refreshToken":"once"}}`, token("old0"))
		case route == "/v2/plugin/auth/token/refresh" && r.Header.Get("X-Refresh-Token") == "once" && renewals.Add(1) == 1:
			fmt.Fprintf(w, `{"code":0,"data":{"accessToken":%q,"refreshToken":"next"}}`, token("new0"))
		case r.Header.Get("Authorization") != "Bearer "+token("new0") || r.Header.Get("Chatgpt-Account-Id")+r.Header.Get("X-User-Id") != "me":
			w.WriteHeader(http.StatusUnauthorized)
		case route == "/v2/responses":
			fmt.Fprint(w, "data: {\"type\":\"response.output_text.delta\",\"delta\":\"Hi.\"}\n\ndata: {\"type\":\"response.completed\"}\n\n")
		default:
			fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{\"content\":\"Hi.\"},\"finish_reason\":\"stop\"}]}\n\n")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestProcessesThatShareASignInRenewItOnce(t *testing.T) {
	for _, provider := range []string{"codex", "workbuddy"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, nil)
			var renewals atomic.Int32
			url := accounts(t, &renewals)
			u.settings(fmt.Sprintf("providers: {%s: {baseURL: %q, authURL: %q, clientId: mine}}", provider, url+"/v2", url))
			u.ax(2, "run", "--model", "m", "hi")
			_, prompt := u.ax(0, "auth", "login", provider)
			u.wantIn(prompt, "AB-CD")
			var runs []*exec.Cmd
			for i := range 6 {
				runs = append(runs, u.command("run", "--model", "m", "hi"))
				u.must(runs[i].Start())
			}
			for _, run := range runs {
				u.must(run.Wait())
			}
			if renewals.Load() != 1 {
				t.Errorf("it was renewed %d times", renewals.Load())
			}
		})
	}
}

func TestAnEffortIsFittedToTheModelOrLeftOut(t *testing.T) {
	u := newUser(t, func(r m.Request) m.Reply {
		if r.Model == "unknown" && strings.Contains(string(r.Body), "reasoning_effort") {
			return m.Reply{Status: 400, Text: "Unrecognized request argument supplied: reasoning_effort"}
		}
		return m.Say("hello")
	})
	u.ax(0, "run", "--provider", "groq", "--base-url", u.model.URL, "--model", "openai/gpt-oss-120b", "--effort", "max", "hi")
	u.wantIn(string(u.lastRequest().Body), `"reasoning_effort":"high"`)
	answer, progress := u.ax(0, "run", "--base-url", u.model.URL, "--model", "unknown", "--effort", "max", "hi")
	u.wantIn(answer+progress, "hello", `going on without the effort "max"`)
}

func TestNotFoundNamesTheModelAndTheDoctor(t *testing.T) {
	u := newUser(t, m.Script(m.Reply{Status: http.StatusNotFound, Text: "nothing here"}))
	_, problem := u.ax(1, "run", "--base-url", u.model.URL, "--model", "misspelt", "hi")
	u.wantIn(problem, `404 Not Found: nothing here (it may have no model "misspelt"`)
	u.wantIn(problem, "`ax doctor`")
}
