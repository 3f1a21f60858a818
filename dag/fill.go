package dag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/hosts"
)

// fill returns the task's spec with its expressions replaced by their values: the spec itself, if it has none.
func (r *Run) fill(t *task) (*proto.TaskSpec, error) {
	if t.isDelegated() { // its prompt is a model's, and the rest was filled in for its parent
		return t.spec, nil
	}
	var (
		firstErr error
		changed  bool
	)
	scope := r.scope(t)
	render := func(text string) string {
		filled, err := expr.Render(text, scope)
		firstErr, changed = cmp.Or(firstErr, err), changed || filled != text
		return filled
	}
	draft := *t.spec
	for _, field := range draft.Templates() {
		renderField(field, render)
	}
	if draft.Proposes {
		r.describePull(t, &draft.PullRequest)
	} else if !changed { // It was checked as it is when it was planned.
		return t.spec, firstErr
	}
	spec := new(draft)
	if firstErr == nil && spec.Size() > proto.MaxTaskBytes {
		firstErr = fmt.Errorf("with its expressions filled in, the task is larger than %d bytes", proto.MaxTaskBytes)
	}
	if err := checkFilled(spec); firstErr == nil && err != nil {
		firstErr = fmt.Errorf("with its expressions filled in, %w", err)
	}
	return spec, firstErr
}

// renderField replaces one of [proto.TaskSpec.Templates]. It copies lists and maps, which a plan's tasks share.
func renderField(field any, render func(string) string) {
	switch field := field.(type) {
	case *string:
		*field = render(*field)
	case *[]string:
		*field = slices.Clone(*field)
		for i, text := range *field {
			(*field)[i] = render(text)
		}
	case *[]proto.EnvVar:
		*field = slices.Clone(*field)
		for i, v := range *field {
			(*field)[i].Value = render(v.Value)
		}
	case *proto.PullRequest:
		field.Title, field.Body, field.Base = render(field.Title), render(field.Body), render(field.Base)
	case *proto.Labels:
		renderField((*map[string]string)(field), render)
	case *map[string]string:
		if len(*field) > 0 {
			*field = maps.Clone(*field)
			for _, key := range slices.Sorted(maps.Keys(*field)) {
				(*field)[key] = render((*field)[key])
			}
		}
	}
}

// checkFilled applies the rules that a workflow's check could not, because the values were not known.
func checkFilled(spec *proto.TaskSpec) (err error) {
	for _, word := range spec.Command {
		err = cmp.Or(err, proto.CheckArgument(word))
	}
	for _, v := range spec.Env {
		err = cmp.Or(err, proto.CheckVariable(v.Name, v.Value))
	}
	if dir := spec.WorkingDir; err == nil && dir != "" && !proto.IsRelativeFolder(dir) {
		err = fmt.Errorf("workingDir is %.80q, which is not a folder inside the working folder", dir)
	}
	for _, rule := range spec.Egress {
		if _, mistake := hosts.Parse(rule); err == nil && mistake != nil {
			err = fmt.Errorf("egress has %.80q: %w", rule, mistake)
		}
	}
	return err
}
