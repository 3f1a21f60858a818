package tui

import (
	"slices"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/proto/acp"
)

func TestChangedLinesThatLookLikeHeadersAreColoured(t *testing.T) {
	got := highlight([]string{"--- a/q.sql", "+++ b/q.sql", "@@ -1,2 +1,2 @@", "--- comment", " select", "+++ i"})
	want := []string{bold.Render("--- a/q.sql"), bold.Render("+++ b/q.sql"), accent.Render("@@ -1,2 +1,2 @@"), bad.Render("--- comment"), " select", good.Render("+++ i")}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryEditThatRanIsShown(t *testing.T) {
	for _, arguments := range []string{
		`{"edits":[{"path":"f","old":"a","new":"b"}]}`,
		`{"edits":"[{\"path\":\"f\",\"old\":\"a\",\"new\":\"b\"}]"}`,
		`{"file_path":"f","old_string":"a","new_string":"b"}`,
		`{"operation":"write","path":"f","content":"b"}`,
	} {
		var screen strings.Builder
		shown := transcript{print: func(line string) { screen.WriteString(line) }, width: func() int { return 80 }, calls: map[string]call{}}
		shown.update(acp.Update{Kind: acp.ToolCallBegun, Call: acp.ToolCall{ID: "1", Kind: acp.Edit, Input: []byte(arguments)}})
		shown.question("Allow shell?\n  make") // for another call of the round
		shown.update(acp.Update{Kind: acp.ToolCallUpdated, Call: acp.ToolCall{ID: "1", Status: acp.Completed}})
		if !strings.Contains(screen.String(), good.Render("+b")) {
			t.Errorf("%s shows %q", arguments, screen.String())
		}
	}
}
