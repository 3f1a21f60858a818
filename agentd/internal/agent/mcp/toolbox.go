package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/permission"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/proto/acp"
)

// maxOffered leaves room for the built-in tools under the lowest limit of any provider, 128.
const maxOffered = 110

// A Toolbox shows the model as many of its servers' tools as there is room
// for. Each server that is not shown whole has a tool that lists the rest, and brings them forward.
type Toolbox struct {
	servers []*Server
	listers map[*Server]tool.Tool
	room    int

	mu sync.Mutex
	// wanted holds the tools that the model asked to see, the latest first.
	wanted []Entry
	// offered is kept until a server is used, so that a provider's cache stays valid.
	offered []model.Tool
}

// NewToolbox starts nothing. The definitions of tools get about room bytes of each request.
func NewToolbox(servers []*Server, room int) *Toolbox {
	b := &Toolbox{servers: servers, room: room, listers: map[*Server]tool.Tool{}}
	for _, s := range servers {
		b.listers[s] = b.lister(s)
	}
	return b
}

// Offered returns the tools to show the model now.
func (b *Toolbox) Offered() []model.Tool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.offered != nil {
		return b.offered
	}
	room, shown := b.room, map[string]bool{}
	show := func(entries ...Entry) bool {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return shown[e.Name] })
		size := 0
		for _, e := range entries {
			size += len(e.Name) + len(e.Description) + len(e.Parameters)
		}
		if size > room || len(shown)+len(entries)+len(b.servers) > maxOffered {
			return len(entries) == 0
		}
		for _, e := range entries {
			b.offered, shown[e.Name] = append(b.offered, e.Tool), true
		}
		room -= size
		return true
	}
	for _, e := range b.wanted {
		show(e)
	}
	for _, s := range b.servers {
		if catalog, known := s.Known(room); !known || !show(catalog...) {
			b.offered = append(b.offered, b.listers[s].Tool)
		}
	}
	return b.offered
}

// Find returns a tool, offered or not. Whether its server has it shows when it runs.
func (b *Toolbox) Find(name string) (tool.Tool, bool) {
	i := slices.IndexFunc(b.servers, func(s *Server) bool { return strings.HasPrefix(name, prefix(s.Name)) })
	if i < 0 {
		return tool.Tool{}, false
	}
	s := b.servers[i]
	if name == b.listers[s].Name {
		return b.listers[s], true
	}
	return tool.Tool{Tool: model.Tool{Name: name}, Plan: func(arguments string) (tool.Plan, error) {
		arguments = cmp.Or(strings.TrimSpace(arguments), "null")
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(arguments), &fields); err != nil {
			return tool.Plan{}, fmt.Errorf("not run: the arguments are not a whole JSON object (%w): %s", err, arguments)
		} else if fields == nil {
			arguments = "{}"
		}
		return b.plan(name, arguments, func(ctx context.Context, _ tool.Env) (tool.Result, error) {
			return s.Call(ctx, name, []byte(arguments))
		}), nil
	}}, true
}

// plan takes no server's word for what its tools do.
func (b *Toolbox) plan(name, arguments string, run func(context.Context, tool.Env) (tool.Result, error)) tool.Plan {
	subject := strings.TrimSpace(name + " " + arguments)
	return tool.Plan{
		Title: subject, Kind: acp.Other, Subject: subject, Needs: []permission.Need{{Capability: permission.MCP, Subject: name}},
		Run: func(ctx context.Context, env tool.Env) (tool.Result, error) {
			defer b.want(nil)
			return run(ctx, env)
		},
	}
}

func (b *Toolbox) want(entries []Entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wanted, b.offered = slices.Concat(entries, b.wanted), nil
}

func (b *Toolbox) lister(s *Server) tool.Tool {
	type params struct {
		Load []string `json:"load,omitempty" jsonschema:"Only these tools"`
	}
	name := prefix(s.Name) + lister
	description := strings.TrimSpace(fmt.Sprintf("List and load the tools of the MCP server %q. %s", s.Name, tool.Head(s.Mask.Apply(s.Description), maxDescription)))
	return tool.New(name, description, func(p params) (tool.Plan, error) {
		plan := b.plan(name, "", func(ctx context.Context, env tool.Env) (tool.Result, error) {
			catalog, err := s.Tools(ctx)
			if len(p.Load) > 0 {
				catalog = slices.DeleteFunc(slices.Clone(catalog), func(e Entry) bool { return !slices.Contains(p.Load, e.Name) && !slices.Contains(p.Load, e.Own) })
			}
			b.want(catalog)
			var list strings.Builder
			for _, e := range catalog {
				fmt.Fprintf(&list, "%s: %s\n", e.Name, tool.Line(env.Mask.Apply(e.Description)))
			}
			return tool.Result{Text: list.String() + "If one that you need is not among your tools now, load it by name."}, err
		})
		plan.Repeatable = true
		return plan, nil
	})
}

// Close stops the servers that were started.
func (b *Toolbox) Close() {
	var closing sync.WaitGroup
	for _, s := range b.servers {
		closing.Go(s.Close)
	}
	closing.Wait()
}
