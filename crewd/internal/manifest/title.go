package manifest

import (
	"maps"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
)

// maxTitle is in characters.
const maxTitle = 72

// title returns spec.title with its parameters filled in, as one short line.
func (p *planner) title() string {
	written := p.doc.workflow.Title
	template, err := expr.ParseTemplate(written.value)
	if err != nil {
		p.Add(written.pos, "%v", err)
		return ""
	}
	scope, complete := expr.Scope{Params: p.params}, true
	for _, e := range template.Expressions {
		refs, _ := e.References(scope) // Render meets the same error.
		for _, ref := range refs {
			_, bound := p.params[ref.Name]
			complete = complete && bound && ref.Source == expr.Param
			if ref.Source != expr.Param {
				p.Add(written.pos, "a title is filled in before any task runs, so it can use only params")
			} else if !p.declared[ref.Name] {
				p.Add(written.pos, "%.200q is not one of the workflow's params%s", ref.Name, p.Suggest(ref.Name, maps.Keys(p.declared)))
			}
		}
	}
	if !complete {
		return ""
	}
	title, err := template.Render(scope)
	if err != nil {
		p.Add(written.pos, "%v", err)
	}
	if line := []rune(proto.Glance(title)); len(line) > maxTitle {
		return string(line[:maxTitle-1]) + "…"
	}
	return proto.Glance(title)
}
