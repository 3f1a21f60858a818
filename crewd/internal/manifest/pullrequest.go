package manifest

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// pullRequest is written as true, or as a mapping.
type pullRequest struct {
	pos
	*pullRequestFields
}

type pullRequestFields struct {
	Title text    `json:"title,omitzero" jsonschema:"The default is the run's title, or the first line of an agent's answer."`
	Body  text    `json:"body,omitzero" jsonschema:"The default has the agents' answers, the checks that passed and a link to the run."`
	Base  text    `json:"base,omitzero" jsonschema:"The branch that it asks to change. The default is the one that the run started from."`
	Draft boolean `json:"draft,omitzero"`
}

func (p *pullRequest) Decode(d *yamlfile.Decoder, n *yaml.Node, what string) {
	p.pullRequestFields = new(pullRequestFields)
	if n.Kind == yaml.MappingNode {
		d.DecodeFields(n, p, what)
		return
	}
	var wanted boolean
	if wanted.Decode(d, n, what); wanted.value || yamlfile.IsNull(n) {
		p.pos = yamlfile.PosOf(n)
	}
}

func (p *pullRequest) parsed() any {
	return proto.PullRequest{Title: p.Title.value, Body: p.Body.value, Base: p.Base.value, Draft: p.Draft.value}
}

func (t *task) checkPullRequest(r *yamlfile.Report) {
	switch pull := &t.PullRequest; {
	case !pull.Given():
	case !t.Push.Given():
		r.Add(pull.pos, "pullRequest needs a branch to open it for. Add `push: crew/${{ run.id }}`")
	case pull.Base.Given() && !hasExpression(pull.Base) && !proto.IsBranch(pull.Base.value):
		r.Add(pull.Base.pos, "%.80q is not the name of a branch", pull.Base.value)
	case pull.Base.Given() && pull.Base.value == t.Push.value:
		r.Add(pull.Base.pos, "a pull request's base is another branch than the one that is pushed")
	}
}

// checkForge sees that a task can open a pull request in a repository.
func (w *workspaces) checkForge(repo proto.Repo, at pos) {
	_, err := proto.ParseProject(repo.URL, repo.Forge)
	switch {
	case w.Has(at) || repo.URL == "":
	case err != nil && !strings.HasPrefix(repo.URL, "http"):
		w.Add(at, "a pull request is opened with a token, so the Workspace %s needs an https repo, and not %.200s", repo.Name, repo.URL)
	case err != nil:
		w.Add(at, "the repo of the Workspace %s %v", repo.Name, err)
	case repo.Secret == nil:
		w.Add(at, "a pull request is opened with a token, so the Workspace %s needs a secretKeyRef", repo.Name)
	}
}
