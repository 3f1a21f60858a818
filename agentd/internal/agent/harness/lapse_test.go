//go:build linux || darwin

package harness

import (
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/modeltest"
)

func TestReplyThatIsNoAnswerIsAskedAgainTwiceAndThenFails(t *testing.T) {
	const written = `{"name": "shell", "arguments": {"command": "ls"}}`
	for text, isAnswer := range map[string]bool{
		"": false, " \n": false, written: false, "```json\n" + written + "\n```": false, "I will look.\n" + written: false,
		"Let me see.\n<tool_call>\n" + written + "\n</tool_call>": false, "[TOOL_CALLS][" + written + "]": false,
		"<function=shell>\n<parameter=command>ls</parameter>\n</function>": false,

		"The log has:\n```json\n" + written + "\n```": true, "It parses `<function=shell>` now.": true, "The <tool_call> tag is handled.": true,
		`{"name": "shell", "version": "1.0"}`: true, `{"name": "deploy", "arguments": {}}`: true,
	} {
		r := newRig(t, func(modeltest.Request) modeltest.Reply { return say(text) })
		answer, err := r.run(t.Context(), task)
		if asked := len(r.model.Requests()); isAnswer && (answer != text || asked != 1) || !isAnswer && (err == nil || asked != 3) {
			t.Errorf("%q: got %q, %v after %d requests", text, answer, err, asked)
		}
	}
}

func TestModelThatIsAskedAgainCanStillAnswer(t *testing.T) {
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		if strings.Contains(req.Last(), "was empty") {
			return say("Done.")
		}
		return say("")
	})
	if answer, err := r.run(t.Context(), task); answer != "Done." {
		t.Errorf("got %q, %v", answer, err)
	}
}
