package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/model"
)

const defaultWindow = 128_000

// ModelRef names a model at a provider.
type ModelRef struct {
	Provider string `yaml:"provider"`
	Name     string `yaml:"name"`
}

func (r ModelRef) String() string { return r.Provider + "/" + r.Name }

// Provider is a service that runs models.
type Provider struct {
	// API is "chat", which is also the default.
	API       string  `yaml:"api"`
	BaseURL   URL     `yaml:"baseURL"`
	APIKeyEnv EnvName `yaml:"apiKeyEnv"`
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

// Validate refuses a provider that could not be called.
func (p Provider) Validate() error {
	if p.API != "" && p.API != "chat" {
		return fmt.Errorf("api %q is not supported; use chat", p.API)
	}
	if p.BaseURL == "" {
		return errors.New("a provider needs a baseURL")
	}
	return nil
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

// EnvName names the environment variable that holds a key.
type EnvName string

var envName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Validate does not repeat a bad name, which is often the key itself.
func (e EnvName) Validate() error {
	if !envName.MatchString(string(e)) {
		return errors.New("apiKeyEnv takes the name of an environment variable, not a key")
	}
	return nil
}

// Value returns the key, or "".
func (e EnvName) Value() string { return strings.TrimSpace(os.Getenv(string(e))) }

// A Choice overrides the configured model. Any field may be empty.
type Choice struct {
	Provider string
	// Model is "provider/name" or a name.
	Model   string
	BaseURL string
}

// An Endpoint is a model, with all that it takes to call it.
type Endpoint struct {
	ModelRef
	Traits
	API       string
	BaseURL   URL
	APIKeyEnv EnvName
}

// Models lists the models on offer as "provider/name", the default first.
func (c Config) Models() []string {
	var ids []string
	if e, err := c.Endpoint(Choice{}); err == nil {
		ids = append(ids, e.String())
	}
	for _, provider := range slices.Sorted(maps.Keys(c.Providers)) {
		for _, name := range slices.Sorted(maps.Keys(c.Providers[provider].Models)) {
			if id := provider + "/" + name; !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// Endpoint finds the chosen model.
func (c Config) Endpoint(choice Choice) (Endpoint, error) {
	ref := c.choose(choice)
	p, known := c.Providers[ref.Provider]
	if base := URL(choice.BaseURL); base != "" && base != p.BaseURL {
		if err := base.Validate(); err != nil {
			return Endpoint{}, Error{err}
		}
		// A key goes to another address only if its provider was named with it.
		if choice.Provider == "" {
			address, _ := url.Parse(choice.BaseURL)
			ref, p = ModelRef{address.Host, cmp.Or(choice.Model, ref.Name)}, Provider{}
		}
		p.BaseURL, known = base, true
	}
	switch {
	case ref.Name == "" || (ref.Provider == "" && len(c.Providers) == 0):
		return Endpoint{}, mistake("no model is set up: pass --base-url and --model, or set model and providers in %s", c.Path())
	case !known:
		return Endpoint{}, mistake("model %q needs one of the providers %q in %s, not %q", ref.Name, slices.Sorted(maps.Keys(c.Providers)), c.Path(), ref.Provider)
	}
	own := p.Models[ref.Name]
	traits := Traits{
		ContextWindow:   cmp.Or(own.ContextWindow, p.ContextWindow, defaultWindow),
		MaxOutputTokens: cmp.Or(own.MaxOutputTokens, p.MaxOutputTokens),
		Price:           cmp.Or(own.Price, p.Price),
	}
	if traits.MaxOutputTokens >= traits.ContextWindow {
		return Endpoint{}, mistake("model %s: maxOutputTokens must be less than contextWindow, %d", ref, traits.ContextWindow)
	}
	return Endpoint{ref, traits, cmp.Or(p.API, "chat"), p.BaseURL, p.APIKeyEnv}, nil
}

func (c Config) choose(choice Choice) ModelRef {
	ref := ModelRef{cmp.Or(choice.Provider, c.Model.Provider), cmp.Or(choice.Model, c.Model.Name)}
	names := slices.Sorted(maps.Keys(c.Providers))
	if ref.Provider == "" && len(names) == 1 {
		ref.Provider = names[0]
	}
	if choice.Provider != "" || (ref.Provider != "" && ref.Name == c.Model.Name) {
		return ref
	}
	// A name can have a slash of its own, as in "meta/llama".
	if provider, name, ok := strings.Cut(ref.Name, "/"); ok && slices.Contains(names, provider) {
		return ModelRef{provider, name}
	}
	for _, provider := range append([]string{ref.Provider}, names...) {
		if _, ok := c.Providers[provider].Models[ref.Name]; ok {
			return ModelRef{provider, ref.Name}
		}
	}
	return ref
}

// WithoutKeys returns an environment less the variables that hold models' keys.
func (c Config) WithoutKeys(env []string) []string {
	for _, p := range c.Providers {
		env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, string(p.APIKeyEnv)+"=") })
	}
	return env
}
