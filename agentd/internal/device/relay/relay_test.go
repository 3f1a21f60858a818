package relay

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/acp"
)

const key, request = "the-real-key-of-the-owner", `{"model":"priced"}`

// A rig is a relay between a test and a provider.
type rig struct {
	*Relay
	t       *testing.T
	url     string
	totals  chan acp.Spend
	stopped chan error
}

func start(t *testing.T, api config.API, budget proto.Budget, provider http.HandlerFunc) *rig {
	far := httptest.NewServer(provider)
	t.Cleanup(far.Close)
	r := &rig{t: t, totals: make(chan acp.Spend, 10), stopped: make(chan error, 10)}
	var err error
	if r.Relay, err = New(Options{
		Endpoint: config.Endpoint{API: api, BaseURL: config.URL(far.URL + "/v1"), Key: key}, Budget: budget,
		Price: func(name string) model.Price {
			return map[string]model.Price{"priced": {Input: 1e6, CachedInput: 1e5, CacheWrite: 2e6, Output: 1e7}}[name]
		},
		Counted: func(total acp.Spend) { r.totals <- total }, Stop: func(err error) { r.stopped <- err }, Failed: func(error) {},
	}); err != nil {
		t.Fatal(err)
	}
	near := httptest.NewServer(r.Relay)
	t.Cleanup(near.Close)
	t.Cleanup(r.Close)
	r.url = near.URL + Path
	return r
}

func (r *rig) open(path, body, pass string) *http.Response {
	req, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.url+path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+cmp.Or(pass, r.Pass))
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = res.Body.Close() })
	return res
}

func (r *rig) post(path, body string) (int, string) {
	res := r.open(path, body, "")
	reply, _ := io.ReadAll(res.Body)
	return res.StatusCode, string(reply)
}

