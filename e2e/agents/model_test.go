//go:build linux && long

package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"
)

const (
	key = "planted-key-that-no-sandbox-may-hold"
	// Each reply is reported to cost this much.
	inputTokens, outputTokens = 1000, 50
)

// A reply is some text, or else a call of a tool with arguments in JSON. Codex's tool takes a script instead.
type reply struct{ text, tool, arguments, script string }

func say(text string) reply { return reply{text: text} }

func call(tool string, arguments map[string]string) reply {
	return reply{tool: tool, arguments: quote(arguments)}
}

func quote(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// A model speaks the APIs of Anthropic, OpenAI and Google. It gives its replies in turn to the requests that do the work, and not to those for a title or the like.
type model struct {
	url string
	// refusal, if set, is the status of every answer.
	refusal atomic.Int32

	mu      sync.Mutex
	script  []reply
	replies int
	// last is the latest of the former.
	last string
}

func startModel(t *testing.T) *model {
	m := new(model)
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// addresses leads each provider to the model.
func (m *model) addresses() []string {
	return []string{"ANTHROPIC_BASE_URL=" + m.url, "OPENAI_BASE_URL=" + m.url + "/v1", "GOOGLE_GEMINI_BASE_URL=" + m.url}
}

// will sets the next replies. After them, the model says "ok".
func (m *model) will(script ...reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.replies = script, 0
}

// heard returns the latest request, and how many replies there have been since the script was set.
func (m *model) heard() (string, int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last, m.replies
}

func (m *model) next(request []byte) reply {
	var asked struct {
		Tools []json.RawMessage
		// Codex has its tools among the input, and gives a format when it wants a title.
		Text *struct{ Format any }
	}
	_ = json.Unmarshal(request, &asked)
	working := len(asked.Tools) > 0 || asked.Text != nil && asked.Text.Format == nil
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.replies++; !working {
		return say(`{"complexity_reasoning": "easy", "complexity_score": 1}`) // Gemini CLI asks which model to ask
	}
	if m.last = string(request); len(m.script) == 0 {
		return say("ok")
	}
	next := m.script[0]
	m.script = m.script[1:]
	return next
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if sent := r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); sent != key {
		http.Error(w, fmt.Sprintf(`{"error": {"message": "wrong key: %s"}}`, sent), http.StatusUnauthorized)
		return
	}
	if status := int(m.refusal.Load()); status != 0 {
		http.Error(w, `{"error": {"message": "not today"}}`, status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	if r.Header.Get("Content-Encoding") == "zstd" { // as from Codex on a sign-in
		body, _ = zstd.DecodeTo(nil, body)
	}
	var events []string
	switch path := r.URL.Path; {
	case r.Header.Get("Upgrade") != "": // Codex then goes on without a WebSocket
		w.WriteHeader(http.StatusUpgradeRequired)
		return
	case path == "/v1/messages":
		events = anthropic(m.next(body), len(body))
	case path == "/v1/responses":
		events = responses(m.next(body), len(body))
	case strings.HasSuffix(path, ":streamGenerateContent"):
		events = []string{gemini(m.next(body))}
	case strings.HasSuffix(path, ":generateContent"):
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, gemini(m.next(body)))
		return
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range events {
		var event struct{ Type string }
		if _ = json.Unmarshal([]byte(data), &event); event.Type != "" {
			fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func anthropic(r reply, id int) []string {
	block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(r.text)+`}`, "end_turn"
	if r.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%q,"input":{}}`, id, r.tool)
		delta, stop = `{"type":"input_json_delta","partial_json":`+quote(r.arguments)+`}`, "tool_use"
	}
	return []string{
		fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","model":"scripted","content":[],"usage":{"input_tokens":%d,"cache_read_input_tokens":100,"output_tokens":1}}}`, id, inputTokens-100),
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		fmt.Sprintf(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":%d}}`, stop, outputTokens),
		`{"type":"message_stop"}`,
	}
}

func responses(r reply, id int) []string {
	item := fmt.Sprintf(`{"type":"message","id":"msg_%d","role":"assistant","content":[{"type":"output_text","text":%s,"annotations":[]}]}`, id, quote(r.text))
	middle := []string{
		fmt.Sprintf(`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_%d","role":"assistant","content":[]}}`, id),
		fmt.Sprintf(`{"type":"response.output_text.delta","item_id":"msg_%d","output_index":0,"content_index":0,"delta":%s}`, id, quote(r.text)),
	}
	if r.tool != "" {
		item, middle = fmt.Sprintf(`{"type":"function_call","id":"fc_%d","call_id":"call_%[1]d","name":%q,"arguments":%s,"status":"completed"}`, id, r.tool, quote(r.arguments)), nil
	}
	if r.script != "" {
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":"call_%d","name":%q,"input":%s}`, id, r.tool, quote(r.script))
	}
	return append(append([]string{fmt.Sprintf(`{"type":"response.created","response":{"id":"resp_%d","created_at":1,"model":"scripted"}}`, id)}, middle...),
		`{"type":"response.output_item.done","output_index":0,"item":`+item+`}`,
		fmt.Sprintf(`{"type":"response.completed","response":{"id":"resp_%d","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}}`, id, inputTokens, outputTokens, inputTokens+outputTokens))
}

func gemini(r reply) string {
	part := `{"text":` + quote(r.text) + `}`
	if r.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, r.tool, r.arguments)
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d}}`,
		part, inputTokens, outputTokens)
}
