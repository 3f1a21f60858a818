package chat

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
	"github.com/axcrew/axcrew/agentd/modeltest"
)

const finished = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

var hello = model.Request{System: "be brief", Messages: []model.Message{{Role: model.User, Text: "hi"}}}

func ask(t *testing.T, reply modeltest.Reply) (model.Reply, error) {
	p := Provider{Service: wire.Service{BaseURL: modeltest.Start(t, modeltest.Script(reply)).URL, Model: "m", Authorize: wire.Key("Authorization", "sk-secret")}}
	return p.Complete(t.Context(), hello, func(model.Delta) {})
}

func TestTwoCallsArriveIntact(t *testing.T) {
	f := func(head, name, arguments string) string {
		return fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}}]}`, head, name, arguments)
	}
	const a, b = `{"a":1}`, `{"b":2}`
	for name, events := range map[string][]string{
		"no index":          {f(`"id":"x",`, "t", a), f(`"id":"y",`, "t", b[:3]), f("", "", b[3:])},
		"one index":         {f(`"index":0,"id":"x",`, "t", a), f(`"index":0,"id":"y",`, "t", b)},
		"no index and ID":   {f("", "t", a), f("", "t", b)},
		"one ID":            {f(`"index":0,"id":"x",`, "t", a), f(`"index":1,"id":"x",`, "t", b)},
		"interleaved":       {f(`"index":0,"id":"x",`, "t", a[:3]), f(`"index":1,"id":"y",`, "t", b[:3]), f(`"index":0,`, "", a[3:]), f(`"index":1,`, "", b[3:])},
		"interleaved by ID": {f(`"id":"x",`, "t", a[:3]), f(`"id":"y",`, "t", b[:3]), f(`"id":"x",`, "", a[3:]), f(`"id":"y",`, "t", b[3:])},
	} {
		reply, err := ask(t, modeltest.Reply{Events: append(events, finished)})
		if c := reply.Message.Calls; err != nil || len(c) != 2 || c[0].Arguments != a || c[1].Arguments != b || c[0].Name+c[1].Name != "tt" {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}

func TestUsageIsCountedWhereverItComes(t *testing.T) {
	const text = `{"choices":[{"delta":{"content":"hi"}}],"usage":null,"error":null}`
	const usage = `{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}`
	for _, events := range [][]string{{usage, text, finished}, {text, finished, usage}, {text, finished}} {
		var want *model.Usage
		if len(events) == 3 {
			want = &model.Usage{Input: 9, Cached: 4, Output: 2}
		}
		if reply, err := ask(t, modeltest.Reply{Events: events}); err != nil || reply.Message.Text != "hi" || !reflect.DeepEqual(reply.Usage, want) {
			t.Errorf("%s: %+v, %v", events, reply, err)
		}
	}
}

func TestUsageIsCountedInEachServicesWay(t *testing.T) {
	for service, event := range map[string]string{
		"OpenAI": `{"usage":{"prompt_tokens":9,"completion_tokens":102,"total_tokens":111,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":100}}}`,
		"xAI":    `{"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":111,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":100}}}`,
		"Kimi":   `{"choices":[{"delta":{},"usage":{"prompt_tokens":9,"completion_tokens":102,"total_tokens":111,"cached_tokens":4}}]}`,
	} {
		if reply, err := ask(t, modeltest.Reply{Events: []string{event, finished}}); err != nil || !reflect.DeepEqual(reply.Usage, &model.Usage{Input: 9, Cached: 4, Output: 102}) {
			t.Errorf("%s: %+v, %v", service, reply.Usage, err)
		}
	}
}

