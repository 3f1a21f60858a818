package expr_test

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/dag/expr"
)

func FuzzExpressions(f *testing.F) {
	f.Add("${{ params.a + '-' + (tasks.my-task.outputs.x ?? 'none') }}", "${{ 1 / 0 }}")
	f.Add("failure() || number(params.a) % 2 in [0, 1] ? true : !always()", "3")
	f.Fuzz(func(t *testing.T, text, value string) {
		scope := expr.Scope{Params: map[string]string{"a": value}, Task: func(string) (expr.Task, bool) { return expr.Task{Output: outputs(nil)}, true }}
		_, _ = expr.Test(text, scope)
		if got, err := expr.Render(text, scope); !strings.Contains(text, expr.Open) && (got != text || err != nil) {
			t.Errorf("plain text became %q, %v", got, err)
		}
		if got, err := expr.Render("<${{ params.a }}>", scope); err == nil && got != "<"+value+">" {
			t.Errorf("the value %q became %q", value, got)
		}
	})
}
