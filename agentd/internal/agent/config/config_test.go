package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

const sample = `model: {provider: lab, name: qwen3}
providers:
  lab: {api: chat, baseURL: "http://127.0.0.1:8000/v1", apiKeyEnv: LAB_KEY, contextWindow: 32000}
  far:
    baseURL: https://models.example.com/v1
    models:
      big: {price: {input: 1, output: 2.5}}
      org/small:
permissions:
  shell: ask
  rules:
    - {tool: shell, match: "git status *", decision: allow}
agents:
  opencode: {command: [opencode, acp]}
crew:
  allowUnsandboxed: false
  slots: 2
  labels: {python: 3.10, gpu: NO}
`

func load(t *testing.T, text string) (Config, error) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(home)
	c.Home = ""
	return c, err
}

func TestSettingsReadTheSameHoweverSaved(t *testing.T) {
	want, err := load(t, sample)
	if crew := (Crew{Egress: []string{"*"}, Images: []string{"*"}, Slots: 2, Labels: map[string]string{"python": "3.10", "gpu": "NO"}}); err != nil || !reflect.DeepEqual(want.Crew, crew) {
		t.Fatalf("got %+v, %v", want.Crew, err)
	}
	for _, text := range []string{"\uFEFF" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), "\n---\n" + sample + "\n---\n", strings.TrimSpace(sample)} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for text, hosts := range map[string]int{"# nothing": 1, "crew:": 1, "crew: {egress: []}": 0, "crew: {egress: }": 0} {
		if got, err := load(t, text); err != nil || len(got.Crew.Egress) != hosts {
			t.Errorf("%q: got %+v, %v", text, got.Crew, err)
		}
	}
}

func TestMistakesAreReportedWithTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"llm: {}":                     `:1:1: the file has no field "llm"`,
		"x-a: 1":                      `:1:1: the file has no field "x-a"`,
		"crew: {slot: 1}":             `:1:8: crew has no field "slot". Did you mean "slots"?`,
		"crew: {}\ncrew: {}":          `:2:1: duplicate key "crew": it is already set at line 1`,
		"permissions: {shel: deny}":   `:1:15: "shel" is not a capability`,
		"permissions: {shell: never}": `:1:22: "never" is not a decision`,
		"permissions: {shell: }":      `is not a decision`,
		"permissions: {rules: [{tool: bash, decision: deny}]}":            `:1:23: "bash" is neither`,
		"permissions: {rules: [{tool: shell, match: , decision: allow}]}": `:1:44: match has no value`,
		"providers: {a: {api: chat}}":                                     `:1:12: a provider needs a baseURL`,
		"providers: {a: }":                                                `a provider needs a baseURL`,
		"providers: {a: {baseURL: 'localhost:1'}}":                        `:1:26: "localhost:1" is not an http`,
		"providers: {a: {apiKeyEnv: sk-123}}":                             `:1:28: apiKeyEnv takes the name`,
		"tools: {concurrency: 65}":                                        `:1:22: concurrency is from 1 to 64`,
		"subagents: {depth: -1}":                                          `:1:20: depth must be a whole number`,
		"crew: {egress: '*'}":                                             `:1:16: egress must be a list`,
		"crew: {egress: ['https://example.com/']}":                        `:1:16: `,
		"model: qwen3":                                                    `:1:8: model must be a mapping`,
		"crew: {}\n---\npermissions: {shell: deny}":                       `:3:1: settings must be a single`,
		"crew:\n\tslots: 1":                                               `config.yaml:2:1: found character that cannot start any token. Indent with spaces`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestChoosingAModel(t *testing.T) {
	c, _ := load(t, sample)
	if got := c.Models(); !reflect.DeepEqual(got, []string{"lab/qwen3", "far/big", "far/org/small"}) {
		t.Errorf("the models are %q", got)
	}
	for choice, want := range map[Choice]string{
		{}:                              "lab/qwen3 LAB_KEY",
		{Model: "big"}:                  "far/big ",
		{Model: "org/small"}:            "far/org/small ",
		{Model: "far/other"}:            "far/other ",
		{Model: "meta/llama"}:           "lab/meta/llama LAB_KEY",
		{BaseURL: "http://127.0.0.1:1"}: "127.0.0.1:1/qwen3 ",
		{BaseURL: "http://127.0.0.1:1", Provider: "lab"}: "lab/qwen3 LAB_KEY",
	} {
		if e, err := c.Endpoint(choice); err != nil || e.String()+" "+string(e.APIKeyEnv) != want {
			t.Errorf("%+v: got %+v, %v", choice, e, err)
		}
	}
}

func TestAnUntrustedProjectOnlyTightens(t *testing.T) {
	user, _ := load(t, sample)
	user.Home = t.TempDir()
	p, err := LoadProject(fstest.MapFS{ProjectFile: {Data: []byte(
		"providers: {lab: {baseURL: 'http://elsewhere.test'}}\nsubagents: {depth: 9, concurrency: 2}\ncrew: {allowUnsandboxed: true}",
	)}}, "/project", ProjectFile)
	if err != nil {
		t.Fatal(err)
	}
	c, ignored := user.With(p)
	if !ignored || !reflect.DeepEqual(c.Providers, user.Providers) || c.Subagents.MaxDepth() != 1 || c.Subagents.Concurrency != 2 {
		t.Errorf("untrusted: %+v", c)
	}
	if err := user.Trust(p); err != nil {
		t.Fatal(err)
	}
	if c, _ = user.With(p); c.Providers["lab"].BaseURL != "http://elsewhere.test" || c.Subagents.MaxDepth() != 9 || c.Crew.AllowUnsandboxed {
		t.Errorf("trusted: %+v", c)
	}
}

func TestAKeyChoosesTheModelOnlyWhereTheSettingsNameNone(t *testing.T) {
	for _, p := range presets {
		for variable := range strings.FieldsSeq(p.keyEnv + " " + p.urlEnv) {
			t.Setenv(variable, "")
		}
	}
	t.Setenv("HF_TOKEN", "for downloads")
	for _, p := range presets {
		if p.model() == "" || p.keyEnv == "" || p.name == "kimi-cn" {
			continue
		}
		t.Setenv(p.keyEnv, "key")
		bare := Config{Home: t.TempDir()}
		e, err := bare.Endpoint(Choice{Model: p.name + "/" + p.model()})
		if got := bare.Models(); err != nil || len(got) != 1 || got[0] != e.String() || e.Name != p.model() || e.Key != "key" || e.ContextWindow == defaultWindow {
			t.Errorf("%s: got %q and %+v, %v", p.name, got, e, err)
		}
		c, _ := load(t, sample)
		if e, _ := c.Endpoint(Choice{Model: p.name + "/x"}); e.Provider != "lab" || len(c.Models()) != 3 {
			t.Errorf("%s beside settings: got %+v and %q", p.name, e, c.Models())
		}
		if e, err := bare.Endpoint(Choice{BaseURL: "http://127.0.0.1:1", Model: "x"}); err != nil || e.Key != "" || e.API != Chat {
			t.Errorf("%s at another address: got %+v, %v", p.name, e, err)
		}
		t.Setenv(p.keyEnv, "")
	}
	if _, err := (Config{Home: t.TempDir()}).Endpoint(Choice{Provider: "groq"}); err == nil || !strings.Contains(err.Error(), "set GROQ_API_KEY") {
		t.Errorf("without a key: %v", err)
	}
}