func TestFailuresSayWhatTheyAre(t *testing.T) {
	const text = `{"choices":[{"delta":{"content":"hi"}}]}`
	for _, c := range []struct {
		reply   modeltest.Reply
		failure model.Failure
		says    string
		after   time.Duration
	}{
		{modeltest.Reply{Status: 401, Text: "bad key sk-secret"}, model.Refused, "401 Unauthorized: bad key ***", 0},
		{modeltest.Reply{Status: 403, Text: "region"}, model.Refused, "403 Forbidden: region", 0},
		{modeltest.Reply{Status: 429, RetryAfter: "7"}, model.Busy, "429 Too Many Requests", 7 * time.Second},
		{modeltest.Reply{Status: 503}, model.Busy, "503 Service Unavailable", 0},
		{modeltest.Reply{Status: 400, Text: "maximum context length is 8"}, model.Overflow, "400", 0},
		{modeltest.Reply{Events: []string{text}}, model.Transient, "before the reply was finished", 0},
		{modeltest.Reply{Events: []string{text, "[DONE]"}}, model.Transient, "before the reply was finished", 0},
		{modeltest.Reply{Events: []string{text, `{"error":{"message":"melted"}}`, finished}}, model.Transient, "mid-reply: melted", 0},
		{modeltest.Reply{Events: []string{`{"choi`, finished}}, model.Transient, "malformed", 0},
		{modeltest.Reply{Text: "hi", Finish: "error"}, model.Transient, `"error"`, 0},
		{modeltest.Reply{Text: "hi", Finish: "content_filter"}, model.Refused, "filter", 0},
	} {
		_, err := ask(t, c.reply)
		if e := asError(t, err); e.Failure != c.failure || e.RetryAfter != c.after || !strings.Contains(e.Error(), c.says) {
			t.Errorf("%+v: got %#v", c.reply, e)
		}
	}
}

func asError(t *testing.T, err error) *model.Error {
	t.Helper()
	e, ok := errors.AsType[*model.Error](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	return e
}

func TestOnlySilenceCutsAStream(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for range 30 {
			_, _ = fmt.Fprint(w, ": alive\n\n")
			w.(http.Flusher).Flush()
			if strings.HasPrefix(r.URL.Path, "/silent") {
				<-r.Context().Done()
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", finished)
	}))
	complete := func(path string, idle time.Duration) error {
		_, err := Provider{Service: wire.Service{BaseURL: server.URL + path, Model: "m", Idle: idle}}.Complete(t.Context(), hello, nil)
		return err
	}
	if err := complete("/slow", time.Second); err != nil {
		t.Error(err)
	}
	if e := asError(t, complete("/silent", 50*time.Millisecond)); e.Failure != model.Transient || !strings.Contains(e.Message, "silent for") {
		t.Errorf("got %#v", e)
	}
	server.Close()
	if e := asError(t, complete("/gone", time.Minute)); e.Failure != model.Unreachable {
		t.Errorf("got %#v", e)
	}
}

func TestImagesFollowTheRoundAndSignaturesReturn(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"abc"}}`
	server := modeltest.Start(t, modeltest.Script(modeltest.Reply{Events: []string{
		`{"choices":[{"delta":{"tool_calls":[{"id":"a","function":{"name":"t"},` + signature + `},{"id":"b","function":{"name":"t"}}]}}]}`, finished,
	}}, modeltest.Say("a cat")))
	p, req := Provider{Service: wire.Service{BaseURL: server.URL, Model: "m"}}, hello
	reply, err := p.Complete(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Messages = append(req.Messages, reply.Message,
		model.Message{Role: model.ToolResult, CallID: "a", Text: "1", Images: []model.Image{{MediaType: "image/png", Data: []byte("x")}}},
		model.Message{Role: model.ToolResult, CallID: "b", Text: "2"})
	if _, err := p.Complete(t.Context(), req, func(model.Delta) {}); err != nil {
		t.Fatal(err)
	}
	sent := server.Requests()[1]
	if sent.Messages[5].Content.Images[0] != "data:image/png;base64,eA==" || strings.Count(string(sent.Body), signature) != 1 {
		t.Errorf("sent %s", sent.Body)
	}
}
