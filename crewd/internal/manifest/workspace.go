package manifest

import (
	"cmp"
	"path"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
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
	Repo   text      `json:"repo,omitzero" jsonschema:"An https URL, an SSH address, or a path on the device. Without one, a run needs --repo, and pushes to that repository's origin."`
	Branch text      `json:"branch,omitzero" jsonschema:"A branch, a tag, a commit or a full ref. It may use params. The default is the remote's default branch."`
	Dir    text      `json:"dir,omitzero" jsonschema:"Its folder, in place of the name. A dot is the workspace itself."`
	Depth  integer   `json:"depth,omitzero" jsonschema:"How many commits of history to fetch. The default is all."`
	Secret secretRef `json:"secretKeyRef,omitzero" jsonschema:"A token, USER:PASSWORD, or a private key for SSH, to fetch and push with."`

	KnownHosts text    `json:"knownHosts,omitzero" jsonschema:"The keys of an SSH host, as lines of a known_hosts file."`
	Forge      text    `json:"forge,omitzero" jsonschema:"github, gitlab or gitea, for pull requests. It is needed unless the name of the host says it."`
	Submodules boolean `json:"submodules,omitzero" jsonschema:"False leaves their folders empty."`
	LFS        boolean `json:"lfs,omitzero" jsonschema:"False leaves the pointers of Git LFS in place of their content."`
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
	b.pos = decodeShorthand(d, n, what, b, &b.Name)
}

