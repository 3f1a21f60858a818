package attempt

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
)

// metadata answers at AX_METADATA_URL, on the routes that Google AX's runner has.
type metadata struct{ *Attempt }

// Serve implements [sandbox.Server].
func (m metadata) Serve(ctx context.Context, l net.Listener) error {
	server := &http.Server{Handler: m, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	defer server.Close()
	if err := server.Serve(l); ctx.Err() == nil {
		return err
	}
	return nil
}

func (m metadata) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var documents []any
	switch r.URL.Path {
	case "/healthz":
		return
	case "/readyz":
		if m.Task.NeedsPreparing() && !m.prepared.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return
	case "/metadata/v1alpha1/ax/task":
		documents = append(documents, m.manifest(proto.KindTask, m.Task.Name, m.taskSpec()))
	case "/metadata/v1alpha1/ax/workspaces":
		for _, workspace := range m.Task.Workspaces {
			documents = append(documents, m.manifest(proto.KindWorkspace, workspace.Name, m.workspaceSpec(workspace)))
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

func (m metadata) manifest(kind proto.Kind, name string, spec any) any {
	type names struct{ Name, Atespace string }
	return struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       proto.Kind
		Metadata   names
		Spec       any
	}{proto.APIVersion, kind, names{name, cmp.Or(m.Atespace, proto.DefaultAtespace)}, spec}
}

// taskSpec leaves out the variables that hold secrets.
func (m metadata) taskSpec() any {
	type variable struct{ Name, Value string }
	type binding struct {
		Name, Path string
		Goal       string `yaml:",omitempty"`
	}
	t := m.Task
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

func (m metadata) workspaceSpec(w proto.Workspace) any {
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
		repo := m.checkouts[slices.IndexFunc(m.checkouts, func(c *checkout) bool { return c.repo.Name == placed.Repo })].repo
		spec.Git = append(spec.Git, repository{repo.URL, repo.Branch, placed.Dir})
	}
	for _, s := range w.MCP {
		listed := server{Name: s.Name, Endpoint: s.Endpoint}
		if len(s.Command) > 0 {
			listed.Command, listed.Args = s.Command[0], s.Command[1:]
		}
		spec.MCP.Servers = append(spec.MCP.Servers, listed)
	}
	spec.Skills.Path = w.Skills
	return spec
}
