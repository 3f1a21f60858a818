package manifest

import (
	"slices"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
)

const misusedProse = "the parameter %.80q has text that anyone can write on the forge, so it cannot go into %s. It can go into a prompt, or through env"

// ProseOf returns those of a Trigger's parameters that have some of an event's free text.
func ProseOf(spec *proto.TriggerSpec) map[string]bool {
	prose, free := map[string]bool{}, proto.EventFields()
	for name, template := range spec.Params {
		if slices.ContainsFunc(referencesIn(template), func(ref expr.Reference) bool { return free[ref.Name] }) {
			prose[name] = true
		}
	}
	return prose
}

// referencesIn returns none for a template with a mistake, which is reported elsewhere.
func referencesIn(template string) (all []expr.Reference) {
	parsed, err := expr.ParseTemplate(template)
	if err != nil {
		return nil
	}
	for _, e := range parsed.Expressions {
		refs, err := e.References(expr.Scope{})
		if all = append(all, refs...); err != nil { // a name is computed, so it could be any
			all = append(all, expr.Reference{Source: expr.Param, Name: anyParam})
		}
	}
	return all
}

const anyParam = "params[…]"

// checkProse sees that some parameters reach only text that is read, and never a command, a ref, a path, a host or a device.
func (p *planner) checkProse(prose map[string]bool) {
	if len(prose) == 0 {
		return
	}
	proseIn := func(template text) string {
		for _, ref := range referencesIn(template.value) {
			if ref.Source == expr.Param && (ref.Name == anyParam || anyStart(ref.Name, func(name string) bool { return prose[name] })) {
				return ref.Name
			}
		}
		return ""
	}
	refuse := func(where string, templates ...text) {
		for _, template := range templates {
			if name := proseIn(template); name != "" && !p.Has(template.pos) {
				p.Add(template.pos, misusedProse, name, where)
			}
		}
	}
	for _, t := range slices.Compact(slices.Clone(p.written)) {
		for f, value := range t.given {
			if !slices.Contains([]string{"prompt", "approval", "env", "pullRequest"}, f.key) {
				refuse(f.key, textsOf(value)...)
			}
		}
		if t.PullRequest.Given() {
			refuse("a pull request's base", t.PullRequest.Base)
		}
		refuse("from", t.From.items...)
		refuse("a matrix", t.Matrix.lists...)
		passed := map[string]bool{}
		for _, e := range t.With.entries {
			if proseIn(e.value) != "" {
				passed[e.key.value] = true
			}
		}
		if used := p.used[t.Uses.value]; used != nil {
			if used.checkProse(passed); used.Report != p.Report && !used.OK() {
				p.Add(t.Uses.pos, "in the saved workflow %s: %s", t.Uses.value, used.Problems()[0].Message)
			}
		}
	}
}