// folder returns where the repository goes in its workspace.
func (g *repository) folder() string {
	if name := g.Name.value; g.Dir.Given() || name != "" && name != "origin" && name != "repo" {
		return path.Clean(cmp.Or(g.Dir.value, name))
	}
	address := strings.TrimSuffix(strings.TrimRight(g.Repo.value, "/"), "/.git")
	return cmp.Or(strings.TrimSuffix(address[strings.LastIndexAny(address, "/:")+1:], ".git"), ".")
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
		if problem := g.addressProblem(); problem != "" {
			r.Add(g.Repo.Or(g.pos), "repo %s", problem)
		} else if dir := g.folder(); dir != "." && !proto.IsRelativePath(dir) || strings.Contains("/"+g.Dir.value+"/", "/../") {
			r.Add(g.Dir.Or(g.Name.Or(g.pos)), "%.80q is not a folder inside the workspace. Set dir to one, with no / first and no ..", cmp.Or(g.Dir.value, dir))
		}
		if g.Branch.Given() && !hasExpression(g.Branch) && !proto.IsBranch(g.Branch.value) {
			r.Add(g.Branch.pos, notARef, g.Branch.value)
		}
		if g.KnownHosts.Given() && !hostKeys().MatchString(g.KnownHosts.value) {
			r.Add(g.KnownHosts.pos, "knownHosts has no line of the form `HOST TYPE KEY`, as `ssh-keyscan HOST` prints them")
		}
		checkChoice(r, g.Forge, "a forge", forges)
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

const notARef = "%.80q is not the name of a branch, a tag or a commit"

var hostKeys = lazy.Regexp(`\S+[ \t]+(ssh|ecdsa|sk)-\S+[ \t]+AAAA`)

// addressProblem says what keeps a device from fetching the repository, in words that follow "repo".
func (g *repository) addressProblem() string {
	address := g.Repo.value
	u, err := proto.ParseRemote(address)
	switch {
	case address == "" && (g.Secret.Given() || g.Submodules.Given() || g.LFS.Given()): // it is for --repo
		return ""
	case address == "":
		return "is missing. Give the repository's https URL"
	case len(address) > 2048 || strings.Contains(address, "${{"):
		return "must be a plain URL, without expressions"
	case err != nil:
		return err.Error()
	case u.Scheme == "ssh" && !g.Secret.Given():
		return "is an SSH address, so it needs a secretKeyRef that holds a private key"
	case u.Scheme == "ssh" && !g.KnownHosts.Given():
		return "is an SSH address, so it needs knownHosts: the lines that `ssh-keyscan " + u.Hostname() + "` prints, once you have checked them"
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
	// partial is whether the workflow is only being checked, so that it may lack arguments.
	partial bool
	// params has the values of those that are declared and given.
	params   map[string]string
	declared map[string]bool
	// prose is as in [Arguments].
	prose map[string]bool
	repos []proto.Repo
	used  map[string]bool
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
		next := proto.Workspace{Name: b.Name.value, Path: at, Checkouts: w.checkouts(doc, b.pos, t)}
		if t.needsModel() {
			next.Goal, next.MCP, next.Skills = b.Goal.value, doc.workspace.MCP.spec(), doc.workspace.Skills.folder(at)
		}
		bound = append(bound, next)
	}
	if w.source != nil && !w.defined && !t.Workspaces.Given() {
		w.use(proto.Repo{Name: sourceName})
		bound = []proto.Workspace{{Name: sourceName, Path: proto.WorkspaceRoot, Checkouts: []proto.Checkout{{Repo: sourceName, Dir: ".", Parts: w.source.HasParts}}}}
	}
	if spec := (proto.TaskSpec{Workspaces: bound}); t.Push.Given() && !unknown && (!w.defined || len(spec.Checkouts()) == 0) {
		w.Add(t.Push.pos, "there is nowhere to push to. Give the task a Workspace that has a repository, or to push to the origin of --repo, one with `git: [{secretKeyRef: {name: NAME, key: KEY}}]`")
	}
	return bound
}

// checkouts reports at used what depends on the run, since a saved Workspace has no place in the file.
func (w *workspaces) checkouts(doc *item, used pos, t *task) (checkouts []proto.Checkout) {
	push := t.Push
	for _, g := range doc.workspace.Git.items {
		repo := proto.Repo{
			Name: doc.Name, URL: g.Repo.value, Depth: g.Depth.value, KnownHosts: g.KnownHosts.value, Forge: proto.ForgeKind(g.Forge.value),
			NoSubmodules: g.Submodules.Given() && !g.Submodules.value, NoLFS: g.LFS.Given() && !g.LFS.value,
		}
		if len(doc.workspace.Git.items) > 1 {
			repo.Name += "/" + g.folder()
		}
		if g.Secret.Given() {
			repo.Secret = &proto.SecretRef{Name: g.Secret.Name.value, Key: g.Secret.Key.value}
		}
		if repo.URL == "" && w.source != nil {
			repo.URL = w.source.Origin
		}
		if !w.used[repo.Name] {
			repo.Branch = w.startOf(&g, used)
			if repo.URL == "" && w.source == nil && !w.partial {
				w.Add(used, "the Workspace %s names no repo. Give it one, or run this with --repo DIR", doc.Name)
			}
		}
		if push.Given() && g.Repo.value == "" && w.source != nil && !w.Has(push.pos) {
			w.checkOrigin(repo, push.pos)
		}
		if t.PullRequest.Given() && push.Given() {
			w.checkForge(repo, t.PullRequest.pos)
		}
		w.use(repo)
		checkout := proto.Checkout{Repo: repo.Name, Dir: g.folder(), Parts: !repo.NoSubmodules || !repo.NoLFS}
		if w.source == nil || push.Given() {
			checkout.Secret = repo.Secret
		}
		if w.source != nil {
			checkout.Parts = w.source.HasParts
		}
		checkouts = append(checkouts, checkout)
	}
	return checkouts
}

// startOf fills in a repository's branch. One that comes out empty stands for the default.
func (w *workspaces) startOf(g *repository, used pos) string {
	template, err := expr.ParseTemplate(g.Branch.value)
	if err != nil {
		w.Add(used, "the Workspace's branch: %v", err)
		return ""
	}
	scope := expr.Scope{Params: w.params}
	for _, e := range template.Expressions {
		refs, _ := e.References(scope)
		for _, ref := range refs {
			if ref.Source != expr.Param || !w.declared[ref.Name] {
				w.Add(used, "the Workspace's branch can use only the workflow's params, and %.80q is not one", ref.Name)
				return ""
			}
			if w.prose[ref.Name] {
				w.Add(used, misusedProse, ref.Name, "a Workspace's branch")
				return ""
			}
			if _, given := w.params[ref.Name]; !given {
				return "" // that has been reported, unless the workflow is only being checked
			}
		}
	}
	ref, err := expr.Render(g.Branch.value, scope)
	if err != nil {
		w.Add(used, "the Workspace's branch: %v", err)
	} else if len(template.Expressions) > 0 && ref != "" && !proto.IsBranch(ref) {
		w.Add(used, notARef, ref)
	}
	return ref
}

// checkOrigin sees that a task can push to the origin of what --repo sent.
func (w *workspaces) checkOrigin(repo proto.Repo, push pos) {
	u, err := proto.ParseRemote(repo.URL)
	switch {
	case err != nil:
		w.Add(push, "there is nowhere to push to, since the repository has no usable remote named origin. Add one, or give the Workspace a repo")
	case repo.Secret == nil:
		w.Add(push, "a push to the repository's origin, %s, needs a secretKeyRef in the Workspace", repo.URL)
	case u.Scheme == "ssh" && repo.KnownHosts == "":
		w.Add(push, "the repository's origin, %s, is an SSH address. Give the Workspace knownHosts if its secret is a key, or an https repo if it is a token", repo.URL)
	}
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
