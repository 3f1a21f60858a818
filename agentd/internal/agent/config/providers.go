package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/proto/lazy"
)

// API is a protocol, with its way of signing requests.
type API string

// The APIs, by their names in settings.
const (
	Chat      API = "chat"
	Responses API = "responses"
	Azure     API = "azure"
	Codex     API = "codex"
	Anthropic API = "anthropic"
	Gemini    API = "gemini"
	Vertex    API = "vertex"
	Bedrock   API = "bedrock"
	Radius    API = "radius"
	WorkBuddy API = "workbuddy"
)

// Validate refuses a name that is no API.
func (a API) Validate() error {
	if all := []API{Chat, Responses, Azure, Codex, Anthropic, Gemini, Vertex, Bedrock, Radius, WorkBuddy}; !slices.Contains(all, a) {
		return fmt.Errorf("api %q is not supported; use one of %s", a, all)
	}
	return nil
}

// inCloud reports whether the address and the credentials can come from a cloud's own settings.
func (a API) inCloud() bool { return a == Vertex || a == Bedrock }

// SignsIn reports whether the service takes an account in place of a key.
func (a API) SignsIn() bool { return a == Codex || a == WorkBuddy }

// Provider is a service that runs models. One with a preset's name has the preset's values for those that it leaves out.
type Provider struct {
	API       API     `yaml:"api"`
	BaseURL   URL     `yaml:"baseURL"`
	APIKeyEnv EnvName `yaml:"apiKeyEnv"`
	// ClientID and AuthURL are for signing in to an account.
	ClientID string `yaml:"clientId"`
	AuthURL  URL    `yaml:"authURL"`
	// Traits hold for each model that does not give its own.
	Traits `yaml:",inline"`
	// Models are offered to a crew. Others can still be asked for by name.
	Models map[string]Traits `yaml:"models"`
}

// Traits are the facts about a model.
type Traits struct {
	ContextWindow   int         `yaml:"contextWindow"`
	MaxOutputTokens int         `yaml:"maxOutputTokens"`
	Price           model.Price `yaml:"price"`
}

// Providers are by name.
type Providers map[string]Provider

// Validate refuses a provider that could not be called.
func (ps Providers) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(ps)) {
		if p := ps[name]; p.BaseURL == "" && !p.API.inCloud() && presetFor(name).name == "" {
			return fmt.Errorf("a provider needs a baseURL, and %q has none", name)
		}
	}
	return nil
}

func presetFor(name string) preset {
	if i := slices.IndexFunc(presets, func(p preset) bool { return p.name == name }); i >= 0 {
		return presets[i]
	}
	return preset{}
}

// ProviderNames lists the providers of the settings, and then the other presets.
func (c Config) ProviderNames() []string {
	names := slices.Sorted(maps.Keys(c.Providers))
	for _, p := range presets {
		if !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

// Provider returns a provider's settings, completed from its preset.
func (c Config) Provider(name string) (_ Provider, known bool) {
	p, known := c.Providers[name]
	pre := presetFor(name)
	for variable := range strings.FieldsSeq(pre.urlEnv) {
		p.BaseURL = cmp.Or(p.BaseURL, URL(EnvName(variable).Value()))
	}
	p.API, p.BaseURL, p.APIKeyEnv = cmp.Or(p.API, pre.api, Chat), cmp.Or(p.BaseURL, URL(pre.baseURL)), cmp.Or(p.APIKeyEnv, EnvName(pre.keyEnv))
	return p, known || pre.name != ""
}

// WithoutKeys returns an environment less the variables that hold models' keys.
func (c Config) WithoutKeys(env []string) []string {
	for _, name := range c.ProviderNames() {
		p, _ := c.Provider(name)
		env = slices.DeleteFunc(env, func(pair string) bool { return p.APIKeyEnv != "" && strings.HasPrefix(pair, string(p.APIKeyEnv)+"=") })
	}
	return env
}

// URL is the address of a service.
type URL string

// Validate refuses anything but HTTP and HTTPS.
func (u URL) Validate() error {
	if p, err := url.Parse(string(u)); err != nil || p.Host == "" || (p.Scheme != "http" && p.Scheme != "https") {
		return fmt.Errorf("%q is not an http:// or https:// address", u)
	}
	return nil
}

// IsLocal reports whether the service is on this machine.
func (u URL) IsLocal() bool {
	p, err := url.Parse(string(u))
	return err == nil && (p.Hostname() == "localhost" || net.ParseIP(p.Hostname()).IsLoopback())
}

// EnvName names the environment variable that holds a key.
type EnvName string

var envName = lazy.Regexp(`^[A-Za-z_]\w*$`)

// Validate does not repeat a bad name, which is often the key itself.
func (e EnvName) Validate() error {
	if !envName().MatchString(string(e)) {
		return errors.New("apiKeyEnv takes the name of an environment variable, not a key")
	}
	return nil
}

// Value returns the key, or "".
func (e EnvName) Value() string { return strings.TrimSpace(os.Getenv(string(e))) }
