package provider

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
)

func TestBedrockSignsWithTheAccountsCredentials(t *testing.T) {
	s := newStandIn(t, converse)
	s.endpoint.Key = ""
	s.wantFailure(model.Refused, "no AWS credentials")
	t.Setenv("AWS_ACCESS_KEY_ID", "AKID")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "another provider's")
	t.Setenv("AWS_REGION", "eu-west-3")
	_, _, err := s.ask()
	if err != nil || !regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=AKID/\d{8}/eu-west-3/bedrock/aws4_request`).MatchString(s.last.Header.Get("Authorization")) {
		t.Errorf("got %v, %v", s.last, err)
	}
}

func TestVertexUsesDefaultCredentials(t *testing.T) {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"for-%s","expires_in":3600}`, r.FormValue("refresh_token"))
	}))
	defer issuer.Close()
	file := filepath.Join(t.TempDir(), "adc.json")
	if err := os.WriteFile(file, fmt.Appendf(nil, `{"type":"authorized_user","refresh_token":"me","token_uri":%q}`, issuer.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", file)
	t.Setenv("GOOGLE_CLOUD_PROJECT", "lab")
	s := newStandIn(t, contents.as(config.Vertex, "", ""))
	s.endpoint.Key = ""
	_, _, err := s.ask()
	if err != nil || s.last.Header.Get("Authorization") != "Bearer for-me" || s.last.URL.Path != "/v1/projects/lab/locations/global/publishers/google/models/gemini-3:streamGenerateContent" {
		t.Errorf("got %v, %v", s.last, err)
	}
}
