//go:build linux || darwin

package harness

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/session"
	"github.com/axcrew/axcrew/agentd/modeltest"
)

// working answers requests for a summary, and otherwise plays rounds in turn.
func working(rounds int, round func(n int) modeltest.Reply) modeltest.Responder {
	n := 0
	return func(req modeltest.Request) modeltest.Reply {
		if !req.Offers("shell") {
			return say(strings.Repeat("A wordy summary. ", 1000))
		}
		if n++; n > rounds {
			return say("done")
		}
		return round(n)
	}
}

func TestFiveHundredRoundsFitASmallWindow(t *testing.T) {
	r := newRig(t, working(500, func(n int) modeltest.Reply {
		switch n % 50 {
		case 10:
			return shellCall("seq 100000")
		case 20:
			return together(read("big"), read("wide"), read("big"), read("wide"))
		case 30:
			return write("out", strings.Repeat("generated\n", 5000))
		}
		return read(strings.Repeat("./", n%2) + "small")
	}))
	r.model.Window, r.Budget.Steps = 8000, 501
	r.put("small", strings.Repeat("a line\n", 20))
	r.put("big", strings.Repeat("\"quoted\"\t<tag>\n", 5000))
	r.put("wide", strings.Repeat("日本語", 20000))
	r.finish()

	var previous modeltest.Request
	summaries := 0
	for _, req := range r.model.Requests() {
		switch {
		case req.Tokens() > 8000:
			t.Fatalf("request %d has %d tokens", req.Index, req.Tokens())
		case !req.Offers("shell"):
			summaries++
		case !bytes.Contains(req.Body, []byte(task.Text)):
			t.Fatalf("request %d has lost the goal", req.Index)
		case previous.Offers("shell") && !reflect.DeepEqual(req.Messages[:len(previous.Messages)], previous.Messages):
			t.Fatalf("request %d changes the prefix", req.Index)
		}
		previous = req
	}
	log, err := os.ReadFile(r.logPath())
	r.must(err)
	if n := bytes.Count(log, []byte(`"reply":`)); n != 501 || summaries == 0 || summaries > 100 {
		t.Errorf("the log has %d replies, after %d summaries", n, summaries)
	}
}

func TestAWindowSmallerThanConfiguredIsSurvived(t *testing.T) {
	r := newRig(t, working(40, func(n int) modeltest.Reply { return read(strings.Repeat("./", n%2) + "a") }))
	r.put("a", strings.Repeat("some text\n", 200))
	h, err := r.open()
	r.must(err)
	defer h.Close()
	r.model.Window = 8000
	_, err = h.Run(t.Context(), task)
	r.must(err)
}

func TestAPromptThatCannotFitIsRefusedUnsent(t *testing.T) {
	r := newRig(t, working(0, nil))
	r.model.Window = 8000
	_, err := r.run(t.Context(), session.Prompt{Text: strings.Repeat("word ", 8000)})
	if err == nil || !strings.Contains(err.Error(), "too small") || len(r.model.Requests()) > 0 {
		t.Errorf("got %v after %d requests", err, len(r.model.Requests()))
	}
	r.finish()
}

func TestClippedOutputCanBeReadOn(t *testing.T) {
	r := newRig(t, script(shellCall("seq 30000"), call("tool_output", `{"id":"3.0","offset":60000}`), say("done")))
	results := r.finish()
	r.want(results, `tool_output {"id":"3.0"`, "\n15000\n")
	if !strings.HasPrefix(results[0], "1\n2\n") || !strings.HasSuffix(results[0], "\n30000\n") || strings.Contains(results[0], "\n15000\n") {
		t.Errorf("the result is not the output's two ends")
	}
}

func TestReasoningGoesBackOnlyToItsAuthor(t *testing.T) {
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		reply := read("a")
		reply.Reasoning = fmt.Sprintf(" thought %d\n", req.Turn())
		return reply
	})
	thoughts := func(model string) (all string) {
		r.Model.Model = model
		r.Budget.Steps++
		_, _ = r.run(t.Context(), task)
		for _, m := range r.lastRequest().Messages {
			all += m.Reasoning
		}
		return all
	}
	got := []string{thoughts("one"), thoughts("one"), thoughts("two"), thoughts("one")}
	if want := []string{"", " thought 0\n", "", " thought 0\n thought 1\n"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAReplyCutShortContinuesAndRunsNothing(t *testing.T) {
	cut := shellCall("touch ran")
	cut.Finish = "length"
	r := newRig(t, modeltest.Sequence(cut, modeltest.Reply{Text: "first ha", Finish: "length"}, say("lf")))
	answer, err := r.run(t.Context(), task)
	if _, statErr := r.Sandbox.Files().Stat("ran"); err != nil || answer != "first half" || statErr == nil {
		t.Errorf("got %q, %v; the file: %v", answer, err, statErr)
	}
}

func TestMalformedCallsAreExplainedAndNotRun(t *testing.T) {
	r := newRig(t, script(together(
		call("shell", `{"command":"touch ran"`), call("shell", ""), call("shell", `{"command":"true","cwd":"x"}`),
		call("teleport", "{}"), call("glob", `{"pattern":"*","path":null}`), write("keep", ""), call("filesystem", `{"operation":"write","path":"a"}`),
	), say("done")))
	r.want(r.finish(), "not a whole JSON object", "command", "cwd", "no tool", "No matches", "Created keep", "needs content")
}

func TestAModelWithoutVisionCarriesOn(t *testing.T) {
	steps := script(call("view_image", `{"path":"p.png"}`), read("a"), say("done"))
	r := newRig(t, func(req modeltest.Request) modeltest.Reply {
		if bytes.Contains(req.Body, []byte("data:image/png")) {
			return modeltest.Reply{Status: 400, Text: "unknown variant image_url"}
		}
		return steps(req)
	})
	r.put("p.png", "\x89PNG\r\n\x1a\n")
	r.want(r.finish(), "image is left out", "does not exist")
	if n := len(r.model.Requests()); n != 4 {
		t.Errorf("the model was asked %d times", n)
	}
}

func TestABrokenStreamIsRetriedAndItsCallsNeverRun(t *testing.T) {
	broken := modeltest.Reply{Events: []string{`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"shell","arguments":"{\"command\":\"echo x > ran\"}"}}]}}]}`}}
	r := newRig(t, modeltest.Sequence(broken, say("done")))
	r.want(r.finish())
	r.wantFile("ran", "")
}

func TestInstructionsDoNotFollowALinkOutside(t *testing.T) {
	r := newRig(t, script(say("done")))
	r.must(os.Symlink(r.Config.Path(), r.dir+"/AGENTS.md"))
	r.finish()
	if r.want([]string{r.updates[0].Text}, "left out"); bytes.Contains(r.lastRequest().Body, []byte("baseURL")) {
		t.Error("the model was shown the user's settings")
	}
}
