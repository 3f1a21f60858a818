package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/protocol/eventstream"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

const key = "sk-secret"

// TestMain keeps the clouds' SDKs from the user's credentials and from the machine's metadata service.
func TestMain(m *testing.M) {
	os.Clearenv()
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"GCE_METADATA_HOST": "127.0.0.1:1", "GOOGLE_APPLICATION_CREDENTIALS": os.DevNull,
	} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

// A standIn is a vendor's service, which answers with events or else with an error.
type standIn struct {
	protocol
	t        *testing.T
	endpoint config.Endpoint
	store    credential.Store
	events   []string
	status   int
	problem  string
	// elsewhere is where a redirect leads.
	elsewhere string
	requests  int
	last      *http.Request
	body      string
}

func newStandIn(t *testing.T, p protocol) *standIn {
	s := &standIn{protocol: p, t: t, store: credential.In(t.TempDir())}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.endpoint = config.Endpoint{ModelRef: config.ModelRef{Provider: "p", Name: p.model}, API: p.api, BaseURL: config.URL(server.URL), Key: key, Effort: "high"}
	if err := s.store.Set(t.Context(), "p", credential.Credential{Token: key}); err != nil {
		t.Fatal(err)
	}
	s.end(p.finished)
	return s
}

func (s *standIn) end(reason string) {
	s.events = slices.Concat(s.whole, strings.Split(strings.Replace(s.ended, "END", reason, 1), "\n"))
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/v1/config" {
		fmt.Fprintf(w, `{"baseUrl":"http://%s/named"}`, r.Host)
		return
	}
	s.requests++
	body, _ := io.ReadAll(r.Body)
	if s.last, s.body = r, string(body); s.status != 0 {
		w.Header().Set("Retry-After", "7")
		w.Header().Set("Location", s.elsewhere)
		http.Error(w, s.problem, s.status)
		return
	}
	for _, e := range s.events {
		name, _, _ := strings.Cut(e, "{")
		data := e[len(name):]
		if name = strings.TrimSpace(name); s.api != config.Bedrock {
			fmt.Fprintf(w, "event: %s\r\ndata: %s\r\n\r\n", name, data)
			continue
		}
		kind := "event"
		if name == "error" {
			kind, name = "exception", "modelStreamErrorException"
		}
		var headers eventstream.Headers
		headers.Set(":message-type", eventstream.StringValue(kind))
		headers.Set(":"+kind+"-type", eventstream.StringValue(name))
		_ = eventstream.NewEncoder().Encode(w, eventstream.Message{Headers: headers, Payload: []byte(data)})
	}
}

// ask returns what was streamed, with thoughts in brackets.
func (s *standIn) ask(more ...model.Message) (reply model.Reply, streamed string, err error) {
	m, err := Open(s.endpoint, s.store)
	if err != nil {
		s.t.Fatal(err)
	}
	reply, err = m.Complete(s.t.Context(), model.Request{
		System: "Be brief", Effort: m.Effort, Messages: append([]model.Message{{Role: model.User, Text: "hi"}}, more...),
		Tools: []model.Tool{{Name: "f", Description: "d", Parameters: []byte(`{"type":"object"}`)}},
	}, func(d model.Delta) {
		if d.Thought {
			d.Text = "[" + d.Text + "]"
		}
		streamed += d.Text
	})
	return reply, streamed, err
}

func (s *standIn) wantSent(parts ...string) {
	s.t.Helper()
	rest := s.body
	for _, part := range parts {
		var ok bool
		if _, rest, ok = strings.Cut(rest, part); !ok {
			s.t.Fatalf("%s\nis missing from\n%s", part, s.body)
		}
	}
}

func (s *standIn) wantFailure(kind model.Failure, says string) (retryAfter time.Duration) {
	s.t.Helper()
	_, _, err := s.ask()
	e, ok := errors.AsType[*model.Error](err)
	if !ok || e.Failure != kind || !strings.Contains(e.Error(), says) {
		s.t.Fatalf("got %#v, want failure %d with %q", err, kind, says)
	}
	return e.RetryAfter
}

func eachProtocol(t *testing.T, test func(*testing.T, *standIn)) {
	for _, p := range protocols {
		t.Run(string(p.api), func(t *testing.T) { test(t, newStandIn(t, p)) })
	}
}

