package manifest

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// maxCheckouts bounds the repositories of a workspace, and the workspaces of a task.
const maxCheckouts = 16

type workspace struct {
	pos
	Git    list[repository] `json:"git,omitzero" jsonschema:"The repositories to check out."`
	MCP    mcp              `json:"mcp,omitzero" jsonschema:"Servers whose tools the task's agent gets."`
	Skills skills           `json:"skills,omitzero"`
}

type repository struct {
	pos
	Name   text      `json:"name,omitzero" jsonschema:"Its folder in the workspace. Without one, or with origin or repo, that is the last part of the URL."`
	Repo   text      `json:"repo" jsonschema:"An https URL, or a path on the device."`
	Branch text      `json:"branch,omitzero" jsonschema:"The default is the remote's own."`
	Dir    text      `json:"dir,omitzero" jsonschema:"Its folder, in place of the name. A dot is the workspace itself."`
	Depth  integer   `json:"depth,omitzero" jsonschema:"How many commits of history to fetch. The default is all."`
	Secret secretRef `json:"secretKeyRef,omitzero" jsonschema:"A token, or USER:PASSWORD, to fetch and push with."`
}

type secretRef struct {
	pos
	Name text `json:"name"`
	Key  text `json:"key"`
}

// binding is a task's use of a workspace, written as its name alone or as a mapping.
type binding struct {
	pos
	Name text `json:"name"`
	Path text `json:"path,omitzero" jsonschema:"The default is /workspace/NAME."`
	Goal text `json:"goal,omitzero" jsonschema:"What an agent does in the workspace before the task starts, in ten minutes at most."`
}

func (b *binding) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	if b.pos = yamlfile.PosOf(n); n.Kind == yaml.MappingNode {
		d.DecodeFields(n, b, what)
	} else {
		b.Name.Decode(d, n, what)
	}
}

// folder returns where the repository goes in its workspace.
func (g *repository) folder() string {
	if name := g.Name.value; g.Dir.Given() || name != "" && name != "origin" && name != "repo" {
		return path.Clean(cmp.Or(g.Dir.value, name))
	}
	return strings.TrimSuffix(path.Base(strings.TrimSuffix(strings.TrimRight(g.Repo.value, "/"), "/.git")), ".git")
}

func (w *workspace) check(r *yamlfile.Report) {
	w.MCP.check(r)
	w.Skills.check(r)
	if len(w.Git.items) > maxCheckouts {
		r.Add(w.Git.pos, "a workspace can have at most %d repositories", maxCheckouts)
		return
	}
	for i := range w.Git.items {
		g := &w.Git.items[i]
		if problem := urlProblem(g.Repo.value); problem != "" {
			r.Add(g.Repo.Or(g.pos), "repo %s", problem)
		} else if dir := g.folder(); dir != "." && !proto.IsRelativePath(dir) || strings.Contains("/"+g.Dir.value+"/", "/../") {
			r.Add(g.Dir.Or(g.Name.Or(g.pos)), "%.80q is not a folder inside the workspace. Set dir to one, with no / first and no ..", cmp.Or(g.Dir.value, dir))
		}
		if g.Branch.Given() && !proto.IsBranch(g.Branch.value) {
			r.Add(g.Branch.pos, "%.80q is not the name of a branch", g.Branch.value)
		}
		if g.Depth.value < 0 {
			r.Add(g.Depth.pos, "depth must be 0, for all of the history, or more")
		}
		if secret := g.Secret; secret.Given() && (!secret.Name.Given() || !secret.Key.Given()) {
			r.Add(secret.pos, "secretKeyRef needs `{name: NAME, key: KEY}`")
		}
		for j := range i {
			if overlap(path.Join("/w", g.folder()), path.Join("/w", w.Git.items[j].folder())) {
				r.Add(g.pos, "its folder overlaps that of the repository at line %d. Give each its own dir", w.Git.items[j].Line())
			}
		}
	}
}

// urlProblem says what keeps a device from fetching from an address, in words that follow "repo".
func urlProblem(address string) string {
	u, err := url.Parse(address)
	switch {
	case address == "":
		return "is missing. Give the repository's https URL"
	case len(address) > 2048 || strings.Contains(address, "${{"):
		return "must be a plain URL, without expressions"
	case strings.HasPrefix(address, "/"):
		return ""
	case err != nil || u.Scheme != "https" && u.Scheme != "http" && u.Scheme != "file":
		return "must be an https URL or an absolute path. For a private repository, use https with a secretKeyRef in place of SSH"
	case u.User != nil:
		return "cannot hold a user or a password, which everyone could read. Use secretKeyRef"
	}
	return ""
}

