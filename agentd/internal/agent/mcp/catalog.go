package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/privatefile"
)

const maxTools, maxPages, maxDescription = 5000, 1000, 2048

// An Entry is a server's tool as the model sees it.
type Entry struct {
	model.Tool
	// Own is the server's name for it.
	Own string `json:"own"`
}

// A Cache keeps catalogs between runs. The zero value keeps none.
type Cache struct {
	Dir string
	// Scope tells apart servers that have the same settings, such as two projects'.
	Scope string
	// ReadOnly is for a server that a task could have tampered with.
	ReadOnly bool
}

// cacheFile has the format's version in its name, so that no release reads another's.
func (s *Server) cacheFile() string {
	settings, _ := json.Marshal(s.MCPServer)
	return filepath.Join(s.Cache.Dir, fmt.Sprintf("v1-%.16x.json", sha256.Sum256(fmt.Appendf(settings, "%q%q", s.Name, s.Cache.Scope))))
}

// Known returns the tools without connecting, if they have been listed before.
// It reads no cache of more than limit bytes.
func (s *Server) Known(limit int) (_ []Entry, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.known && s.Cache.Dir != "" {
		data, err := tool.Load(os.DirFS(s.Cache.Dir), filepath.Base(s.cacheFile()), int64(limit))
		s.known = err == nil && json.Unmarshal(data, &s.catalog) == nil
	}
	return s.catalog, s.known
}

func (s *Server) outdate() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = false
}

// Tools connects, and returns the tools that the server has now.
func (s *Server) Tools(ctx context.Context) ([]Entry, error) {
	_, catalog, err := s.open(ctx)
	return catalog, err
}

func (s *Server) open(ctx context.Context) (*connection, []Entry, error) {
	c, err := s.connect(ctx)
	if err != nil {
		return nil, nil, s.fail(nil, err)
	}
	s.mu.Lock()
	catalog, current := s.catalog, s.current
	s.mu.Unlock()
	if current {
		return c, catalog, nil
	}
	if catalog, err = s.list(ctx, c); err != nil {
		return nil, nil, s.fail(c, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalog, s.known, s.current = catalog, true, true
	if data, err := json.Marshal(catalog); err == nil && s.Cache.Dir != "" && !s.Cache.ReadOnly {
		_ = privatefile.Write(s.cacheFile(), data) // Without it, the tools are listed again next time.
	}
	return c, catalog, nil
}

func (s *Server) list(ctx context.Context, c *connection) (catalog []Entry, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	names := map[string]bool{}
	for cursors := []string{""}; ; {
		page, err := c.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursors[len(cursors)-1]})
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			name := toolName(s.Name, t.Name)
			if names[name] {
				continue
			}
			names[name] = true
			if schema, err := adapt(t.InputSchema); err != nil {
				s.Notice(fmt.Sprintf("the tool %q of the MCP server %s was left out: %v", t.Name, s.Name, err))
			} else {
				catalog = append(catalog, Entry{model.Tool{Name: name, Description: tool.Head(s.Mask.Apply(t.Description), maxDescription), Parameters: schema}, t.Name})
			}
		}
		if page.NextCursor == "" {
			return catalog, nil
		}
		if slices.Contains(cursors, page.NextCursor) || len(cursors) == maxPages || len(catalog) >= maxTools {
			s.Notice(fmt.Sprintf("the MCP server %s lists its tools without end; keeping the first %d", s.Name, len(catalog)))
			return catalog, nil
		}
		cursors = append(cursors, page.NextCursor)
	}
}
