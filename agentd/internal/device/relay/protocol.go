package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/proto/lazy"
)

// A protocol is what a relay has to know of an API.
type protocol struct {
	keyHeader, keyPrefix string
	// versioned says that its clients put the version in each path.
	versioned bool
	// billed and free match "METHOD PATH". A key opens much else, such as files and batches, which no task may reach.
	billed, free lazy.Pattern
}

var protocols = map[config.API]protocol{
	config.Anthropic: {
		keyHeader: "X-Api-Key", versioned: true,
		billed: whole(`POST /v1/messages`), free: whole(`POST /v1/messages/count_tokens|GET /v1/models`),
	},
	config.Responses: {
		keyHeader: "Authorization", keyPrefix: "Bearer ",
		billed: whole(`POST /(responses|responses/compact|chat/completions)`), free: whole(`GET /models`),
	},
	config.Chat: {
		keyHeader: "Authorization", keyPrefix: "Bearer ",
		billed: whole(`POST /chat/completions`), free: whole(`GET /models`),
	},
	config.Gemini: {
		keyHeader: "X-Goog-Api-Key", versioned: true,
		billed: whole(`POST /v1\w*/models/[\w.-]+:(generateContent|streamGenerateContent)`), free: whole(`POST /v1\w*/models/[\w.-]+:countTokens`),
	},
}

func whole(pattern string) lazy.Pattern { return lazy.Regexp(`^(` + pattern + `)$`) }

// Check refuses an endpoint to which no relay can lead.
func Check(e config.Endpoint) error {
	if _, known := protocols[e.API]; !known {
		return fmt.Errorf("the provider %s has api: %s, and only anthropic, responses, chat and gemini can be passed on", e.Provider, e.API)
	}
	return nil
}

func (p protocol) route(request string) (billed, known bool) {
	billed = p.billed().MatchString(request)
	return billed, billed || p.free().MatchString(request)
}

var lastVersion = lazy.Regexp(`/v1\w*/?$`)

// root returns the address to which an agent's paths are added.
func (p protocol) root(base config.URL) (*url.URL, error) {
	root, err := url.Parse(string(base))
	if err == nil && p.versioned {
		root.Path = lastVersion().ReplaceAllString(root.Path, "")
	}
	return root, err
}

// modelOf returns the model that a request is for.
func modelOf(path string, body []byte) (name string, err error) {
	if _, call, inPath := strings.Cut(path, "/models/"); inPath {
		name, _, _ = strings.Cut(call, ":")
		return name, nil
	}
	var fields map[string]json.RawMessage // a struct would take "Model" too, which the provider does not
	if json.Unmarshal(body, &fields) != nil || json.Unmarshal(fields["model"], &name) != nil {
		return "", errors.New("a request must be a JSON object that names a model")
	}
	return name, nil
}
