package manifest

import (
	"reflect"
	"strings"
	"testing"
)

func mustRead(t *testing.T, source string) Document {
	t.Helper()
	docs, _, err := Read("w.yaml", []byte(source), Arguments{})
	if err != nil {
		t.Fatal(err)
	}
	return docs[0]
}

func TestASavedWorkflowMeansWhatWasTyped(t *testing.T) {
	params := map[string]string{"issue": "x"}
	for _, source := range []string{
		read(t, "testdata/everything.yaml"),
		header + " params: {issue: }\n x-env: &env {A: 3.10, B: NO, C: 0755, D: , E: null, F: '', G: \" a\\r\\n\\tb \\n\", H: '1', I: ~, J: 0x1F, K: '<<'}\n" +
			" tasks: [{name: 1e3, run: \"é\\u2028\", env: {<<: *env, A: 1.0}}]\n",
	} {
		saved := mustRead(t, source)
		if got, want := mustPlan(t, saved.Source, params), mustPlan(t, source, params); !reflect.DeepEqual(got, want) {
			t.Errorf("saved as\n%s\nit is\n%+v\nnot\n%+v", saved.Source, got, want)
		}
		if again := mustRead(t, "\uFEFF# A comment.\r\n"+strings.ReplaceAll(source, "\n", "\r\n")); again.Source != saved.Source {
			t.Errorf("a comment and line ends changed\n%s\nto\n%s", saved.Source, again.Source)
		}
	}
}

func TestAnAliasThatLeadsToItselfIsNotSaved(t *testing.T) {
	_, _, err := Read("w.yaml", []byte(header+" x-loop: &a [*a, *a]\n tasks: [{name: a}]\n"), Arguments{})
	if err == nil || !strings.Contains(err.Error(), "aliases expand") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesInResourcesAreNamed(t *testing.T) {
	for doc, want := range map[string]string{
		"Task\nspec: {profile: {image: x}}":                                 `no field "profile"`,
		"Task\nspec: {prompt: x, model: {name: m}}":                         `no Model named "m"`,
		"Task\nspec: {image: x, sandbox: none}":                             "always confined",
		"Model\nspec: {provider: p, model: m, baseURL: 'http://x.test'}":    `no field "baseURL"`,
		"Model\nspec: {provider: p, model: m, secretKey: a, secret_key: b}": "the same field",
		"Model\nspec: {model: m}":                                           "needs spec.provider",
		"Gateway\nspec: {egress: {allowlist: {hosts: [{host: 'a b'}]}}}":    "is not a host",
		"Workspace\nspec: {mcp: [{name: a}]}":                               "either an endpoint or a command",
		"Workspace\nspec: {skills: {path: ../x}}":                           "not a folder inside",
	} {
		_, _, err := Read("w.yaml", []byte("apiVersion: ax.io/v1alpha1\nmetadata: {name: a}\nkind: "+doc), Arguments{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", doc, err, want)
		}
	}
}

func TestSnakeCaseSpellingsAreRead(t *testing.T) {
	plan := mustPlan(t, "api_version: ax.io/v1alpha1\nkind: Model\nmetadata: {name: m, creation_timestamp: 2026-01-02T03:04:05Z}\n"+
		"spec: {provider: p, model: big, secret_key: {name: team, key: key}}\n---\n"+header+" tasks: [{name: a, prompt: x, model: {name: m}}]\n", nil)
	if key := plan.Tasks[0].UseModel.Key; key == nil || key.Name != "team" || key.Key != "key" {
		t.Errorf("the key is %+v", key)
	}
}
