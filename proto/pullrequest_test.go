package proto

import (
	"strings"
	"testing"
)

func TestLongHeadlineEndsWithASentenceOrAWord(t *testing.T) {
	words := strings.Repeat("seven é ", 20)
	for title, want := range map[string]string{
		"Fix it. Test it.":               "Fix it. Test it.",
		"Fix it. Test it! Then " + words: "Fix it. Test it!",
		"Fix, e.g. " + words:             "Fix, e.g. " + strings.Repeat("seven é ", 10) + "seven é…",
		strings.Repeat("é", 100):         strings.Repeat("é", 100),
		strings.Repeat("é", 101):         strings.Repeat("é", 99) + "…",
	} {
		if got := (Account{Title: title}).Headline(); got != want {
			t.Errorf("%q became %q, want %q", title, got, want)
		}
	}
}
