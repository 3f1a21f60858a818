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
	"sync"
	"time"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential/account"
	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/anthropic"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/bedrock"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/chat"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/gemini"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/radius"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/responses"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

// Open makes no network call.
func Open(e config.Endpoint, store credential.Store) (m model.Model, err error) {
	s := service(e, store)
	m = model.Model{ID: e.String(), Window: e.ContextWindow, MaxOutput: e.MaxOutputTokens, Effort: string(e.Effort), Price: e.Price}
	switch e.API {
	case config.Responses, config.Azure, config.Codex:
		m.Provider = responses.Provider{Service: s, Unlimited: e.API == config.Codex}
	case config.Anthropic:
		m.Provider = anthropic.Provider{Service: s}
	case config.Gemini:
		m.Provider = gemini.Provider{Service: s}
	case config.Vertex:
		m.Provider, err = vertex(e, s)
	case config.Bedrock:
		m.Provider, err = bedrock.Open(s, e.Key)
	case config.Radius:
		m.Provider = &radius.Provider{Service: s}
	case config.Chat, config.WorkBuddy:
		m.Provider = chat.Provider{Service: s, Name: e.Provider}
	}
	if e.WindowGuessed && slices.Contains([]config.API{config.Chat, config.Responses, config.Anthropic}, e.API) {
		m.AskWindow = func(ctx context.Context) (int, error) { return window(ctx, s) }
	}
	return m, err
}

// Quota returns the one that all of this process's users of an endpoint share.
func Quota(e config.Endpoint) *model.Quota {
	quota, _ := quotas.LoadOrStore([...]string{string(e.BaseURL), e.Key, e.String()}, &model.Quota{})
	return quota.(*model.Quota)
}

// quotas has one for each address, key and model, which is what services count requests by.
var quotas sync.Map

func vertex(e config.Endpoint, s wire.Service) (gemini.Provider, error) {
	p := gemini.Provider{Service: s, Vertex: true}
	if e.Key == "" {
		p.Project, p.Location = os.Getenv("GOOGLE_CLOUD_PROJECT"), cmp.Or(os.Getenv("GOOGLE_CLOUD_LOCATION"), "global")
		if p.Authorize = gemini.DefaultCredentials(); p.Project == "" {
			return p, fmt.Errorf("%s needs GOOGLE_CLOUD_PROJECT, or a key in %s", e.Provider, e.APIKeyEnv)
		}
	}
	return p, nil
}

// localIdle is long, since a processor reads some tens of tokens a second, and its server says nothing until it has read them all.
const localIdle = time.Hour

func service(e config.Endpoint, store credential.Store) wire.Service {
	s := wire.Service{Model: e.Name, Authorize: wire.Key("Authorization", e.Key)}
	s.BaseURL, s.Query, _ = strings.Cut(string(e.BaseURL), "?")
	if e.BaseURL.IsLocal() {
		s.Idle = localIdle
	}
	// Vendors' own variables name a host without the version, and people often add it.
	versioned := func(usual string) string {
		if root, version := s.Root(); version == "" {
			return root + usual
		}
		return s.BaseURL
	}
	switch e.API {
	case config.Azure:
		s.BaseURL, s.Authorize = versioned("/openai/v1"), wire.Key("Api-Key", e.Key)
	case config.Anthropic:
		s.BaseURL, s.Authorize = versioned("/v1"), wire.Key("X-Api-Key", e.Key)
		s.Header = http.Header{"Anthropic-Version": {anthropic.Version}}
	case config.Gemini:
		s.BaseURL, s.Authorize = versioned("/v1beta"), wire.Key("X-Goog-Api-Key", e.Key)
	case config.Vertex:
		s.Authorize = wire.Key("X-Goog-Api-Key", e.Key)
	case config.Codex:
		s.Authorize = signedIn(e.Provider, store, account.RenewCodex, "Chatgpt-Account-Id")
	case config.WorkBuddy:
		s.Authorize = signedIn(e.Provider, store, account.RenewWorkBuddy, "X-User-Id")
	case config.Chat, config.Responses, config.Radius, config.Bedrock:
	}
	return s
}

func signedIn(provider string, store credential.Store, renew credential.Renew, accountHeader string) wire.Authorize {
	return func(req *http.Request, rejected string) (string, error) {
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
	var list listing
	err = service(e, store).Get(ctx, path, &list)
	for _, m := range append(list.Data, list.Models...) {
		names = append(names, strings.TrimPrefix(cmp.Or(m.ID, m.Name), "models/"))
	}
	slices.Sort(names)
	return names, err
}
