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

// scope returns what the task's expressions can see.
func (r *Run) scope(t *task) expr.Scope {
	return expr.Scope{
		Params:  r.Plan.Params,
		Matrix:  t.spec.Matrix,
		Success: t.firstIncomplete() == nil,
		Failure: t.followsFailure(),
		Task: func(name string) (expr.Task, bool) {
			other, ok := r.byName[name]
			if !ok {
				return expr.Task{}, false
			}
			return expr.Task{Status: string(other.status), Outputs: other.result.Outputs}, true
		},
	}
}

// fill returns the task's spec with its expressions replaced by their values: the spec itself, if it has none.
func (r *Run) fill(t *task) (*proto.TaskSpec, error) {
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
	if !changed { // It was checked as it is when it was planned.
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
	case *proto.Labels:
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
	for _, rule := range spec.Egress {
		if _, mistake := hosts.Parse(rule); err == nil && mistake != nil {
			err = fmt.Errorf("egress has %.80q: %w", rule, mistake)
		}
	}
	return err
}
