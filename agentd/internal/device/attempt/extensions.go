package attempt

import (
	"path"

	"github.com/axcrew/axcrew/agentd/internal/agent/config"
	"github.com/axcrew/axcrew/agentd/internal/agent/skill"
)

// workspaceServers returns the MCP servers of the task's workspaces. Of two with one name, the first has it, and the second is named after its workspace too.
func (a *Attempt) workspaceServers() map[string]config.MCPServer {
	servers := map[string]config.MCPServer{}
	for _, w := range a.Task.Workspaces {
		for _, listed := range w.MCP {
			server := config.MCPServer{URL: listed.Endpoint}
			if len(listed.Command) > 0 {
				server.Command, server.Args, server.Cwd = listed.Command[0], listed.Command[1:], a.workspace.PathIn(a.box, w.Path)
			}
			if _, taken := servers[listed.Name]; taken {
				listed.Name = w.Name + "-" + listed.Name
			}
			servers[listed.Name] = server
		}
	}
	return servers
}

// workspaceSkills returns the folders of skills that the task's workspaces name.
func (a *Attempt) workspaceSkills() (folders []skill.Folder, err error) {
	for _, w := range a.Task.Workspaces {
		if w.Skills == "" {
			continue
		}
		files, err := a.box.FilesAt(w.Path)
		if err != nil {
			return nil, err
		}
		folders = append(folders, skill.Folder{Files: files, Dir: w.Skills, Shown: path.Join(a.workspace.PathIn(a.box, w.Path), w.Skills)})
	}
	return folders, nil
}
