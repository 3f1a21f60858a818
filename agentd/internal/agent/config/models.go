package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/catalog"
)

const (
	// The guesses at the window of a model that is not in the catalog, on another machine and on this one.
	defaultWindow, localWindow = 128_000, 32_768
	// usualOutput is asked for, since some services cut a reply at 2,048 tokens otherwise. More would only take from the window.
	usualOutput = 32_000
)

// ModelRef names a model at a provider.
type ModelRef struct {
	Provider string `yaml:"provider"`
	Name     string `yaml:"name"`
}

func (r ModelRef) String() string { return r.Provider + "/" + r.Name }

// Model is the model to use unless another is chosen.
type Model struct {
	ModelRef `yaml:",inline"`
	Effort   Effort `yaml:"effort"`
	// Fallback takes over when this one cannot be had.
	Fallback ModelRef `yaml:"fallback"`
}

// Effort is how hard a model thinks.
type Effort string

// Validate refuses a word that no provider knows.
func (e Effort) Validate() error {
	if e != "" && !slices.Contains(catalog.Efforts, string(e)) {
		return fmt.Errorf("%q is not an effort; use one of %s", e, catalog.Efforts)
	}
	return nil
}

// A Choice overrides the configured model. Any field may be empty.
type Choice struct {
	Provider string
	// Model is "provider/name" or a name.
	Model   string
	BaseURL string
	Effort  string
	// Key and MaxOutput replace the provider's.
	Key       string
	MaxOutput int
}

// An Endpoint is a model, with all that it takes to call it.
type Endpoint struct {
	ModelRef
	Traits
	// WindowGuessed says that neither the settings nor the catalog gave the window.
	WindowGuessed bool
	API           API
	BaseURL       URL
	APIKeyEnv     EnvName
	// Key is from the environment, or else the one that was stored.
	Key string
	// Effort is the nearest to the chosen one that the model is known to take.
	Effort Effort
}

// Models lists the models on offer as "provider/name", the default first.
func (c Config) Models() []string {
	var ids []string
	offer := func(choice Choice) {
		if e, err := c.Endpoint(choice); err == nil && !slices.Contains(ids, e.String()) {
			ids = append(ids, e.String())
		}
	}
	offer(Choice{})
	for _, provider := range c.InUse() {
		if name := presetFor(provider).model(); name != "" && len(c.Providers[provider].Models) == 0 && provider != c.Model.Provider {
			offer(Choice{Provider: provider, Model: name})
		}
		for _, name := range slices.Sorted(maps.Keys(c.Providers[provider].Models)) {
			offer(Choice{Provider: provider, Model: name})
		}
	}
	return ids
}

// InUse names the providers that the settings mention. Only if there are none
// does a key that happens to be there decide where the user's code is sent.
func (c Config) InUse() []string {
	names := slices.Sorted(maps.Keys(c.Providers))
	if c.Model.Provider != "" && !slices.Contains(names, c.Model.Provider) {
		names = append(names, c.Model.Provider)
	}
	if len(names) > 0 {
		return names
	}
	stored, _ := credential.In(c.Home).All() // A store that cannot be read is reported when a key is needed.
	seen := map[string]bool{}
	for _, p := range presets {
		if stored[p.name].Token != "" || (EnvName(p.keyEnv).Value() != "" && !seen[p.keyEnv] && p.keyEnv != "HF_TOKEN") {
			names, seen[p.keyEnv] = append(names, p.name), true
		}
	}
	return names
}

