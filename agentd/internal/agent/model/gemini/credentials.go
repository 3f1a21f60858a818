package gemini

import (
	"context"
	"net/http"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// DefaultCredentials uses Google's application default credentials, which it looks for at the first request.
func DefaultCredentials() wire.Authorize {
	source := sync.OnceValues(func() (oauth2.TokenSource, error) {
		return google.DefaultTokenSource(context.Background(), "https://www.googleapis.com/auth/cloud-platform")
	})
	return func(req *http.Request, _ string) (string, error) {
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