func overlap(a, b string) bool {
	return strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}

// sourceName names the workspace and the repository that --repo makes in a file that has none.
const sourceName = "repo"

// workspaces resolves what tasks name, and gathers the repositories that they use.
type workspaces struct {
	scope
	// defined is whether the file has or names any Workspace.
	defined bool
	// source is what --repo sent, if anything.
	source *proto.Source
	repos  []proto.Repo
	used   map[string]bool
}

func (s scope) hasWorkspaces(w *workflow) bool {
	return len(w.Defaults.Workspaces.items) > 0 ||
		slices.ContainsFunc(s.all, func(it *item) bool { return it.workspace != nil }) ||
		slices.ContainsFunc(w.Tasks.items, func(t task) bool { return len(t.Workspaces.items) > 0 })
}

// bind returns a task's workspaces.
func (w *workspaces) bind(t *task) (bound []proto.Workspace) {
	if len(t.Workspaces.items) > maxCheckouts {
		w.Add(t.Workspaces.pos, "a task can have at most %d workspaces", maxCheckouts)
		return nil
	}
	unknown := false
	for _, b := range t.Workspaces.items {
		doc := w.require(proto.KindWorkspace, b.Name, b.pos)
		at := path.Clean(cmp.Or(b.Path.value, path.Join(proto.WorkspaceRoot, b.Name.value)))
		switch {
		case doc == nil:
			unknown = true
			continue
		case hasExpression(b.Goal):
			w.Add(b.Goal.pos, "${{ }} is not allowed in a workspace's goal")
		case !proto.IsWorkspacePath(at):
			w.Add(b.Path.pos, "a workspace cannot be at %.80q. Use an absolute path, such as /workspace/%s", b.Path.value, b.Name.value)
		}
		for _, other := range bound {
			if other.Name == b.Name.value || overlap(other.Path, at) {
				w.Add(b.pos, "the task already has the workspace %s at %s. Use each once, with paths that do not overlap", other.Name, other.Path)
			}
		}
		next := proto.Workspace{Name: b.Name.value, Path: at, Checkouts: w.checkouts(doc, t.Push.Given())}
		if t.needsModel() {
			next.Goal, next.MCP, next.Skills = b.Goal.value, doc.workspace.MCP.spec(), doc.workspace.Skills.folder(at)
		}
		bound = append(bound, next)
	}
	if w.source != nil && !w.defined && !t.Workspaces.Given() {
		w.use(proto.Repo{Name: sourceName})
		bound = []proto.Workspace{{Name: sourceName, Path: proto.WorkspaceRoot, Checkouts: []proto.Checkout{{Repo: sourceName, Dir: "."}}}}
	}
	if spec := (proto.TaskSpec{Workspaces: bound}); t.Push.Given() && !unknown && (!w.defined || len(spec.Checkouts()) == 0) {
		w.Add(t.Push.pos, "there is nowhere to push to. Give the task a Workspace that has a repository")
	}
	return bound
}

func (w *workspaces) checkouts(doc *item, pushes bool) (checkouts []proto.Checkout) {
	for _, g := range doc.workspace.Git.items {
		repo := proto.Repo{Name: doc.Name, URL: g.Repo.value, Branch: g.Branch.value, Depth: g.Depth.value}
		if len(doc.workspace.Git.items) > 1 {
			repo.Name += "/" + g.folder()
		}
		if g.Secret.Given() {
			repo.Secret = &proto.SecretRef{Name: g.Secret.Name.value, Key: g.Secret.Key.value}
		}
		w.use(repo)
		checkout := proto.Checkout{Repo: repo.Name, Dir: g.folder()}
		if w.source == nil || pushes {
			checkout.Secret = repo.Secret
		}
		checkouts = append(checkouts, checkout)
	}
	return checkouts
}

func (w *workspaces) use(repo proto.Repo) {
	if !w.used[repo.Name] {
		repo.Source = w.source
		w.used[repo.Name], w.repos = true, append(w.repos, repo)
	}
}

// checkSource sees that what --repo sent has one place to go.
func (w *workspaces) checkSource(at pos) {
	switch {
	case w.source == nil || !w.defined:
	case len(w.repos) == 0:
		w.Add(at, "--repo takes the place of the workflow's repository, but no task has a workspace with one. Add one, or remove the Workspace")
	case len(w.repos) > 1:
		w.Add(at, "--repo takes the place of the workflow's repository, but this one has %d. Leave out --repo", len(w.repos))
	}
}
