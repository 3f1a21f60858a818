package harness

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/mcp"
	"github.com/axcrew/axcrew/agentd/internal/agent/memory"
	"github.com/axcrew/axcrew/agentd/internal/agent/tool"
	"github.com/axcrew/axcrew/agentd/internal/sandbox"
	"github.com/axcrew/axcrew/agentd/internal/sandbox/egress"
)

// Task is what a crew task gives its agent. Sandbox is required, and stays the caller's to close afterwards.
type Task struct {
	Sandbox sandbox.Sandbox
	// Project names its repository. Tasks that give the same share their project memory.
	Project string
	// Reach, if set, is asked before the web tool connects to a host. Its error is told to the model.
	Reach func(host string, port int) error
	// Dial connects within its egress policy. Without it, there is no way out.
	Dial egress.Dial
	// Env holds its own variables, as KEY=VALUE.
	Env []string
}

// ForTask puts an agent to work on a crew task. Other people send those and read
// what they print, so it has none of the user's own memory.
func ForTask(o Options, t Task) (*Harness, error) {
	files := tool.WorkspaceOf(t.Sandbox)
	at := site{
		project:    project{files: files, shown: files.Root, folders: []string{"."}, close: func() {}},
		unattended: true, reach: t.Reach, servers: t.servers,
		sandbox: t.Sandbox,
	}
	if t.Project != "" {
		at.memories = []memory.Owner{{Scope: memory.Project, Name: "crew " + t.Project}}
	}
	return o.open(at)
}

// servers has those that the user lends to the crew, and those that the repository and the workflow name.
func (t Task) servers(o Options, settings config.Config) map[string]*mcp.Server {
	byName, root := map[string]*mcp.Server{}, tool.WorkspaceOf(t.Sandbox).Root
	for name, s := range settings.MCPServers {
		if !s.ForCrew() {
			continue
		}
		lent := o.ownServer(s, settings.ServerDirs[name], lookup(os.LookupEnv).withProject(root))
		if s.URL == "" {
			lent.Run, lent.Cache.ReadOnly = t.Sandbox.Run, true
		}
		byName[name] = lent
	}
	// These get nothing of the user's: only the task's sandbox, egress and variables.
	for _, named := range []map[string]config.MCPServer{settings.UntrustedServers, o.MCPServers} {
		for name, s := range named {
			byName[name] = &mcp.Server{MCPServer: s, Run: t.Sandbox.Run, Dial: t.dial, Lookup: lookup(t.variable).withProject(root)}
		}
	}
	return byName
}

func (t Task) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if t.Dial == nil {
		return nil, errors.New("this task has no network")
	}
	return t.Dial(ctx, network, address)
}

func (t Task) variable(name string) (string, bool) {
	for _, pair := range slices.Backward(t.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}
