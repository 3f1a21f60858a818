package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
)

const maxHits = 10

func (w web) searchURL(query string) (string, error) {
	base, q := strings.TrimSuffix(string(w.service.URL), "/"), url.QueryEscape(query)
	switch {
	case w.service.API == "":
		return "", errors.New("search is not set up; the user can add web.search to config.yaml")
	case query == "":
		return "", errors.New("search needs a query")
	case w.service.API == "brave":
		return cmp.Or(base, "https://api.search.brave.com") + "/res/v1/web/search?text_decorations=false&q=" + q, nil
	default:
		return base + "/search?format=json&q=" + q, nil
	}
}

// A hit has Content from SearXNG, and Description from Brave.
type hit struct{ Title, URL, Content, Description string }

// search may reach a private address, since the user chose the service.
func (w web) search(ctx context.Context, _ tool.Env, u *url.URL) (string, error) {
	header := http.Header{"Accept": {"application/json"}}
	if w.service.API == "brave" {
		header.Set("X-Subscription-Token", w.service.APIKeyEnv.Value())
	}
	// A redirect would take the key along.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	_, body, err := get(ctx, &client, u, header)
	if err != nil {
		return "", err
	}
	var answer struct {
		Results []hit
		Web     struct{ Results []hit }
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return "", fmt.Errorf("the search service's answer is malformed: %w", err)
	}
	answer.Results = append(answer.Results, answer.Web.Results...)
	var b strings.Builder
	for _, h := range answer.Results[:min(len(answer.Results), maxHits)] {
		fmt.Fprintf(&b, "%s\n%s\n%s\n\n", h.Title, h.URL, h.Content+h.Description)
	}
	return cmp.Or(b.String(), "No results."), nil
}
