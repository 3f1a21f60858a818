package harness

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/modeltest"
	"github.com/axcrew/axcrew/proto/acp"
)

func TestReasoningThatIsNoLongerTakenIsDroppedForGood(t *testing.T) {
	t.Parallel()
	thinking := func(thought string) modeltest.Reply {
		return modeltest.Reply{Reasoning: thought, Calls: shellCall("true").Calls}
	}
	replies := script(thinking("stale"), thinking("fresh"), say("done"))
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		if strings.Contains(string(req.Body), `"stale"`) {
			return modeltest.Reply{Status: 400, Text: "Invalid `signature` in `thinking` block. The block is bound to a different conversation."}
		}
		return replies(req)
	})
	r.finish()
	if n := len(r.model.Requests()); n != 4 || !strings.Contains(string(r.lastRequest().Body), `"fresh"`) {
		t.Errorf("%d requests, and the last is %s", n, r.lastRequest().Body)
	}
}

func TestModelThatRepeatsACallIsWarnedAndThenStopped(t *testing.T) {
	t.Parallel()
	for _, again := range []modeltest.Reply{read("missing"), call("nope", "{}"), together(call("find_files", `{"pattern":"x"}`), call("filesystem", `{"operation":"list"}`))} {
		r := newRig(t, func(modeltest.Request) modeltest.Reply { return again })
		for _, want := range []int{8, 16} {
			if _, err := r.run(t.Context(), task); err == nil || !strings.Contains(err.Error(), "same call") || len(r.model.Requests()) != want {
				t.Fatalf("%v after %d requests", err, len(r.model.Requests()))
			}
		}
		results, n := r.lastRequest().Results(), len(again.Calls)
		if strings.Contains(results[n], "same call") || !strings.Contains(results[2*n], "same call 3 times") {
			t.Errorf("got %q", results)
		}
	}
}

func TestCommandThatSucceedsIsNoRepeat(t *testing.T) {
	t.Parallel()
	r := newRig(t, script(append(slices.Repeat([]modeltest.Reply{shellCall("echo x >>f")}, 9), say("done"))...))
	if results := strings.Join(r.finish(), ""); strings.Contains(results, "same call") {
		t.Error(results)
	}
}

func TestFailingTestBetweenEditsIsNoRepeat(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		if req.Turn() == 20 {
			return say("done")
		}
		return []modeltest.Reply{read("missing"), write("file", "x")}[req.Turn()%2]
	})
	if results := strings.Join(r.finish(), ""); strings.Contains(results, "same call") {
		t.Error(results)
	}
}

func TestArgumentsThatCanMeanOnlyOneThing(t *testing.T) {
	t.Parallel()
	const edit = `{"path":"f","old":"two","new":"2"}`
	for arguments, want := range map[[2]string]string{
		{"patch", `{"edits":"[{\"path\":\"f\",\"old\":\"two\",\"new\":\"2\"}]"}`}: "Changed f",
		{"patch", `{"edits":` + edit + `}`}:                                       "Changed f",
		{"patch", edit}:                                                           "Changed f",
		{"patch", `{"file_path":"f","old_string":"two","new_string":"2","replace_all":"true"}`}: "Changed f",
		{"filesystem", `{"operation":"Read","path":"f","start_line":"2","end_line":2.0}`}:       "2\ttwo\n",
		{"filesystem", `{"operation":"read","path":"f","start_line":2.5}`}:                      "not run",
		{"filesystem", `{"operation":"read","path":"f","file_path":"g"}`}:                       "not run",
		{"filesystem", `{"operation":"write","path":"${HOME}/x","content":""}`}:                 "outside the workspace",
		{"shell", `{"command":"true","cwd":"sub"}`}:                                             "not run",
		{"patch", `{"edits":"[{\"path\":\"f\",\"old\":\"two\",\"new\":\"2"}`}:                   "not run",
		{"filesystem", `{"operation":"write","path":"~/.config/x","content":""}`}:               "outside the workspace",
	} {
		r := newRig(t, script(call(arguments[0], arguments[1]), say("done")))
		r.put("f", "one\ntwo\nthree\n")
		if got := r.finish()[0]; !strings.Contains(got, want) {
			t.Errorf("%s gives %q", arguments, got)
		}
	}
}

