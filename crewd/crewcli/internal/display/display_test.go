package display

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto/acp"
)

func TestLineMakesHiddenCharactersVisible(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 修正 می\u200cخواهم":     "naïve 修正 می\u200cخواهم",
		"rm -rf /\r\x1b[2Kls\n":      `rm -rf /\r\x1b[2Kls\n`,
		"a\u202egpj.exe\u200b\u009b": `a\u202egpj.exe\u200b\u009b`,
		"\xff\U000e0041":             `\xff\U000e0041`,
		"x ##[error] ##vso[task]":    `x #\x23[error] #\x23vso[task]`,
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %s, want %s", text, got, want)
		}
	}
}

func printed(chunks ...string) string {
	var b strings.Builder
	o := NewOutput(&b, true)
	for _, chunk := range chunks {
		o.Event(events.Event{Task: "t", Payload: events.Output([]byte(chunk))})
	}
	o.Close()
	return b.String()
}

func TestOutputIsWholePrefixedLines(t *testing.T) {
	got := printed("one\r", "\ntw", "o\n\n50%\r\x1b[32mok\x1b[2J\n\xe4\xbf", "\xae")
	if want := "t | one\nt | two\nt | \nt | 50%\nt | \x1b[32mok\\x1b[2J\x1b[0m\nt | 修\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	long := strings.Repeat("修", longestLine)
	if got := printed(long[:100_000], long[100_000:]); strings.Count(got, "修") != longestLine || strings.Count(got, "\n") < 2 {
		t.Errorf("a long line came out as %d characters in %d lines", strings.Count(got, "修"), strings.Count(got, "\n"))
	}
}

func TestOutputCannotForgeACICommand(t *testing.T) {
	piece := rapid.SampledFrom([]string{"::error::x", "#", "##", "[", "vso[", "\n", "\r", " ", "\u2028", "\u0085", "\x1b[0K", "\x1b[1m"})
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOf(piece).Draw(t, "chunks")
		got := printed(chunks...)
		if whole := printed(strings.Join(chunks, "")); got != whole {
			t.Fatalf("in pieces it is %q, and whole %q", got, whole)
		}
		for line := range strings.Lines(got + Text("error: "+strings.Join(chunks, ""))) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.ContainsAny(line, "\r\u2028\u0085") ||
				strings.Contains(line, "##[") || strings.Contains(line, "##vso[") || strings.Contains(line, "\x1b[0K") {
				t.Fatalf("printed %q", line)
			}
		}
	})
}

func TestConversation(t *testing.T) {
	updates := []acp.Update{
		{Kind: acp.UserMessageChunk, Text: "Fix it"},
		{Kind: acp.UserMessageChunk, Text: "Soon"},
		{Kind: acp.AgentThoughtChunk, Text: "Hm"},
		{Kind: acp.AgentMessageChunk, Text: "Look"},
		{Kind: acp.AgentMessageChunk, Text: "ing."},
		{Kind: acp.ToolCallBegun, Call: acp.ToolCall{ID: "1", Title: "ls", Status: acp.Pending}},
		{Kind: acp.ToolCallBegun, Call: acp.ToolCall{ID: "2", Title: "make", Status: acp.Pending}},
		{Kind: acp.ToolCallUpdated, Call: acp.ToolCall{ID: "1", Status: acp.Completed, Output: "a\nb\n"}},
		{Kind: acp.ToolCallUpdated, Call: acp.ToolCall{ID: "2", Status: acp.Failed, Output: "denied"}},
		{Kind: acp.ToolCallUpdated, Call: acp.ToolCall{ID: "0", Status: acp.Failed}},
		{Kind: acp.AgentMessageChunk, Text: "Done."},
	}
	for brief, want := range map[bool]string{
		false: "> Fix it\n> Soon\n(thinking) Hm\nLooking.\n→ ls\n→ make\n  │ a\n  │ b\n✗ make\n  │ denied\n✗ an earlier call\nDone.\n",
		true:  "Looking.\n→ ls\n→ make\n✗ make\n  │ denied\n✗ an earlier call\nDone.\n",
	} {
		c, got := Conversation{Brief: brief}, ""
		for _, u := range updates {
			data, _ := json.Marshal(u)
			got += c.Next(events.AgentUpdate{RawMessage: data})
		}
		if got += c.End(); got != want {
			t.Errorf("got:\n%swant:\n%s", got, want)
		}
	}
}

func TestTableAlignsWideCharacters(t *testing.T) {
	if got, want := Table([][]string{{"修正", "a"}, {"x\n", "b"}}), "修正  a\nx\\n   b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can give another
