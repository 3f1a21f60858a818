package outside

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
)

// A builtIn is an agent that needs no settings. Each is set to edit files without asking, since its sandbox is ours.
type builtIn struct {
	title   string
	command []string
	// npm names the package that has the command.
	npm string
	// provider has its key, and api is the one that it speaks. Without them, it takes the device's default model.
	provider string
	api      config.API
	mode     string
	// signIn is the file that its own login writes, and signInHosts what it then calls.
	signIn      string
	signInHosts []string
	// env returns its variables.
	env func(access) map[string]string
	// settings, if set, returns a file for its home. homeEnv then points it at a home that is not $HOME.
	settings func(access) (name, content string)
	homeEnv  func(home string) string
}

// access is how an agent reaches its model: by a relay if url is set, by the owner's sign-in, or by what its entry gives it.
type access struct {
	url, pass string
	endpoint  config.Endpoint
	signIn    bool
	// model is empty if the choice is the agent's.
	model string
}

var builtIns = map[string]builtIn{
	"claude": {
		title: "Claude Code", command: []string{"claude-agent-acp"}, npm: "@agentclientprotocol/claude-agent-acp",
		provider: "anthropic", api: config.Anthropic, mode: "acceptEdits",
		signIn: ".claude/.credentials.json", signInHosts: []string{"api.anthropic.com", "platform.claude.com"},
		env: func(a access) map[string]string {
			return map[string]string{
				"ANTHROPIC_BASE_URL": a.url, "ANTHROPIC_API_KEY": a.pass, "ANTHROPIC_MODEL": a.model, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
			}
		},
	},
	"codex": {
		title: "Codex", command: []string{"codex-acp"}, npm: "@agentclientprotocol/codex-acp",
		provider: "openai", api: config.Responses, mode: "permission-profile:ax",
		signIn: ".codex/auth.json", signInHosts: []string{"chatgpt.com", "auth.openai.com", "api.openai.com"},
		env: func(a access) map[string]string {
			// Its own sandbox cannot start inside another, and each command would then fail.
			env := map[string]string{"INITIAL_AGENT_MODE": "agent-full-access", "NO_BROWSER": "1"}
			if a.url == "" && !a.signIn {
				env["DEFAULT_AUTH_REQUEST"] = `{"methodId":"api-key"}`
			}
			return env
		},
		settings: codexSettings,
		homeEnv:  func(home string) string { return "CODEX_HOME=" + filepath.Join(home, ".codex") },
	},
	"gemini": {
		title: "Gemini CLI", command: []string{"gemini", "--acp"}, npm: "@google/gemini-cli",
		provider: "google", api: config.Gemini, mode: "autoEdit",
		signIn: ".gemini/oauth_creds.json", signInHosts: []string{"cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com"},
		env: func(a access) map[string]string {
			return map[string]string{
				"GOOGLE_GEMINI_BASE_URL": a.url, "GEMINI_API_KEY": a.pass, "GEMINI_MODEL": a.model,
				"GEMINI_CLI_TRUST_WORKSPACE": "true", // or it ignores GEMINI.md
			}
		},
		settings: geminiSettings,
		homeEnv:  func(home string) string { return "GEMINI_CLI_HOME=" + home },
	},
	"opencode": {
		title: "opencode", command: []string{"opencode", "acp"}, npm: "opencode-ai",
		env: func(a access) map[string]string {
			if a.url == "" {
				return nil
			}
			return map[string]string{"OPENCODE_CONFIG_CONTENT": opencodeSettings(a), "OPENCODE_DISABLE_MODELS_FETCH": "1"}
		},
		// It would otherwise try to install a package for plugins at each start.
		settings: func(access) (name, content string) { return ".config/opencode/.npmrc", "offline=true\n" },
		homeEnv:  func(home string) string { return "OPENCODE_CONFIG_DIR=" + filepath.Join(home, ".config", "opencode") },
	},
}

// codexSettings has a profile that starts no sandbox but, unlike the mode of full access, still lets Codex ask.
func codexSettings(a access) (name, content string) {
	content = "default_permissions = \"ax\"\napproval_policy = \"on-request\"\ncheck_for_update_on_startup = false\n"
	if a.model != "" {
		content += "model = " + quote(a.model) + "\n"
	}
	if a.url != "" {
		content += fmt.Sprintf(`model_provider = "ax"
model_providers.ax = {name = "ax", wire_api = "responses", base_url = %q, env_key = %q}
`, a.url, passVariable)
	}
	return ".codex/config.toml", content + `analytics.enabled = false
features.plugins = false
permissions.ax = {filesystem = {":root" = "write"}, network = {enabled = true}}
`
}

func geminiSettings(a access) (name, content string) {
	method := "gemini-api-key"
	if a.signIn {
		method = "oauth-personal"
	}
	return ".gemini/settings.json", fmt.Sprintf(`{"security": {"auth": {"selectedType": %q}}, "privacy": {"usageStatisticsEnabled": false}}`, method)
}

// opencodeClients has, for each API, opencode's name for its client, and the version that this expects in a base URL.
var opencodeClients = map[config.API]struct{ name, version string }{
	config.Anthropic: {"@ai-sdk/anthropic", "/v1"},
	config.Responses: {"@ai-sdk/openai", ""},
	config.Chat:      {"@ai-sdk/openai-compatible", ""},
	config.Gemini:    {"@ai-sdk/google", "/v1beta"},
}

// opencodeSettings keeps the provider's name, by which opencode knows its ways.
func opencodeSettings(a access) string {
	e, client := a.endpoint, opencodeClients[a.endpoint.API]
	return fmt.Sprintf(`{"model": %[1]s, "small_model": %[1]s, "enabled_providers": [%[2]s], "autoupdate": false, "share": "disabled",
"permission": {"bash": "ask"}, "agent": {"title": {"disable": true}},
"provider": {%[2]s: {"npm": %[3]q, "options": {"baseURL": %[4]q, "apiKey": %[5]q}, "models": {%[6]s: {"limit": {"context": %[7]d, "output": %[8]d}}}}}}`,
		quote(e.String()), quote(e.Provider), client.name, a.url+client.version, a.pass, quote(e.Name), e.ContextWindow, e.MaxOutputTokens)
}

// quote returns a string of JSON, which is one of TOML too.
func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}