// Endpoint finds the chosen model.
func (c Config) Endpoint(choice Choice) (Endpoint, error) {
	ref := c.choose(choice)
	p, known := c.Provider(ref.Provider)
	if base := URL(choice.BaseURL); base != "" && base != p.BaseURL {
		if err := base.Validate(); err != nil {
			return Endpoint{}, Error{err}
		}
		// A key goes to another address only if its provider was named with it.
		if choice.Provider == "" {
			address, _ := url.Parse(choice.BaseURL)
			ref, p = ModelRef{address.Host, cmp.Or(choice.Model, c.Model.Name)}, Provider{API: Chat}
		}
		p.BaseURL, known = base, true
	}
	e := Endpoint{ModelRef: ref, API: p.API, BaseURL: p.BaseURL, APIKeyEnv: p.APIKeyEnv, Effort: cmp.Or(Effort(choice.Effort), c.Model.Effort)}
	e.Traits, e.WindowGuessed = p.traits(ref)
	e.Key, e.MaxOutputTokens = choice.Key, cmp.Or(choice.MaxOutput, e.MaxOutputTokens)
	switch {
	case ref.Provider == "" && len(c.Providers) == 0:
		return e, mistake("no model is set up: set a key such as ANTHROPIC_API_KEY, run `ax auth login`, pass --base-url and --model, or set model and providers in %s", c.Path())
	case !known:
		return e, mistake("there is no provider %q; name one of %s, or add it to %s", ref.Provider, strings.Join(c.ProviderNames(), ", "), c.Path())
	case ref.Name == "":
		return e, mistake("no model is set up for %s: pass --model, or set model.name in %s", ref.Provider, c.Path())
	case p.BaseURL == "" && !p.API.inCloud():
		return e, mistake("%s needs an address: set %s", ref.Provider, strings.ReplaceAll(presetFor(ref.Provider).urlEnv, " ", " or "))
	case e.MaxOutputTokens >= e.ContextWindow:
		return e, mistake("model %s: maxOutputTokens must be less than contextWindow, %d", ref, e.ContextWindow)
	case e.Effort.Validate() != nil:
		return e, Error{e.Effort.Validate()}
	}
	e.Effort = Effort(catalog.Find(ref.Provider, ref.Name).Effort(string(e.Effort)))
	return c.withKey(e)
}

func (c Config) withKey(e Endpoint) (Endpoint, error) {
	if e.Key = cmp.Or(e.Key, e.APIKeyEnv.Value()); e.Key != "" {
		return e, nil
	}
	stored, err := credential.In(c.Home).All()
	if e.Key = stored[e.Provider].Token; e.Key != "" || err != nil {
		return e, err
	}
	if e.API.SignsIn() {
		return e, mistake("%s needs an account: run `ax auth login %[1]s`", e.Provider)
	} else if pre := presetFor(e.Provider); pre.keyEnv != "" && !e.API.inCloud() && e.BaseURL == URL(pre.baseURL) {
		return e, mistake("%s needs a key: set %s, or run `ax auth login %[1]s`", e.Provider, e.APIKeyEnv)
	}
	return e, nil
}

// traits takes each from the model's settings, else from the provider's, else from the catalog.
func (p Provider) traits(ref ModelRef) (t Traits, windowGuessed bool) {
	own, known, guess := p.Models[ref.Name], catalog.Find(ref.Provider, ref.Name), defaultWindow
	if p.BaseURL.IsLocal() && presetFor(ref.Provider).model() == "" { // A server of one's own gives what its memory allows.
		known, guess = catalog.Entry{}, localWindow
	}
	if !slices.Contains([]API{Chat, Anthropic, Bedrock}, p.API) { // The others allow their most unasked, which long reasoning needs.
		known.MaxOutput = 0
	}
	stated := cmp.Or(own.ContextWindow, p.ContextWindow, known.Window)
	t.ContextWindow, t.Price = cmp.Or(stated, guess), cmp.Or(own.Price, p.Price, known.Price)
	t.MaxOutputTokens = cmp.Or(own.MaxOutputTokens, p.MaxOutputTokens, min(known.MaxOutput, usualOutput, t.ContextWindow/4))
	return t, stated == 0
}

func (c Config) choose(choice Choice) ModelRef {
	ref, names := c.Model.ModelRef, c.InUse()
	if ref.Provider == "" && (len(names) == 1 || (len(names) > 1 && len(c.Providers) == 0)) {
		ref.Provider = names[0]
	}
	if pre := presetFor(choice.Provider); choice.Provider != "" {
		if choice.Provider != ref.Provider && ref.Provider != "" && pre.model() != "" {
			ref.Name = ""
		}
		return ModelRef{choice.Provider, cmp.Or(choice.Model, ref.Name, pre.model())}
	}
	if ref.Name = cmp.Or(choice.Model, ref.Name); ref.Name == "" || (c.Model.Provider != "" && ref.Name == c.Model.Name) {
		return ModelRef{ref.Provider, cmp.Or(ref.Name, presetFor(ref.Provider).model())}
	}
	// A name can have a slash of its own, as in "meta/llama".
	if provider, name, ok := strings.Cut(ref.Name, "/"); ok && (slices.Contains(names, provider) || (len(names) == 0 && presetFor(provider).name != "")) {
		return ModelRef{provider, name}
	}
	for _, provider := range append([]string{ref.Provider}, names...) {
		if _, ok := c.Providers[provider].Models[ref.Name]; ok || ref.Name == presetFor(provider).model() {
			return ModelRef{provider, ref.Name}
		}
	}
	return ref
}
