package gemini

import (
	"context"
	"net/http"
	"net/url"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// VertexHost returns the address of Vertex AI in a location.
func VertexHost(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	}
	return "https://" + location + "-aiplatform.googleapis.com"
}

// VertexPath leads from the host to Google's models. A key needs no project.
func VertexPath(project, location string) string {
	if project == "" {
		return "/v1/publishers/google"
	}
	return "/v1/projects/" + url.PathEscape(project) + "/locations/" + url.PathEscape(location) + "/publishers/google"
}

// DefaultCredentials uses Google's application default credentials, which it looks for at the first request.
func DefaultCredentials() wire.Authorize {
	source := sync.OnceValues(func() (oauth2.TokenSource, error) {
		return google.DefaultTokenSource(context.Background(), "https://www.googleapis.com/auth/cloud-platform")
	})
	return func(req *http.Request, _ []byte, _ string) (string, error) {
		tokens, err := source()
		if err != nil {
			return "", err
		}
		t, err := tokens.Token()
		if err != nil {
			return "", err
		}
		t.SetAuthHeader(req)
		return t.AccessToken, nil
	}
}
