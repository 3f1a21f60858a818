package acpserver

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/harness"
	"github.com/axcrew/axcrew/proto"
)

// A query is the parameters of a method under _ax/.
type query struct {
	// SessionID chooses whose folder is asked about. Without it, that is the server's.
	SessionID sdk.SessionId `json:"sessionId"`
	Kind      string        `json:"kind"`
	Action    string        `json:"action"`
}

type status struct {
	Version         string          `json:"version"`
	ProtocolVersion int             `json:"protocolVersion"`
	Sessions        []sdk.SessionId `json:"sessions"`
}

type capabilities struct {
	Sessions    bool `json:"sessions"`
	Resume      bool `json:"resume"`
	Streaming   bool `json:"streaming"`
	Permissions bool `json:"permissions"`
}

type models struct {
	Current   *modelRef  `json:"current"`
	Providers []provider `json:"providers"`
}

type modelRef struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

type provider struct {
	ID     string   `json:"id"`
	Models []string `json:"models"`
}

type described struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type item struct {
	described
	Kind    string `json:"kind"`
	Scope   string `json:"scope,omitempty"`
	Enabled bool   `json:"enabled"`
}

// HandleExtensionMethod answers the methods under _ax/. None changes anything, or calls a model.
func (s *server) HandleExtensionMethod(_ context.Context, method string, params json.RawMessage) (any, error) {
	var q query
	if err := json.Unmarshal(params, &q); err != nil && len(params) > 0 {
		return nil, invalid("%v", err)
	}
	dir := s.Dir
	if q.SessionID != "" {
		c, err := s.find(q.SessionID)
		if err != nil {
			return nil, err
		}
		dir = c.dir
	}
	switch method {
	case "_ax/status":
		s.mu.Lock()
		defer s.mu.Unlock()
		return status{proto.Release(), sdk.ProtocolVersionNumber, append([]sdk.SessionId{}, slices.Sorted(maps.Keys(s.sessions))...)}, nil
	case "_ax/capabilities":
		return capabilities{Sessions: true, Resume: true, Streaming: true, Permissions: true}, nil
	case "_ax/models":
		settings, err := harness.Settings(s.Agent.Config, dir, s.notice)
		return modelsOf(settings, s.Agent.Model), failure(err)
	case "_ax/tools":
		tools, err := s.tools(q.SessionID)
		return map[string][]described{"tools": tools}, err
	case "_ax/scopedCapabilities":
		items, err := s.items(dir, q)
		return map[string][]item{"items": items}, err
	}
	return nil, sdk.NewMethodNotFound(method)
}

func (s *server) notice(text string) { s.Log.Warn(text) }

func modelsOf(settings config.Config, choice config.Choice) models {
	m := models{Providers: []provider{}}
	if e, err := settings.Endpoint(choice); err == nil {
		m.Current = &modelRef{e.Provider, e.Name}
	}
	for _, id := range slices.Sorted(slices.Values(settings.Models())) {
		name, model, _ := strings.Cut(id, "/")
		if n := len(m.Providers); n == 0 || m.Providers[n-1].ID != name {
			m.Providers = append(m.Providers, provider{ID: name})
		}
		last := &m.Providers[len(m.Providers)-1]
		last.Models = append(last.Models, model)
	}
	return m
}

// tools needs a session, since what is offered depends on the folder, the model and the MCP servers.
func (s *server) tools(id sdk.SessionId) (tools []described, err error) {
	if id == "" {
		return nil, invalid("give a sessionId")
	}
	c, err := s.find(id)
	if err != nil {
		return nil, err
	}
	for _, t := range c.harness.Offered() {
		tools = append(tools, described{t.Name, t.Description})
	}
	slices.SortFunc(tools, func(a, b described) int { return strings.Compare(a.Name, b.Name) })
	return tools, nil
}

func (s *server) items(dir string, q query) ([]item, error) {
	if !slices.Contains([]string{"", "skills", "mcp"}, q.Kind) || q.Action != "" && q.Action != "list" {
		return nil, invalid(`kind is "skills" or "mcp", and the only action is "list"`)
	}
	skills, err := harness.Skills(s.Agent.Config, dir, s.notice)
	if err != nil {
		return nil, failure(err)
	}
	servers, err := harness.Servers(s.Agent.Config, dir, s.notice)
	items := []item{}
	for _, skill := range skills {
		items = append(items, item{described{skill.Name, skill.Description}, "skills", skill.Scope, !skill.Disabled})
	}
	for _, server := range servers {
		items = append(items, item{described: described{server.Name, server.Description}, Kind: "mcp", Enabled: true})
	}
	return slices.DeleteFunc(items, func(i item) bool { return q.Kind != "" && i.Kind != q.Kind }), failure(err)
}
