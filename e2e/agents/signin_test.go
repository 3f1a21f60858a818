//go:build linux && long

package agents

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/axcrew/axcrew/e2e/internal/crewtest"
	"github.com/axcrew/axcrew/proto"
)

// lendSignIn enables an agent whose owner has a sign-in and no key, and has it run a command. Its entry only leads it to the stand-ins.
func (a member) lendSignIn(t *testing.T, model *model, entry, file, signIn string) *crewtest.Device {
	crew := crewtest.Start(t)
	laptop := crew.Pair("laptop", fmt.Sprintf("agents: {%s: {%s}}", a.name, entry))
	laptop.Write(file, signIn)
	laptop.Start("ax", "crew", "agents", "enable", a.name).Expect(0, "gets a copy of "+file, "can read that sign-in")
	laptop.Connect()
	model.will(a.write("proof", "ran"), say("It is "+key))
	run := crew.Submit(fmt.Sprintf("- {name: fix, agent: %s, prompt: Go, check: grep ran proof}", a.name))
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("fix").Outputs["result"], "It is ***")
	return laptop
}

func TestClaudeCodeWorksOnALentSignIn(t *testing.T) {
	t.Parallel()
	model := startModel(t)
	claude.lendSignIn(t, model, fmt.Sprintf("egress: [%q], env: {ANTHROPIC_BASE_URL: %q}", strings.TrimPrefix(model.url, "http://"), model.url), ".claude/.credentials.json",
		fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":"unused","expiresAt":4102444800000,"scopes":["user:inference"],"subscriptionType":"max"}}`, key))
}

func TestASignInThatCodexRenewsStillWorksForItsOwner(t *testing.T) {
	t.Parallel()
	identity := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"a"}}`)) + ".x"
	var renewals atomic.Int32
	routes := http.NewServeMux()
	routes.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id_token":%q,"access_token":%q,"refresh_token":"renewal-%d"}`, identity, key, renewals.Add(1))
	})
	model, accounts := startModel(t), httptest.NewServer(routes)
	t.Cleanup(accounts.Close)
	settings := fmt.Sprintf(`{"openai_base_url": %q, "chatgpt_base_url": %q}`, model.url+"/v1", accounts.URL)
	entry := fmt.Sprintf("egress: [%q, %q], env: {CODEX_REFRESH_TOKEN_URL_OVERRIDE: %q, CODEX_CONFIG: %q}",
		strings.TrimPrefix(model.url, "http://"), accounts.Listener.Addr(), accounts.URL+"/token", settings)
	laptop := codex.lendSignIn(t, model, entry, ".codex/auth.json", fmt.Sprintf(`{"auth_mode":"chatgpt","OPENAI_API_KEY":null,"last_refresh":"2020-01-01T00:00:00Z",
		"tokens":{"id_token":%q,"access_token":"expired","refresh_token":"first","account_id":"a"}}`, identity))
	crewtest.Contains(t, read(t, laptop.Home, ".codex/auth.json"), key, fmt.Sprintf(`"renewal-%d"`, renewals.Load()))
}
