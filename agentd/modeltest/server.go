// Package modeltest is a scripted Chat Completions service for tests. Like a
// real one, it answers 400 to a conversation that is not well formed.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Responder chooses the reply to a well-formed request. It may block, and may be called concurrently.
type Responder func(Request) Reply

// Script answers a conversation that holds n of the model's messages with
// replies[n]. It keeps no state, so it serves any number of sessions, and
// repeats itself for an agent that was killed before it saved a reply.
func Script(replies ...Reply) Responder {
	return func(r Request) Reply { return nth(replies, r.Turn()) }
}

// Sequence answers the nth request with replies[n], whatever it holds.
func Sequence(replies ...Reply) Responder {
	return func(r Request) Reply { return nth(replies, r.Index) }
}

func nth(replies []Reply, n int) Reply {
	if n >= len(replies) {
		return Reply{Status: http.StatusBadRequest, Text: fmt.Sprintf("the script has %d replies, and reply %d was asked for", len(replies), n+1)}
	}
	return replies[n]
}

// A Server is the service. Set its fields before the first request.
type Server struct {
	// URL is the base URL, which ends in /v1.
	URL string
	// Key, if set, is required as the bearer token.
	Key string
	// Window, if set, is the most tokens that a request may have.
	Window int
	// Forget keeps no requests, for long benchmarks.
	Forget bool

	t       testing.TB
	respond Responder

	mu       sync.Mutex
	count    int
	requests []Request
}

// Start serves on loopback until the test ends. A malformed request also fails the test.
func Start(t testing.TB, respond Responder) *Server {
	s := &Server{t: t, respond: respond}
	server := httptest.NewServer(s)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Config returns a config.yaml whose default model, "test/scripted", is this one.
// More top-level settings can be appended.
func (s *Server) Config() string {
	return fmt.Sprintf("model: {provider: test, name: scripted}\nproviders:\n  test: {api: chat, baseURL: %q, contextWindow: %d}\n", s.URL, s.Window)
}

// Requests returns the well-formed requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions" {
		refuse(w, http.StatusNotFound, "no such route")
		return
	}
	if s.Key != "" && r.Header.Get("Authorization") != "Bearer "+s.Key {
		refuse(w, http.StatusUnauthorized, "Incorrect API key provided")
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has gone.
	}
	req := Request{Body: body, Header: r.Header, Context: r.Context()}
	if err = json.Unmarshal(body, &req); err == nil {
		err = req.validate()
	}
	if err != nil {
		s.t.Errorf("modeltest: malformed request: %v", err)
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	req.Index = s.count
	s.count++
	if !s.Forget {
		s.requests = append(s.requests, req)
	}
	s.mu.Unlock()
	if s.Window > 0 && req.Tokens()+req.MaxTokens > s.Window {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", s.Window, req.Tokens()))
		return
	}
	s.respond(req).write(w, req)
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"error":{"message":%s,"type":"invalid_request_error"}}`, quote(message))
}

func quote(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
