package expr_test

import (
	"testing"

	"github.com/axcrew/axcrew/dag/expr"
)

func TestJSON(t *testing.T) {
	s := expr.Scope{RunID: "run_1", RunURL: "https://example.com", Matrix: map[string]string{"part": `{"path": "a", "n": [1, {"b": null}]}`, "text": `a "<b>"`}}
	for source, want := range map[string]string{
		"run.id + ' ' + run.url":            "run_1 https://example.com",
		"matrix.part.path":                  "a",
		"matrix.part.n":                     `[1,{"b":null}]`,
		"matrix.part.n[0] + 1":              "2",
		"len(fromJSON(matrix.part).n)":      "2",
		"fromJSON(matrix.part).n[1].b ?? 0": "0",
		"matrix.text.b ?? 'none'":           "none",
		"toJSON(matrix.text)":               `"a \"<b>\""`,
		"toJSON(fromJSON('[ 1 ]'))":         "[1]",
		"fromJSON('[ ]') == '[]'":           "true",
		"fromJSON('true') && true":          "true",
		"fromJSON('')":                      "",
		"matrix.part.other":                 "",
		"run.other":                         "",
	} {
		if got, err := expr.Render("${{ "+source+" }}", s); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q, %v", source, got, err)
		}
	}
}
