package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

// checkFlow applies the rules for the fields that say how a task takes part in the graph.
func (t *task) checkFlow(r *yamlfile.Report) {
	for _, f := range []field{{"maxParallel", t.MaxParallel.pos}, {"failFast", t.FailFast.pos}} {
		if f.Given() && !t.Matrix.Given() {
			r.Add(f.pos, "%s is for a matrix, and this task has none", f.name)
		}
	}
	if t.Revise.Given() {
		t.Revise.check(r)
	}
	for _, glob := range t.Paths.items {
		if pattern := strings.TrimPrefix(glob.value, "!"); hasExpression(glob) || !proto.IsRelativeFolder(pattern) || !doublestar.ValidatePattern(pattern) {
			r.Add(glob.pos, "%.80q is not a glob inside the repository, such as docs/** or !**/*.md", glob.value)
		}
	}
	if t.Paths.Given() && len(t.Paths.items) == 0 {
		r.Add(t.Paths.pos, "paths is empty. Fill it in, or leave it out")
	}
	t.checkAgentFlow(r)
}

func (v revise) check(r *yamlfile.Report) {
	if v.Task.value == "" {
		r.Add(v.pos, "revise needs the task of the agent that the work goes back to")
	}
	checkFilled(r, v.If, "revise.if")
	if v.Max.value > maxRevisions {
		r.Add(v.Max.pos, "revise.max must be from 1 to %d", maxRevisions)
	}
}

func (t *task) checkAgentFlow(r *yamlfile.Report) {
	switch most := t.Delegate.Max.value; {
	case !t.Delegate.Given():
	case !t.Prompt.Given() || t.Agent.Given():
		r.Add(t.Delegate.pos, "delegate is for the built-in agent, which gets a tool for it")
	case most < 1 || most > maxDelegated:
		r.Add(t.Delegate.Max.Or(t.Delegate.pos), "delegate needs a max from 1 to %d, as in delegate: {max: 8}", maxDelegated)
	}
	if t.Outputs.Given() && (!t.needsDevice() || t.Push.Given()) {
		r.Add(t.Outputs.pos, "outputs are for a task that has run, command or prompt")
	}
	for _, e := range t.Outputs.entries {
		if e.key.value == "result" && t.Prompt.Given() {
			r.Add(e.key.pos, "an agent's answer is its output result. Choose another name")
		}
	}
}

// copyFlowTo sets those fields in spec, apart from the matrix and the paths.
func (t *task) copyFlowTo(spec *proto.TaskSpec) {
	spec.MaxParallel, spec.FailFast = int(min(t.MaxParallel.value, proto.MaxTasks)), t.FailFast.value
	spec.Uses, spec.With = t.Uses.value, mapOf(t.With)
	if t.From.Given() {
		spec.From = append([]string{}, values(t.From.items)...)
	}
	if revise := t.Revise; revise.Given() {
		spec.Revise = &proto.Revise{
			Task: revise.Task.value, Max: cmp.Or(int(revise.Max.value), proto.DefaultRevisions),
			If: expr.Unwrap(revise.If.value), Message: revise.Message.value,
		}
	}
}

// whyUntouched says that none of the changed files is among the task's paths, if that is so.
func (t *task) whyUntouched(changed []string) string {
	globs := values(t.Paths.items)
	if len(globs) == 0 || changed == nil {
		return ""
	}
	for _, file := range changed {
		if Selects(globs, func(pattern string) bool {
			return doublestar.MatchUnvalidated(path.Clean(pattern), file) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), file)
		}) {
			return ""
		}
	}
	return "no changed file matches its paths: " + proto.Glance(strings.Join(globs, ", "))
}

// Selects applies a list of globs, of which those that start with ! exclude. The last to match decides, and an empty list selects all.
func Selects(globs []string, matches func(pattern string) bool) bool {
	wanted := len(globs) == 0 || strings.HasPrefix(globs[0], "!")
	for _, glob := range globs {
		if pattern, excludes := strings.CutPrefix(glob, "!"); matches(pattern) {
			wanted = !excludes
		}
	}
	return wanted
}

// checkFrom requires that what the ith task's from names outright is among its needs.
func (p *planner) checkFrom(i int) {
	t, needs := p.written[i], p.tasks[i].Needs
	for _, name := range t.From.items {
		meant := name.value
		if members := p.groups[meant]; members != nil {
			meant = members[0]
		}
		if !hasExpression(name) && !p.Has(name.pos) && !slices.Contains(needs, meant) {
			p.Add(name.pos, "from names %.80q, which is not one of the task's needs%s", name.value, p.Suggest(name.value, slices.Values(needs)))
		}
	}
}

// concurrency returns nil for a workflow that has none.
func (p *planner) concurrency() *proto.Concurrency {
	written := p.doc.workflow.Concurrency
	if !written.Given() {
		return nil
	}
	group, complete := p.fromParams(written.Group, "a concurrency group")
	if complete && (strings.TrimSpace(group) == "" || len(group) > 1024) {
		p.Add(written.Group.Or(written.pos), "concurrency needs a group of 1 to 1024 bytes")
	}
	return &proto.Concurrency{Group: group, Cancel: written.Cancel.value}
}
