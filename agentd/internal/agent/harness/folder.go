package harness

import (
	"cmp"
	"context"
	"os"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/mcp"
	"github.com/axcrew/axcrew/agentd/internal/agent/memory"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
)

// InFolder puts an agent to work for the user, in a folder of their own. The sandbox stays the caller's, to close afterwards.
func InFolder(o Options, dir string, box sandbox.Sandbox) (*Harness, error) {
	p, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	return o.open(site{project: p, dir: dir, sandbox: box, memories: folderMemories(dir), servers: folder(dir).servers})
}

func folderMemories(dir string) []memory.Owner {
	return []memory.Owner{{Scope: memory.Project, Name: RepositoryRoot(dir)}, {Scope: memory.Global}}
}

type folder string

func (f folder) servers(o Options, settings config.Config) map[string]*mcp.Server {
	byName := map[string]*mcp.Server{}
	for name, s := range settings.MCPServers {
		byName[name] = f.server(o, s, settings.ServerDirs[name])
	}
	for name, s := range o.MCPServers {
		byName[name] = f.server(o, s, string(f))
	}
	return byName
}

// server runs on the host, in the folder of the project that names it, or else in this one.
func (f folder) server(o Options, settings config.MCPServer, project string) *mcp.Server {
	dir := cmp.Or(project, string(f))
	home, _ := os.UserHomeDir()
	s := o.ownServer(settings, project, lookup(os.LookupEnv).withProject(dir).with(home, "userHome"))
	if settings.URL == "" {
		s.Run = func(ctx context.Context, c sandbox.Command) (sandbox.Exit, error) {
			return mcp.OnHost(dir, o.Config.WithoutKeys(os.Environ()))(ctx, c)
		}
	}
	return s
}
