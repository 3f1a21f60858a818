// Package provider joins a model's settings to the protocol and the credentials that they call for.
package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/credential"
	"github.com/axcrew/axcrew/agentd/internal/credential/account"
	"github.com/axcrew/axcrew/agentd/internal/model"
	"github.com/axcrew/axcrew/agentd/internal/model/anthropic"
	"github.com/axcrew/axcrew/agentd/internal/model/bedrock"
	"github.com/axcrew/axcrew/agentd/internal/model/chat"
	"github.com/axcrew/axcrew/agentd/internal/model/gemini"
	"github.com/axcrew/axcrew/agentd/internal/model/radius"
	"github.com/axcrew/axcrew/agentd/internal/model/responses"
	"github.com/axcrew/axcrew/agentd/internal/model/wire"
)

// Open makes no network call.
func Open(e config.Endpoint, store credential.Store) (model.Model, error) {
	s, err := service(e, store)
	m := model.Model{ID: e.String(), Window: e.ContextWindow, MaxOutput: e.MaxOutputTokens, Price: e.Price}
	switch e.API {
	case config.Responses, config.Azure, config.Codex:
		m.Provider = responses.Provider{Service: s, Unlimited: e.API == config.Codex}
	case config.Anthropic:
		m.Provider = anthropic.Provider{Service: s}
	case config.Gemini, config.Vertex:
		m.Provider = gemini.Provider{Service: s}
	case config.Bedrock:
		m.Provider = bedrock.Provider{Service: s}
	case config.Radius:
		m.Provider = &radius.Provider{Service: s}
	case config.Chat, config.WorkBuddy:
		m.Provider = chat.Provider{Service: s, Name: e.Provider}
	}
	return m, err
}

func service(e config.Endpoint, store credential.Store) (wire.Service, error) {
	s := wire.Service{BaseURL: string(e.BaseURL), Model: e.Name, Effort: string(e.Effort), Header: http.Header{}, Authorize: wire.Key("Authorization", e.Key)}
	// Vendors' own variables name a host without the version, and people often add it.
	versioned := func(version string) string {
		if base := strings.TrimSuffix(s.BaseURL, "/"); !strings.Contains(base, "/v1") {
			return base + version
		}
		return s.BaseURL
	}
	switch e.API {
	case config.Azure:
		s.BaseURL, s.Authorize = versioned("/openai/v1"), wire.Key("Api-Key", e.Key)
	case config.Anthropic:
		s.BaseURL, s.Authorize = versioned("/v1"), wire.Key("X-Api-Key", e.Key)
		s.Header.Set("Anthropic-Version", anthropic.Version)
	case config.Gemini:
		s.BaseURL, s.Authorize = versioned("/v1beta"), wire.Key("X-Goog-Api-Key", e.Key)
	case config.Vertex:
		project, location := "", "global"
		if s.Authorize = wire.Key("X-Goog-Api-Key", e.Key); e.Key == "" {
			project, location = os.Getenv("GOOGLE_CLOUD_PROJECT"), cmp.Or(os.Getenv("GOOGLE_CLOUD_LOCATION"), location)
			if s.Authorize = gemini.DefaultCredentials(); project == "" {
				return s, fmt.Errorf("%s needs GOOGLE_CLOUD_PROJECT, or a key in %s", e.Provider, e.APIKeyEnv)
			}
		}
		s.BaseURL = cmp.Or(s.BaseURL, gemini.VertexHost(location))
		s.BaseURL = versioned(gemini.VertexPath(project, location))
	case config.Bedrock:
		aws, err := bedrock.LoadAccount()
		if s.BaseURL = cmp.Or(s.BaseURL, aws.URL()); e.Key == "" {
			s.Authorize = aws.Sign
		}
		return s, err
	case config.Codex:
		s.Authorize = signedIn(e.Provider, store, account.RenewCodex, "Chatgpt-Account-Id")
	case config.WorkBuddy:
		s.Authorize = signedIn(e.Provider, store, account.RenewWorkBuddy, "X-User-Id")
	case config.Chat, config.Responses, config.Radius:
	}
	return s, nil
}

func signedIn(provider string, store credential.Store, renew credential.Renew, accountHeader string) wire.Authorize {
	return func(req *http.Request, _ []byte, rejected string) (string, error) {
		c, err := store.Fresh(req.Context(), provider, rejected, renew)
		if err != nil {
			return "", fmt.Errorf("%w; sign in with `ax auth login %s`", err, provider)
		}
		if req.Header.Set("Authorization", "Bearer "+c.Token); c.Account != "" {
			req.Header.Set(accountHeader, c.Account)
		}
		return c.Token, nil
	}
}

// List asks a provider for the names of its models.
func List(ctx context.Context, e config.Endpoint, store credential.Store) (names []string, err error) {
	path, ok := map[config.API]string{
		config.Chat: "/models", config.Responses: "/models", config.Azure: "/models", config.Radius: "/v1/config",
		config.Anthropic: "/models?limit=1000", config.Gemini: "/models?pageSize=1000",
	}[e.API]
	if !ok {
		return nil, fmt.Errorf("ax cannot list the models of %s; its own console does", e.Provider)
	}
	var list struct{ Data, Models []struct{ ID, Name string } }
	s, err := service(e, store)
	if err == nil {
		err = s.Get(ctx, path, &list)
	}
	for _, m := range append(list.Data, list.Models...) {
		names = append(names, strings.TrimPrefix(cmp.Or(m.ID, m.Name), "models/"))
	}
	slices.Sort(names)
	return names, err
}