func replying(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(text, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		_, _ = io.WriteString(w, text)
	}
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func TestEachAPIGetsItsKeyAndIsCounted(t *testing.T) {
	counted := acp.Spend{Steps: 1, InputTokens: 30, CachedTokens: 10, OutputTokens: 5, USD: 71}
	for _, c := range []struct {
		api                  config.API
		path, arrives, reply string
		want                 acp.Spend
	}{
		{config.Anthropic, "/v1/messages?beta=true", "/v1/messages?beta=true [] [the-real-key-of-the-owner] []", events(
			`{"message":{"usage":{"input_tokens":16,"cache_read_input_tokens":10,"cache_creation_input_tokens":4,"output_tokens":1}}}`, `{"usage":{"output_tokens":5}}`,
		), acp.Spend{Steps: 1, InputTokens: 30, CachedTokens: 10, OutputTokens: 5, USD: 75}},
		{config.Responses, "/responses", "/v1/responses [Bearer the-real-key-of-the-owner] [] []", events(
			`{"response":{"usage":null}}`, `{"response":{"usage":{"input_tokens":30,"input_tokens_details":{"cached_tokens":10},"output_tokens":5}}}`,
		), counted},
		{config.Chat, "/chat/completions", "/v1/chat/completions [Bearer the-real-key-of-the-owner] [] []",
			"{\n\"usage\": {\"prompt_tokens\":30,\"prompt_tokens_details\":{\"cached_tokens\":10},\"completion_tokens\":5}}", counted},
		{config.Chat, "/chat/completions", "/v1/chat/completions [Bearer the-real-key-of-the-owner] [] []",
			events(`{"usage":{"prompt_tokens":30,"prompt_tokens_details":{"cached_tokens":10,"cache_write_tokens":4},"completion_tokens":1,"total_tokens":35}}`),
			acp.Spend{Steps: 1, InputTokens: 30, CachedTokens: 10, OutputTokens: 5, USD: 75}},
		{config.Gemini, "/v1beta/models/priced:streamGenerateContent?alt=sse&key=other", "/v1beta/models/priced:streamGenerateContent?alt=sse [] [] [the-real-key-of-the-owner]", events(
			`{"usageMetadata":{"promptTokenCount":30,"candidatesTokenCount":1}}`,
			`{"usageMetadata":{"promptTokenCount":30,"cachedContentTokenCount":10,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`,
		), counted},
		{config.Chat, "/chat/completions", "/v1/chat/completions [Bearer the-real-key-of-the-owner] [] []", events("{}", "{}", "[DONE]"),
			acp.Spend{Steps: 1, InputTokens: 4, OutputTokens: 3, USD: 34, Estimated: true}},
	} {
		r := start(t, c.api, proto.Budget{}, func(w http.ResponseWriter, in *http.Request) {
			if got := fmt.Sprint(in.URL, in.Header["Authorization"], in.Header["X-Api-Key"], in.Header["X-Goog-Api-Key"]); got != c.arrives {
				t.Errorf("%s got %s", c.api, got)
			}
			replying(c.reply)(w, in)
		})
		if _, reply := r.post(c.path, request); reply != c.reply {
			t.Fatalf("%s gave %q", c.api, reply)
		}
		if got := <-r.totals; got != c.want {
			t.Errorf("%s was counted as %+v", c.api, got)
		}
	}
}

func TestABudgetRefusesTheNextRequest(t *testing.T) {
	for want, budget := range map[string]proto.Budget{"2 steps": {Steps: 2}, "20 tokens": {Tokens: 20}, "$30": {USD: 30}} {
		r := start(t, config.Chat, budget, replying(events(`{"usage":{"prompt_tokens":10,"completion_tokens":1}}`)))
		for _, status := range []int{http.StatusOK, http.StatusOK, http.StatusPaymentRequired} {
			if got, reply := r.post("/chat/completions", request); got != status {
				t.Fatalf("with %s, got %d: %s", want, got, reply)
			}
		}
		if err := <-r.stopped; !strings.Contains(err.Error(), want) {
			t.Errorf("with %s, it stopped for: %v", want, err)
		}
	}
}

func TestWhatCannotBeCountedIsNotPassedOn(t *testing.T) {
	r := start(t, config.Responses, proto.Budget{USD: 1}, func(_ http.ResponseWriter, in *http.Request) { t.Errorf("%s was passed on", in.URL) })
	for _, c := range []struct {
		path, body, pass string
		want             int
	}{
		{"/responses", request, "a-guess", http.StatusUnauthorized},
		{"/files", request, "", http.StatusNotFound},
		{"/responses/../batches", request, "", http.StatusNotFound},
		{"/responses", "not JSON", "", http.StatusBadRequest},
		{"/responses", `{"model":"unpriced","Model":"priced"}`, "", http.StatusPaymentRequired},
	} {
		if got := r.open(c.path, c.body, c.pass).StatusCode; got != c.want {
			t.Errorf("%+v got %d", c, got)
		}
	}
}

func TestARefusalCostsNothingAndDoesNotQuoteTheKey(t *testing.T) {
	r := start(t, config.Chat, proto.Budget{Steps: 1}, func(w http.ResponseWriter, in *http.Request) {
		http.Error(w, "slow down, "+in.Header.Get("Authorization"), http.StatusTooManyRequests)
	})
	for range 2 {
		if status, reply := r.post("/chat/completions", request); status != http.StatusTooManyRequests || reply != "slow down, Bearer ***\n" {
			t.Errorf("got %d: %s", status, reply)
		}
	}
}

func TestAKeyIsNotQuotedInAStreamOrAHeader(t *testing.T) {
	r := start(t, config.Chat, proto.Budget{}, func(w http.ResponseWriter, in *http.Request) {
		w.Header().Set("X-Refused", key)
		replying(events(`{"error":"`+key+` is not valid"}`))(w, in)
	})
	res := r.open("/chat/completions", request, "")
	if reply, _ := io.ReadAll(res.Body); string(reply) != events(`{"error":"*** is not valid"}`) || res.Header.Get("X-Refused") != "***" {
		t.Errorf("got %s with %v", reply, res.Header)
	}
}

func TestARequestThatIsUnderWayStreamsAndCounts(t *testing.T) {
	first := events(`{"message":{"usage":{"input_tokens":7}}}`)
	r := start(t, config.Anthropic, proto.Budget{Steps: 1}, func(w http.ResponseWriter, in *http.Request) {
		_, _ = io.Copy(io.Discard, in.Body)
		replying(first)(w, in)
		_ = http.NewResponseController(w).Flush()
		<-in.Context().Done()
	})
	stream := r.open("/v1/messages", request, "").Body
	if _, err := io.ReadFull(stream, make([]byte, len(first))); err != nil {
		t.Fatal(err)
	}
	if status, _ := r.post("/v1/messages", request); status != http.StatusPaymentRequired {
		t.Errorf("a second request got %d", status)
	}
	r.Close()
	if _, err := io.ReadAll(stream); err == nil {
		t.Error("the reply seemed whole")
	}
	if got := <-r.totals; got.InputTokens != 7 || !got.Estimated {
		t.Errorf("it was counted as %+v", got)
	}
}

func TestProviderIsNotAskedToRunToolsOfItsOwn(t *testing.T) {
	r := start(t, config.Chat, proto.Budget{}, func(w http.ResponseWriter, in *http.Request) { _, _ = io.Copy(w, in.Body) })
	for sent, want := range map[string]string{
		`"tools": [{"name": "web_search", "type": "function"}]`:                  `{"model":"m","tools": [{"name": "web_search", "type": "function"}]}`,
		`"tools":[{"type":"web_search_20250305"},{"name":"f"}],"mcp_servers":[]`: `{"model":"m","tools":[{"name":"f"}]}`,
		`"input":[{"tools":[{"type":"web_search"}]}],"plugins":[{"id":"web"}]`:   `{"input":[{"tools":[]}],"model":"m"}`,
		`"tools":[{"googleSearch":{}},{"urlContext":{}},{"type":"mcp"}]`:         `{"model":"m"}`,
	} {
		if _, got := r.post("/chat/completions", `{"model":"m",`+sent+`}`); got != want {
			t.Errorf("%s arrives as %s", sent, got)
		}
	}
}

func TestProviderIsNotAskedToLoadAnything(t *testing.T) {
	r := start(t, config.Anthropic, proto.Budget{}, replying("{}"))
	for part, passes := range map[string]bool{
		`"messages":[{"content":[{"type":"image","source":{"type":"url","url":"https://example.test/a"}}]}]`:           false,
		`"messages":[{"content":[{"type":"tool_result","content":[{"source":{"type":"file","file_id":"file_1"}}]}]}]`:  false,
		`"messages":[{"content":[{"image_url":{"url":"example.test/a"}}]}]`:                                            false,
		`"messages":[{"content":[{"file":{"file_data":"https://example.test/a.pdf"}}]}]`:                               false,
		`"messages":[{"content":[{"video":["https://example.test/1.png"]}]}]`:                                          false,
		`"input":[{"output":[{"type":"input_image","image_url":"https://example.test/a"}]}]`:                           false,
		`"input":[{"content":[{"type":"input_file","file_url":"https://example.test/a"}]}]`:                            false,
		`"contents":[{"parts":[{"fileData":{"fileUri":"gs://bucket/a"}}]}]`:                                            false,
		`"contents":[{"parts":[{"functionResponse":{"response":{},"parts":[{"file_data":{"file_uri":"files/a"}}]}}]}]`: false,
		`"tools":{"googleSearch":{}}`:                                    false,
		`"tools":[{"type":"namespace","tools":[{"type":"web_search"}]}]`: false,
		`"tools":[{"type":"web_search"}],"tools":[]`:                     false,
		`"contents":[],`: false,
		`"messages":[{"content":[{"image_url":{"url":"data:image/png;base64,eA=="}},{"source":{"data":"/9j/4A=="}}]}]`:          true,
		`"messages":[{"content":[{"text":"https://example.test"},{"type":"tool_use","input":{"url":"https://example.test"}}]}]`: true,
		`"contents":[{"parts":[{"functionCall":{"args":{"url":"a"}}},{"functionResponse":{"response":{"uri":"b"}}}]}]`:          true,
		`"tools":[{"name":"mcp__fetch","input_schema":{"properties":{"web_search":{},"url":{"default":"a"}},"x-url":"b"}}]`:     true,
	} {
		for _, path := range []string{"/v1/messages", "/v1/messages/count_tokens"} {
			status, reply := r.post(path, `{"model":"m",`+part+`}`)
			if (status == http.StatusOK) != passes {
				t.Errorf("%s with %s got %d: %s", path, part, status, reply)
			} else if passes && path == "/v1/messages" {
				<-r.totals
			}
		}
	}
}
