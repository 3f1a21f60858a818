// Package metadata answers a task at AX_METADATA_URL, on the routes that Google AX's runner has.
package metadata

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/agentd/internal/device/relay"
	"github.com/axcrew/axcrew/proto"
)

// Server describes one attempt.
type Server struct {
	*proto.Assignment
	// Prepared reports whether its workspaces are ready.
	Prepared func() bool
	// Model answers under [relay.Path].
	Model http.Handler
}

// Serve implements [sandbox.Server].
func (s Server) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{Handler: s, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	defer server.Close()
	if err := server.Serve(l); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, relay.Path+"/") {
		s.Model.ServeHTTP(w, r)
		return
	}
	var documents []any
	switch r.URL.Path {
	case "/healthz":
		return
	case "/readyz":
		if s.Task.NeedsPreparing() && !s.Prepared() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return
	case "/metadata/v1alpha1/ax/task":
		documents = append(documents, s.manifest(proto.KindTask, s.Task.Name, s.taskSpec()))
	case "/metadata/v1alpha1/ax/workspaces":
		for _, workspace := range s.Task.Workspaces {
			documents = append(documents, s.manifest(proto.KindWorkspace, workspace.Name, s.workspaceSpec(workspace)))
		}
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	encoder := yaml.NewEncoder(w)
	defer encoder.Close()
	encoder.SetIndent(2)
	for _, document := range documents {
		_ = encoder.Encode(document) // the command has hung up
	}
}

func (s Server) manifest(kind proto.Kind, name string, spec any) any {
	type names struct{ Name, Atespace string }
	return struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       proto.Kind
		Metadata   names
		Spec       any
	}{proto.APIVersion, kind, names{name, cmp.Or(s.Atespace, proto.DefaultAtespace)}, spec}
}

// taskSpec leaves out the variables that hold secrets.
func (s Server) taskSpec() any {
	type variable struct{ Name, Value string }
	type binding struct {
		Name, Path string
		Goal       string `yaml:",omitempty"`
	}
	t := s.Task
	spec := struct {
		Run, Prompt, Image string     `yaml:",omitempty"`
		Command, Egress    []string   `yaml:",omitempty"`
		Env                []variable `yaml:",omitempty"`
		Workspaces         []binding  `yaml:",omitempty"`
		Debug              bool       `yaml:",omitempty"`
	}{Run: t.Run, Prompt: t.Prompt, Image: t.Image, Command: t.Command, Egress: t.Egress, Debug: t.Debug}
	for _, v := range t.Env {
		if v.Secret == nil {
			spec.Env = append(spec.Env, variable{v.Name, v.Value})
		}
	}
	for _, w := range t.Workspaces {
		spec.Workspaces = append(spec.Workspaces, binding{w.Name, w.Path, w.Goal})
	}
	return spec
}

func (s Server) workspaceSpec(w proto.Workspace) any {
	type repository struct {
		Repo, Branch, Dir string `yaml:",omitempty"`
	}
	type server struct {
		Name, Endpoint, Command string   `yaml:",omitempty"`
		Args                    []string `yaml:",omitempty"`
	}
	var spec struct {
		Git    []repository               `yaml:",omitempty"`
		MCP    struct{ Servers []server } `yaml:",omitempty"`
		Skills struct{ Path string }      `yaml:",omitempty"`
	}
	for _, placed := range w.Checkouts {
		repo := s.Handover.Repos[slices.IndexFunc(s.Handover.Repos, func(r proto.Repo) bool { return r.Name == placed.Repo })]
		spec.Git = append(spec.Git, repository{repo.URL, repo.Branch, placed.Dir})
	}
	for _, mcp := range w.MCP {
		listed := server{Name: mcp.Name, Endpoint: mcp.Endpoint}
		if len(mcp.Command) > 0 {
			listed.Command, listed.Args = mcp.Command[0], mcp.Command[1:]
		}
		spec.MCP.Servers = append(spec.MCP.Servers, listed)
	}
	spec.Skills.Path = w.Skills
	return spec
}
