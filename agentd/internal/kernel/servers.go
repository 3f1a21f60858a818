package kernel

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/config"
	"github.com/axcrew/axcrew/agentd/internal/credential"
	"github.com/axcrew/axcrew/agentd/internal/mcp"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/tool"
)

// Servers returns the MCP servers that may be used in dir, none of them started.
func Servers(user config.Config, dir string, notice func(string)) ([]*mcp.Server, error) {
	settings, err := Settings(user, dir, notice)
	return Options{Config: user, Dir: dir, Host: noticing(notice)}.servers(settings), err
}

// CrewServers names the user's own servers that crew tasks may use.
func CrewServers(c config.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.MCPServers)), func(name string) bool { return !c.MCPServers[name].ForCrew() })
}

func (o Options) servers(settings config.Config) (servers []*mcp.Server) {
	byName := map[string]*mcp.Server{}
	for name, s := range settings.MCPServers {
		if !o.Crew || s.ForCrew() {
			byName[name] = o.ownServer(s, settings.ServerDirs[name])
		}
	}
	if o.Crew {
		for name, s := range settings.UntrustedServers {
			byName[name] = o.taskServer(s)
		}
	}
	for name, s := range o.MCPServers {
		if byName[name] = o.ownServer(s, o.Dir); o.Crew {
			byName[name] = o.taskServer(s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if s := byName[name]; !s.Disabled {
			s.Name, s.Notice = name, o.notice
			servers = append(servers, s)
		}
	}
	return servers
}

// ownServer is one that the user chose, in their own settings or in those of the project in dir.
func (o Options) ownServer(settings config.MCPServer, dir string) *mcp.Server {
	s := &mcp.Server{
		MCPServer: settings, Lookup: o.variables(dir, os.LookupEnv), Credentials: new(credential.In(o.Config.Home)),
		Cache: mcp.Cache{Dir: filepath.Join(o.Config.Home, "cache", "mcp"), Scope: dir},
	}
	switch {
	case settings.URL != "":
	case o.Crew:
		s.Run, s.Cache.ReadOnly = o.Sandbox.Run, true
	default:
		s.Run = func(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
			return mcp.OnHost(cmp.Or(dir, o.Dir), o.Config.WithoutKeys(os.Environ()))(ctx, c)
		}
	}
	return s
}

// taskServer is one that a workflow or a repository names. It has only what the task has.
func (o Options) taskServer(settings config.MCPServer) *mcp.Server {
	s := &mcp.Server{MCPServer: settings, Run: o.Sandbox.Run, Dial: o.Dial, Lookup: o.variables("", func(name string) (string, bool) {
		for _, pair := range slices.Backward(o.Env) {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value, true
			}
		}
		return "", false
	})}
	if s.Dial == nil {
		s.Dial = func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("this task has no network")
		}
	}
	return s
}

// variables adds to an environment the names that other agents have for the project's folder, dir, and for the home folder.
func (o Options) variables(dir string, env func(string) (string, bool)) func(string) (string, bool) {
	return func(name string) (string, bool) {
		switch name {
		case "workspaceFolder", "CLAUDE_PROJECT_DIR":
			if o.Crew {
				return tool.WorkspaceOf(o.Sandbox).Root, true
			}
			return cmp.Or(dir, o.Dir), true
		case "userHome":
			if home, err := os.UserHomeDir(); !o.Crew {
				return home, err == nil
			}
		}
		return env(name)
	}
}
