package harness

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/credential"
	"github.com/axcrew/axcrew/agentd/internal/agent/mcp"
)

// Servers returns the MCP servers that may be used in dir, none of them started.
func Servers(user config.Config, dir string, notice func(string)) ([]*mcp.Server, error) {
	settings, err := Settings(user, dir, notice)
	o := Options{Config: user, Host: noticing(notice)}
	return o.enabledServers(folder(dir).servers(o, settings)), err
}

// CrewServers names the user's own servers that crew tasks may use.
func CrewServers(c config.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.MCPServers)), func(name string) bool { return !c.MCPServers[name].ForCrew() })
}

func (o Options) enabledServers(byName map[string]*mcp.Server) (servers []*mcp.Server) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if s := byName[name]; !s.Disabled {
			s.Name, s.Notice, s.Mask = name, o.notice, o.Mask
			servers = append(servers, s)
		}
	}
	return servers
}

// ownServer is one that the user chose, in their own settings or in those of the project in dir. It has their sign-ins.
func (o Options) ownServer(settings config.MCPServer, dir string, variables lookup) *mcp.Server {
	return &mcp.Server{
		MCPServer: settings, Lookup: variables, Credentials: new(credential.In(o.Config.Home)),
		Cache: mcp.Cache{Dir: filepath.Join(o.Config.Home, "cache", "mcp"), Scope: dir},
	}
}

// A lookup gives the value of a ${NAME} in a server's settings.
type lookup func(name string) (string, bool)

// withProject adds the names that other agents have for the project's folder.
func (env lookup) withProject(dir string) lookup {
	return env.with(dir, "workspaceFolder", "CLAUDE_PROJECT_DIR")
}

func (env lookup) with(value string, names ...string) lookup {
	return func(name string) (string, bool) {
		if slices.Contains(names, name) {
			return value, value != ""
		}
		return env(name)
	}
}
