package manifest

import (
	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
)

// maxTitle is in characters.
const maxTitle = 72

// title returns spec.title with its parameters filled in.
func (p *planner) title() string {
	title, _ := p.fromParams(p.doc.workflow.Title, "a title")
	return Title(title)
}

// Title returns text as one line that is short enough to name a run.
func Title(title string) string {
	if line := []rune(proto.Glance(title)); len(line) > maxTitle {
		return string(line[:maxTitle-1]) + "…"
	}
	return proto.Glance(title)
}

// fromParams fills in text that can use only parameters. It reports whether they all have values.
func (p *planner) fromParams(written text, what string) (filled string, complete bool) {
	template, err := expr.ParseTemplate(written.value)
	if err != nil {
		p.Add(written.pos, "%v", err)
		return "", false
	}
	scope, complete := expr.Scope{Params: p.params}, true
	for _, e := range template.Expressions {
		refs, _ := e.References(scope) // Render meets the same error.
		for _, ref := range refs {
			_, bound := p.params[ref.Name]
			complete = complete && bound && ref.Source == expr.Param
			if ref.Source != expr.Param {
				p.Add(written.pos, "%s is filled in before any task runs, so it can use only params", what)
			} else {
				p.checkParam(written.pos, ref.Name)
			}
		}
	}
	if !complete {
		return "", false
	}
	filled, err = template.Render(scope)
	if err != nil {
		p.Add(written.pos, "%v", err)
	}
	return filled, err == nil
}
