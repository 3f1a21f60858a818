package manifest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/yamlfile"
)

const eventIsForTriggers = "event.%.80s is for a Trigger's params. Pass it to the workflow as a parameter"

// minPoll spares a forge's rate limit.
const minPoll = time.Second

var occasions = []string{string(proto.OnPush), string(proto.OnPullRequest), string(proto.OnComment), string(proto.OnLabel)}

type trigger struct {
	pos
	Repo     text       `json:"repo" jsonschema:"The repository's https URL."`
	Forge    text       `json:"forge,omitzero" jsonschema:"github, gitlab or gitea. It is needed unless the name of the host says it."`
	On       words      `json:"on" jsonschema:"Any of push, pull_request, comment and label."`
	Branches words      `json:"branches,omitzero" jsonschema:"Globs for the branch that is pushed to, or that a pull request asks to change. The default is all."`
	Command  text       `json:"command,omitzero" jsonschema:"The word that starts a comment that fires. The default is /ax."`
	Label    text       `json:"label,omitzero" jsonschema:"The label that fires."`
	Workflow reference  `json:"workflow" jsonschema:"The saved Workflow to run."`
	Params   dict[text] `json:"params,omitzero" jsonschema:"Values for the workflow's parameters, which can read the event."`
	Poll     duration   `json:"poll,omitzero" jsonschema:"How often to look at the forge. Without it, the forge posts to /hooks/NAME."`
}

// checkTrigger returns the spec of a Trigger, whose workflow must exist and take its parameters.
func (s scope) checkTrigger(it *item) *proto.TriggerSpec {
	written := it.trigger
	spec := &proto.TriggerSpec{
		Branches: values(written.Branches.items), Command: cmp.Or(written.Command.value, "/ax"), Label: written.Label.value,
		Workflow: written.Workflow.Name.value, Params: mapOf(written.Params), Poll: written.Poll.value,
	}
	if written.Repo.value == "" || len(written.On.items) == 0 || spec.Workflow == "" {
		s.Add(written.Or(it.pos), "a Trigger needs spec.repo, spec.on and spec.workflow")
		return spec
	}
	var err error
	checkChoice(s.Report, written.Forge, "a forge", forges)
	if spec.Project, err = proto.ParseProject(written.Repo.value, proto.ForgeKind(written.Forge.value)); err != nil && !s.Has(written.Forge.pos) {
		s.Add(written.Repo.pos, "repo %v", err)
	}
	for _, on := range written.On.items {
		checkChoice(s.Report, on, "an event", occasions)
		spec.On = append(spec.On, proto.Occasion(on.value))
	}
	written.check(s.Report, spec)
	if target := s.requireWorkflow(written.Workflow, written.Params, written.pos); target != nil && s.OK() {
		// The workflow may be in another file, so its positions mean nothing here.
		var problems yamlfile.Report
		other := *s.contents
		other.Report = &problems
		newPlanner(&problems, &other, target, Arguments{Partial: true, Prose: ProseOf(spec)}).plan()
		for _, p := range problems.Problems() {
			s.Add(written.Params.Or(written.pos), "in the workflow %s: %s", target.Name, p.Message)
		}
	}
	return spec
}

func (t *trigger) check(r *yamlfile.Report, spec *proto.TriggerSpec) {
	switch on := func(o proto.Occasion) bool { return slices.Contains(spec.On, o) }; {
	case on(proto.OnLabel) && strings.TrimSpace(spec.Label) == "":
		r.Add(t.On.pos, "on has label, so spec.label must name the label that fires")
	case t.Label.Given() && !on(proto.OnLabel):
		r.Add(t.Label.pos, "label has no effect unless on has label")
	case t.Command.Given() && !on(proto.OnComment):
		r.Add(t.Command.pos, "command has no effect unless on has comment")
	case t.Branches.Given() && !on(proto.OnPush) && !on(proto.OnPullRequest):
		r.Add(t.Branches.pos, "branches has no effect unless on has push or pull_request")
	}
	if words := strings.Fields(spec.Command); len(words) != 1 || words[0] != spec.Command {
		r.Add(t.Command.pos, "command is one word, such as /ax")
	}
	if t.Poll.Given() && time.Duration(spec.Poll) < minPoll {
		r.Add(t.Poll.pos, "poll must be at least %s", minPoll)
	}
	for _, glob := range t.Branches.items {
		if glob.value == "" || !doublestar.ValidatePattern(strings.TrimPrefix(glob.value, "!")) {
			r.Add(glob.pos, "%.80q is not a glob, such as main or release/**", glob.value)
		}
	}
	for _, e := range t.Params.entries {
		if _, err := expr.ParseTemplate(e.value.value); err != nil {
			r.Add(e.value.pos, "%v", err)
		}
		for _, ref := range referencesIn(e.value.value) {
			if _, known := proto.EventFields()[ref.Name]; ref.Source != expr.Event || !known {
				r.Add(e.value.pos, "a Trigger's params can read only event.FIELD, with one of %s", strings.Join(keys(proto.EventFields()), ", "))
				break
			}
		}
	}
}
