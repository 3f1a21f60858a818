package outputs

import (
	"fmt"
	"strings"
	"testing"
)

func TestOutputsAsScriptsWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"a=1\nb= two = 2 \na=3":                 "map[a:3 b: two = 2 ]",
		"\ufeffa=1\r\n\r\n名前=値\r\n":             "map[a:1 名前:値]",
		"notes<<END\nx=1\n\ny\nEND\nurl=a<<b\n": "map[notes:x=1\n\ny url:a<<b]",
		"a=1\njust words":                       "line 2 is not key=value",
		"a<<END\nx":                             `no closing line "END"`,
		"a=\xff":                                "UTF-8",
	} {
		outputs := map[string]string{}
		err := Parse(text, outputs)
		if got := fmt.Sprint(outputs); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q and %v, want %q", text, got, err, want)
		}
	}
}
