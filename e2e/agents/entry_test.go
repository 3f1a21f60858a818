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

// codexByEntry has Codex, by an entry with its own command, run a command. The device's other services are at accounts.
func codexByEntry(t *testing.T, accounts http.Handler, entry string, prepare func(*crewtest.Device)) *crewtest.Device {
	t.Parallel()
	crew, model, other := crewtest.Start(t), startModel(t), httptest.NewServer(accounts)
	t.Cleanup(other.Close)
	laptop := crew.Pair("laptop", fmt.Sprintf("agents: {codex: {command: [codex-acp], egress: [%q, %q], env: {CODEX_REFRESH_TOKEN_URL_OVERRIDE: %q}, %s}}",
		strings.TrimPrefix(model.url, "http://"), other.Listener.Addr(), other.URL+"/token", entry))
	laptop.Write(".codex/config.toml", fmt.Sprintf("openai_base_url = %q\nchatgpt_base_url = %q\nanalytics.enabled = false\n"+
		"features = {enable_request_compression = false, plugins = false}\n", model.url+"/v1", other.URL))
	prepare(laptop)
	laptop.Connect()
	model.will(codex.shell("echo ran > proof"))
	run := crew.Submit("- {name: fix, agent: codex, prompt: Go, check: grep ran proof}")
	run.Expect(proto.RunCompleted)
	crewtest.Equal(t, run.Task("fix").Usage, proto.Usage{})
	return laptop
}

func TestCodexRunsACommandWithAKeyThatIsPassedIn(t *testing.T) {
	codexByEntry(t, http.NotFoundHandler(), "keys: [OPENAI_API_KEY], files: [.codex/config.toml]", func(laptop *crewtest.Device) {
		laptop.Env = append(laptop.Env, "OPENAI_API_KEY="+key)
	})
}

func TestASignInThatCodexRenewsStillWorksForItsOwner(t *testing.T) {
	identity := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"a"}}`)) + ".x"
	var renewals atomic.Int32
	accounts := http.NewServeMux()
	accounts.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"id_token":%q,"access_token":%q,"refresh_token":"renewal-%d"}`, identity, key, renewals.Add(1))
	})
	laptop := codexByEntry(t, accounts, "files: [.codex/auth.json, .codex/config.toml]", func(laptop *crewtest.Device) {
		laptop.Write(".codex/auth.json", fmt.Sprintf(`{"auth_mode":"chatgpt","OPENAI_API_KEY":null,"last_refresh":"2020-01-01T00:00:00Z",
			"tokens":{"id_token":%q,"access_token":"expired","refresh_token":"first","account_id":"a"}}`, identity))
	})
	crewtest.Contains(t, read(t, laptop.Home, ".codex/auth.json"), key, fmt.Sprintf(`"renewal-%d"`, renewals.Load()))
}
