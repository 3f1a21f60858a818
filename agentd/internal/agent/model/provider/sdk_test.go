package provider

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

func TestNoSDKSendsOrPrintsWhatIsInTheEnvironment(t *testing.T) {
	for name := range strings.FieldsSeq(`OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID AZURE_OPENAI_API_KEY
		ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_PROFILE GOOGLE_API_KEY GEMINI_API_KEY GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_LOCATION
		GOOGLE_GENAI_API_VERSION AWS_BEARER_TOKEN_BEDROCK AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN`) {
		t.Setenv(name, "ambient")
	}
	for name := range strings.FieldsSeq("OPENAI_BASE_URL ANTHROPIC_BASE_URL GOOGLE_GEMINI_BASE_URL GOOGLE_VERTEX_BASE_URL AWS_ENDPOINT_URL") {
		t.Setenv(name, "http://127.0.0.1:1")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Mine: ambient")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Mine: ambient")
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	eachProtocol(t, func(t *testing.T, s *standIn) {
		if s.api == config.Gemini {
			s.endpoint.Key = "" // Its SDK insists on one.
		}
		if _, _, err := s.ask(); err != nil {
			t.Fatal(err)
		}
		sent := strings.ToLower(fmt.Sprint(s.last.Header))
		for _, word := range []string{"ambient", "stainless", "x-goog-api-client", "transport"} {
			if strings.Contains(sent, word) || s.last.RequestURI != s.path {
				t.Fatalf("the request was for %s with %s", s.last.RequestURI, sent)
			}
		}
	})
	if logged.Len() > 0 {
		t.Errorf("it printed %s", &logged)
	}
}

func TestNoSDKRetriesOrFollowsARedirect(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *standIn) {
		s.status = 503
		s.wantFailure(model.Busy, "503")
		s.status, s.elsewhere = 307, "/moved"
		if s.wantFailure(model.Refused, "/moved"); s.requests != 2 {
			t.Errorf("two attempts made %d requests", s.requests)
		}
	})
}

func TestABaseURLKeepsItsPathAndQuery(t *testing.T) {
	for _, c := range []struct {
		protocol
		base, want string
	}{
		{messages, "/v1/", "/v1/messages"},
		{messages, "/v1/account/anthropic", "/v1/account/anthropic/v1/messages"},
		{completions, "/api/v1?tenant=a", "/api/v1/chat/completions?tenant=a"},
		{items.as(config.Azure, "", ""), "?api-version=preview", "/openai/v1/responses?api-version=preview"},
		{contents, "/google/v1?tenant=a", "/google/v1/models/gemini-3:streamGenerateContent?tenant=a&alt=sse"},
	} {
		s := newStandIn(t, c.protocol)
		s.endpoint.BaseURL += config.URL(c.base)
		if _, _, err := s.ask(); err != nil || s.last.RequestURI != c.want {
			t.Errorf("%s at %s: got %v, %v", c.api, c.base, s.last, err)
		}
	}
}

func TestOddArgumentsOfAnOldCallDoNotEndASession(t *testing.T) {
	eachProtocol(t, func(t *testing.T, s *standIn) {
		for _, arguments := range []string{`{"":null,"n":1e999}`, `{"a":`, ""} {
			call := model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "c1", Name: "f", Arguments: arguments}}}
			if _, _, err := s.ask(call, model.Message{Role: model.ToolResult, CallID: "c1"}); err != nil {
				t.Errorf("%s: %v", arguments, err)
			}
		}
	})
}