func TestAReplyArrivesWhole(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *standIn) {
		r, streamed, err := s.ask()
		c := r.Message.Calls
		if err != nil || r.Cut || streamed != "[Hmm]Let me" || r.Message.Text != "Let me" || len(c) != 2 ||
			c[0].ID+c[0].Name+c[0].Arguments+c[1].Name+cmp.Or(c[1].Arguments, "{}") != `c1f{"a":1}g{}` {
			t.Fatalf("got %+v after %q, %v", r, streamed, err)
		}
		if u := r.Usage; u.Input != 100 || u.Cached != 60 || u.Output != 20 {
			t.Errorf("the usage is %+v", u)
		}
		header, prefix, _ := strings.Cut(s.key, ": ")
		if s.last.RequestURI != s.path || s.last.Header.Get(header) != prefix+key || s.last.UserAgent() != "ax" {
			t.Errorf("the request was for %s with %v", s.last.RequestURI, s.last.Header)
		}
		for _, part := range []string{"Be brief", s.effort, s.cache} {
			s.wantSent(part)
		}
	})
}

func TestReasoningReturnsInOrderAfterAReloadAndOnlyToItsAuthor(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *standIn) {
		reply, _, _ := s.ask()
		reply.Message.Author, reply.Message.Calls[1].ID = "p/m", "c2"
		var reloaded model.Message
		if data, err := json.Marshal(reply.Message); err != nil || json.Unmarshal(data, &reloaded) != nil {
			t.Fatal(err)
		}
		one := model.Message{Role: model.ToolResult, CallID: "c1", Text: "one", Images: []model.Image{{MediaType: "image/png", Data: []byte("x")}}}
		two := model.Message{Role: model.ToolResult, CallID: "c2", Text: "two", Failed: true}
		if _, _, err := s.ask(reloaded.For("p/m"), one, two); err != nil {
			t.Fatal(err)
		}
		s.wantSent(s.sent...)
		if _, _, err := s.ask(reloaded.For("q/m"), one, two); err != nil || strings.Contains(s.body, "SIG") || strings.Contains(s.body, "Hmm") {
			t.Errorf("another model was sent %s, %v", s.body, err)
		}
		s.wantSent("Let me", `"f"`, `"g"`, "one", "two")
	})
}

func TestAReplyThatIsNotFinishedIsNeverASuccess(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *standIn) {
		s.end(s.cut)
		if r, _, err := s.ask(); err != nil || !r.Cut {
			t.Errorf("at the limit: %+v, %v", r, err)
		}
		if s.end(s.blocked); s.blocked != "" {
			s.wantFailure(model.Refused, "filter")
		}
		for n := range len(s.whole) + 1 {
			s.events = s.whole[:n]
			s.wantFailure(model.Transient, "before the reply was finished")
		}
		s.end(s.finished)
		s.events = slices.Insert(s.events, 1, s.failure)
		s.wantFailure(model.Transient, "melted")
	})
}

func TestRefusalsSayWhatTheyAre(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *standIn) {
		s.status, s.problem = 401, `{"error":{"message":"bad key `+key+`"}}`
		s.wantFailure(model.Refused, "401 Unauthorized: bad key ***")
		s.status, s.problem = 400, s.overflow
		s.wantFailure(model.Overflow, "400")
		s.status, s.problem = 429, "slow down"
		if after := s.wantFailure(model.Busy, "429"); after != 7*time.Second {
			t.Errorf("it is to be tried again after %s", after)
		}
		s.status = 529
		s.wantFailure(model.Busy, "529")
	})
}

func TestAResponseThatDoesNotEndTheTurnIsNoAnswer(t *testing.T) {
	s := newStandIn(t, protocols[slices.IndexFunc(protocols, func(p protocol) bool { return p.api == config.Responses })])
	s.end(`"end_turn":false},"type":"response.completed`)
	if r, _, err := s.ask(); err != nil || r.Cut {
		t.Errorf("with calls: %+v, %v", r, err)
	}
	s.events = slices.DeleteFunc(s.events, func(e string) bool { return strings.Contains(e, "function_call") })
	if r, _, err := s.ask(); err != nil || !r.Cut {
		t.Errorf("without: %+v, %v", r, err)
	}
}
