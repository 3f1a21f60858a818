package expr_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/dag/expr"
)

func outputs(values map[string]string) func(string) (string, bool) {
	return func(key string) (string, bool) { v, ok := values[key]; return v, ok }
}

func scope() expr.Scope {
	tasks := map[string]expr.Task{
		"test-linux": {Status: "completed", Output: outputs(map[string]string{"x": "1", "my-key": "v", "status": "green"})},
		"go-1.26":    {Status: "failed", Output: outputs(map[string]string{"a.b": "dotted"})},
		"परीक्षण":    {Status: "skipped", Output: outputs(nil)},
	}
	return expr.Scope{
		Params: map[string]string{
			"my-param": "p", "n": "10", "yes": "true", "no": "false", "in": "keyword", "名前": "値",
			"nested": "${{ params.n }}", "shell": `$(touch x); "`, "big": strings.Repeat("x", 600_000),
		},
		Matrix:  map[string]string{"os": "linux", "go": "3.10"},
		Task:    func(name string) (expr.Task, bool) { t, ok := tasks[name]; return t, ok },
		Success: true,
	}
}

func TestRender(t *testing.T) {
	for text, want := range map[string]string{
		"plain }} $ {{ text":                                    "plain }} $ {{ text",
		"a${{params.my-param}}b${{ matrix.go }}":                "apb3.10",
		"${{ tasks.test-linux.outputs.my-key }}":                "v",
		"${{ tasks.test-linux.outputs.status }}":                "green",
		"${{ tasks.go-1.26.outputs.a.b }}":                      "dotted",
		"${{ tasks['test-' + matrix.os].outputs.x }}":           "1",
		"${{ params.名前 }} ${{ tasks.परीक्षण.status }}":          "値 skipped",
		"${{ params.in }}":                                      "keyword",
		"${{ params.nested }} ${{ params.shell }}":              `${{ params.n }} $(touch x); "`,
		"${{ '${{' }} a.b ${{ '}} .c' }}":                       "${{ a.b }} .c",
		"${{ tasks.test-linux.outputs.absent ?? 'none' }}":      "none",
		"${{ params.n - 1 }} ${{ params.n + 1.5 }} ${{ 1/4 }}":  "9 11.5 0.25",
		"${{ params.n + params.n }} ${{ number(params.n)*1e6}}": "1010 10000000",
		"${{ params.yes ? upper(matrix.os) : params.absent }}":  "LINUX",
	} {
		if got, err := expr.Render(text, scope()); got != want || err != nil {
			t.Errorf("Render(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestRenderExplainsFailures(t *testing.T) {
	for text, want := range map[string]string{
		"${{ params.absent }}":                       `no parameter "absent"`,
		"${{ matrix.arch }}":                         `matrix has no "arch"`,
		"${{ tasks.other.status }}":                  `no task "other"`,
		"${{ tasks.test-linux.outputs.y }}":          `has no output "y". To give a default, add ??`,
		"${{ params.n":                               "no }} to close",
		"${{ }}":                                     "empty",
		"${{ params.n + }}":                          "unexpected end",
		"${{ linux }}":                               "Text needs quotes",
		"${{ tasks.test-linux }}":                    "tasks.NAME.status",
		"${{ now() }}":                               "there is no now",
		"${{ 1 .. 1000000000 }}":                     "there is no ..",
		"${{ map([1], #) }}":                         "there is no map",
		"${{ let a = 1; a }}":                        "not something",
		"${{ matrix.os > 1 }}":                       `"linux" is not a number`,
		"${{ matrix.os == true }}":                   `"linux" is neither true nor false`,
		"${{ params.no || 'fallback' }}":             "neither true nor false",
		"${{ (matrix.os > 1) ?? true }}":             "not a number",
		"${{ 1 / 0 }}":                               "divides by zero",
		"${{ params[tasks.a.status] }}":              "only from params and matrix",
		"${{ len(params.big + params.big) }}":        "more than 1048576 bytes",
		"${{ params.big }}${{ params.big }}":         "more than 1048576 bytes",
		"${{ " + strings.Repeat("1+", 3000) + "1 }}": "at most 4096 bytes",
		"${{ " + strings.Repeat("(", 60) + "1" + strings.Repeat("?:1)", 60) + "}}": "at most 256 parts",
	} {
		if _, err := expr.Render(text, scope()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Render(%.60q) = %v; want an error with %q", text, err, want)
		}
	}
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		condition                       string
		onSuccess, onFailure, afterSkip bool
	}{
		{"success()", true, false, false},
		{"failure()", false, true, false},
		{"always()", true, true, true},
		{"!failure()", true, false, true},
		{"params.yes", true, false, false},
		{"params.no", false, false, false},
		{"params.no == false && params.n > 9 && params.n >= '9' && params.n == 10.0", true, false, false},
		{"matrix.go != '3.1' and matrix.os not in ['darwin', 'windows']", true, false, false},
		{"params.yes || params.absent", true, false, false},
		{"tasks.go-1.26.status == 'failed'", true, true, true},
		{"failure() && matrix.os startsWith 'lin'", false, true, false},
	} {
		for i, want := range []bool{c.onSuccess, c.onFailure, c.afterSkip} {
			s := scope()
			s.Success, s.Failure = i == 0, i == 1
			if got, err := expr.Test(c.condition, s); got != want || err != nil {
				t.Errorf("Test(%q) with success %t, failure %t = %t, %v", c.condition, s.Success, s.Failure, got, err)
			}
		}
	}
}

func TestReferences(t *testing.T) {
	e, err := expr.Parse(expr.Unwrap(" ${{ (tasks['test-' + matrix.os].outputs.x ?? params.n) == tasks.b.status }} "))
	if err != nil {
		t.Fatal(err)
	}
	want := []expr.Reference{
		{Source: expr.Matrix, Name: "os", Defaulted: true},
		{Source: expr.Output, Name: "test-linux", Defaulted: true},
		{Source: expr.Param, Name: "n"},
		{Source: expr.Status, Name: "b"},
	}
	if got, err := e.References(scope()); !slices.Equal(got, want) || err != nil {
		t.Errorf("References = %v, %v; want %v", got, err, want)
	}
}

func BenchmarkRender(b *testing.B) {
	s := scope()
	for name, text := range map[string]string{"plain": "go test ./...", "output": "Fix ${{ tasks.test-linux.outputs.x }}"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := expr.Render(text, s); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
