package manifest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/dag"
	"github.com/axcrew/axcrew/events"
)

const workspaceW = "\n---\napiVersion: ax.io/v1alpha1\nkind: Workspace\nmetadata: {name: w}\nspec: {git: [{repo: 'https://github.com/a/b', secretKeyRef: {name: a, key: b}}]}\n"

// eachField calls check with each field of a task, its key, and a task that it can be added to.
func eachField(t *testing.T, check func(t *testing.T, f reflect.StructField, key, rest string)) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[work]()) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" || f.Tag.Get("plan") == "-" {
			continue
		}
		rest := "name: a, prompt: go"
		if key == "run" || key == "command" || key == "prompt" || key == "push" {
			rest = "name: a, workspaces: [w]"
		}
		if key == "pullRequest" {
			rest = "name: a, workspaces: [w], push: b"
		}
		t.Run(key, func(t *testing.T) { check(t, f, key, rest) })
	}
}

// sample returns a field's value in YAML, with word for its text.
func sample(f reflect.StructField, word string) string {
	return map[reflect.Type]string{
		reflect.TypeFor[text](): word, reflect.TypeFor[setup](): word, reflect.TypeFor[reference](): word,
		reflect.TypeFor[words](): word, reflect.TypeFor[list[text]](): "[" + word + "]",
		reflect.TypeFor[dict[text]](): "{shell: " + word + "}", reflect.TypeFor[env](): "{A: " + word + "}",
		reflect.TypeFor[boolean](): "true", reflect.TypeFor[integer](): "1", reflect.TypeFor[duration](): "1m",
		reflect.TypeFor[schemas](): "{a: {type: string}}", reflect.TypeFor[delegate](): "{max: 1}",
		reflect.TypeFor[pullRequest]():   "{title: " + word + "}",
		reflect.TypeFor[list[service]](): "[{name: s, run: " + word + "}]",
		reflect.TypeFor[budget]():        "{steps: 1}", reflect.TypeFor[resources](): "{limits: {cpu: 1}}",
	}[f.Type]
}

func TestEachFieldAndItsDefaultReachThePlan(t *testing.T) {
	eachField(t, func(t *testing.T, f reflect.StructField, key, rest string) {
		word := map[string]string{"shell": "sh", "sandbox": "none", "permissions": "ask"}[key]
		if word == "" {
			word = "x"
		}
		field := key + ": " + sample(f, word)
		specs := []string{fmt.Sprintf(" tasks: [{%s, %s}]", rest, field)}
		if _, hasDefault := reflect.TypeFor[settings]().FieldByName(f.Name); hasDefault {
			specs = append(specs, fmt.Sprintf(" defaults: {%s}\n tasks: [{%s}]", field, rest))
		}
		for _, spec := range specs {
			plan, _, err := Plan("w.yaml", []byte(header+spec+workspaceW), Arguments{})
			if err != nil {
				t.Fatal(err)
			}
			if got := reflect.ValueOf(plan.Tasks[0]).FieldByName(f.Name); !got.IsValid() || got.IsZero() {
				t.Errorf("%s\nleaves proto.TaskSpec.%s empty", spec, f.Name)
			}
		}
	})
}

func TestAnExpressionIsFilledInOrRefused(t *testing.T) {
	eachField(t, func(t *testing.T, f reflect.StructField, key, rest string) {
		value := sample(f, `"${{ params.p }}"`)
		spec := fmt.Sprintf(" params: {p: filled}\n tasks: [{%s, %s: %s}]", rest, key, value)
		plan, _, err := Plan("w.yaml", []byte(header+spec+workspaceW), Arguments{})
		if err != nil {
			if !strings.Contains(err.Error(), key) && !strings.Contains(err.Error(), "${{") {
				t.Errorf("it is refused for another reason: %v", err)
			}
			return
		}
		run, _ := dag.Start("run", events.RunPlanned{Plan: plan}, time.Unix(1, 0))
		if filled, _ := json.Marshal(run.Standing("a").Spec); !strings.Contains(string(filled), `"name":"a"`) || strings.Contains(string(filled), "${{") {
			t.Errorf("it passes the check, but is not filled in. dag must be able to fill in its type: %s", filled)
		}
	})
}

func TestSettingsOfOneTaskReachNoOther(t *testing.T) {
	plan := mustPlan(t, header+` defaults: {check: 'true', timeout: 1m}
 tasks: [{name: agent, prompt: go}, {name: own, run: a, retries: 2}, {name: plain, run: a}, {name: join}]`, nil)
	var got []string
	for _, spec := range plan.Tasks {
		got = append(got, fmt.Sprint(spec.Check != "", spec.Timeout != 0, spec.Retries))
	}
	if want := []string{"true true 0", "false true 2", "false true 0", "false false 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !reflect.ValueOf(*noSettings).IsZero() {
		t.Errorf("the shared settings were written to: %+v", *noSettings)
	}
}
