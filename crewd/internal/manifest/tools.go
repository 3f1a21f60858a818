package manifest

import (
	"net/url"
	"path"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// maxServers bounds a workspace's MCP servers.
const maxServers = 64

// mcp is written as a mapping, or as its servers alone.
type mcp struct {
	Servers    list[mcpServer] `json:"servers,omitzero"`
	Registries anything        `json:"registries,omitzero" jsonschema:"Accepted, and has no effect."`
}

func (m *mcp) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if n.Kind == yaml.SequenceNode {
		m.Servers.Decode(d, n, what)
	} else {
		d.DecodeFields(n, m, what)
	}
}

type mcpServer struct {
	pos
	Name     text       `json:"name"`
	Endpoint text       `json:"endpoint,omitzero" jsonschema:"An http or https URL, which the task's egress must allow."`
	Command  text       `json:"command,omitzero" jsonschema:"A program to run in the task's sandbox."`
	Args     list[text] `json:"args,omitzero"`
}

type skills struct {
	Path       text     `json:"path,omitzero" jsonschema:"A folder of skills, from the workspace's root."`
	Registries anything `json:"registries,omitzero" jsonschema:"Accepted, and has no effect."`
}

func (m *mcp) check(r *yamlfile.Report) {
	if m.Registries.given() {
		r.Warn(m.Registries.pos, "spec.mcp.registries has no effect: hosted registries are not searched. List the servers under spec.mcp.servers")
	}
	if len(m.Servers.items) > maxServers {
		r.Add(m.Servers.pos, "a workspace can have at most %d MCP servers", maxServers)
		return
	}
	lines := map[string]int32{}
	for _, server := range m.Servers.items {
		if line, twice := lines[server.Name.value]; twice {
			r.Add(server.pos, "there is already an MCP server of this name, at line %d", line)
		}
		lines[server.Name.value] = server.Line()
		checkName(r, text{server.Name.Or(server.pos), server.Name.value})
		switch u, err := url.Parse(server.Endpoint.value); {
		case (server.Endpoint.value == "") == (server.Command.value == ""):
			r.Add(server.pos, "an MCP server has either an endpoint or a command")
		case server.Command.value != "":
		case err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https":
			r.Add(server.Endpoint.pos, "endpoint must be an http or https URL, without a user or a password")
		}
	}
}

func (m *mcp) spec() (servers []proto.MCPServer) {
	for _, s := range m.Servers.items {
		server := proto.MCPServer{Name: s.Name.value, Endpoint: s.Endpoint.value}
		if s.Command.value != "" {
			server.Command = append([]string{s.Command.value}, values(s.Args.items)...)
		}
		servers = append(servers, server)
	}
	return servers
}

func (s *skills) check(r *yamlfile.Report) {
	if s.Registries.given() {
		r.Warn(s.Registries.pos, "spec.skills.registries has no effect: hosted registries are not searched. Keep the skills in a repository, under spec.skills.path")
	}
	if folder := s.folder("/"); folder != "" && folder != "." && !proto.IsRelativePath(folder) {
		r.Add(s.Path.pos, "%.80q is not a folder inside the workspace", s.Path.value)
	}
}

// folder returns the path from the root of a workspace that is bound at root.
func (s *skills) folder(root string) string {
	if s.Path.value == "" {
		return ""
	}
	return path.Clean(strings.TrimLeft(strings.TrimPrefix(s.Path.value, root+"/"), "/"))
}