func TestFilesKeepTheirEncodings(t *testing.T) {
	t.Parallel()
	r := newRig(t, script(together(
		read("wide"), call("search", `{"pattern":"é"}`), call("patch", `{"path":"wide","old":"é","new":"ü"}`), write("big", "é"),
		call("patch", `{"path":"latin","old":"tea","new":"thé"}`), call("patch", `{"path":"latin","old":"tea","new":"milk"}`),
	), say("done")))
	r.put("wide", "\xff\xfea\x00\xe9\x00\r\x00\n\x00")
	r.put("big", "\xfe\xff\x00a")
	r.put("latin", "caf\xe9 tea")
	got := r.finish()
	if got[0] != "1\taé\n" || !strings.Contains(got[1], "wide:1:aé") || !strings.Contains(got[4], "not UTF-8") {
		t.Errorf("got %q", got)
	}
	if all := r.file("wide") + r.file("big") + r.file("latin"); all != "\xff\xfea\x00\xfc\x00\r\x00\n\x00"+"\xfe\xff\x00\xe9"+"caf\xe9 milk" {
		t.Errorf("the files are %q", all)
	}
}

func TestModelSeesWhatATerminalLeavesAndPeopleSeeColours(t *testing.T) {
	t.Parallel()
	r := newRig(t, script(together(
		shellCall(`printf '10%%\r100%%\r\n\033[31mred\033[0m'`), shellCall(`printf 'hun\033[1mter2'`),
		shellCall(`printf '\033[1mtwo\r\nlines'`), shellCall(`printf 'cut \033]0;short\nrest'`),
	), say("done")))
	r.Mask = strings.NewReplacer("hunter2", "***", "two\nlines", "***").Replace
	got := r.finish()
	for _, u := range r.updates {
		if u.Call.Status == acp.Completed {
			got = append(got, u.Call.Output)
		}
	}
	if want := "100%\nred|***|***|cut \nrest|10%\r100%\r\n\x1b[31mred\x1b[0m|***|***|cut \x1b]0;short\nrest"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestInstructionsAndCommandsAsOtherAgentsLayThemOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, script(say("done")))
	r.Confinement = Confinement{Hosts: []string{"packages.example.com"}}
	r.put("CLAUDE.md", "Follow @docs/style.md, but not `@docs/quoted.md`, @.env or @../outside.md.")
	r.put("GEMINI.md", "SECOND CHOICE")
	r.put("docs/style.md", "USE TABS, and see @../CLAUDE.md")
	r.put("docs/quoted.md", "QUOTED")
	r.put(".env", "PRIVATE")
	r.put(".claude/commands/git/fix.md", "Fix issue $ARGUMENTS.")
	r.put(".codex/skills/by-subject/deep/SKILL.md", "---\ndescription: A nested one\n---\nbody")
	prompt := task
	prompt.Text = "/git:fix 12"
	_, err := r.run(t.Context(), prompt)
	r.must(err)
	body := string(r.lastRequest().Body)
	for text, want := range map[string]int{
		"Follow @docs": 1, "USE TABS": 1, "Fix issue 12.": 1, "deep: A nested one": 1, "packages.example.com": 1, "SECOND CHOICE": 0, "QUOTED": 0, "PRIVATE": 0,
	} {
		if n := strings.Count(body, text); n != want {
			t.Errorf("%q is sent %d times", text, n)
		}
	}
	_, date, _ := strings.Cut(body, `\nDate: `)
	date, _, _ = strings.Cut(date, `\n`)
	if day, err := time.ParseInLocation("Monday, 2 January 2006", date, time.Local); err != nil || time.Since(day) > 26*time.Hour {
		t.Errorf("the date is %q", date)
	}
}

func TestPlanningChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, script(together(write("a", "x"), shellCall("touch b"), read("c")), say("the plan")))
	r.Planning = true
	r.put("c", "readable")
	if got := r.finish(); !strings.HasPrefix(got[0], "Denied") || !strings.HasPrefix(got[1], "Denied") || !strings.Contains(got[2], "readable") {
		t.Errorf("got %q", got)
	}
}
