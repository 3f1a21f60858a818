package dag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/dag/matrix"
	"github.com/axcrew/axcrew/events"
	"github.com/axcrew/axcrew/proto"
)

// maxGrownName keeps a name that has others' before it short enough for a file's.
const maxGrownName = 200

// grow adds the tasks that stand in for one with a fan or a used workflow.
func (d *decision) grow(t *task, spec *proto.TaskSpec) {
	var (
		added events.TasksAdded
		err   error
	)
	if spec.Fan != nil {
		added.Tasks, err = d.fanOut(t)
	} else {
		added = d.instantiate(t)
	}
	if err == nil {
		err = d.add(t, added)
	}
	if err != nil {
		d.stop(t, proto.CauseSetup, err.Error())
		return
	}
	d.unblocked = append(d.unblocked, t)
}

// add appends tasks to the run, unless that would take it past the limits of a submitted one.
func (d *decision) add(parent *task, added events.TasksAdded) error {
	if err := d.checkRoom(added.Tasks); err != nil {
		return err
	}
	first := len(d.tasks)
	d.emit(parent, added)
	d.emit(parent, events.TaskGrown{Tasks: len(added.Tasks)})
	d.unblocked = append(d.unblocked, d.tasks[first:]...)
	return nil
}

// fanOut returns a task for each combination. They are numbered, since their values may be a model's text.
func (r *Run) fanOut(t *task) ([]proto.TaskSpec, error) {
	scope := r.scope(t)
	m, err := matrix.Resolve(t.spec.Fan.Matrix, func(template string) (string, error) { return expr.Render(template, scope) })
	if err != nil {
		return nil, err
	}
	combinations, err := matrix.Combinations(m)
	if err != nil {
		return nil, fmt.Errorf("matrix: %w", err)
	}
	specs, names := make([]proto.TaskSpec, len(combinations)), r.freeNames(t.spec.Name, len(combinations))
	for i, values := range combinations {
		specs[i] = *t.spec.Fan.Each
		specs[i].Name, specs[i].Group, specs[i].Matrix = names[i], t.spec.Name, values
	}
	return specs, nil
}

// freeNames returns the first n of stem-1, stem-2 and so on that the run does not have.
func (r *Run) freeNames(stem string, n int) (names []string) {
	for i := 1; len(names) < n; i++ {
		if name := stem + "-" + strconv.Itoa(i); !r.has(name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *Run) has(name string) bool { return r.byName[name] != nil || r.groups[name] != nil }

// instantiate returns the tasks of the workflow that a task uses, as OUTER.INNER, or as OUTER-2.INNER and so on if those names are taken.
func (r *Run) instantiate(t *task) events.TasksAdded {
	specs, f := slices.Clone(r.Plan.Subflows[t.spec.Uses].Tasks), &frame{prefix: t.spec.Name + "."}
	taken := func(spec proto.TaskSpec) bool {
		return r.has(f.qualify(spec.Name)) || spec.Group != "" && r.has(f.qualify(spec.Group))
	}
	for n := 2; slices.ContainsFunc(specs, taken); n++ {
		f.prefix = t.spec.Name + "-" + strconv.Itoa(n) + "."
	}
	for i := range specs {
		spec := &specs[i]
		spec.Name = f.qualify(spec.Name)
		renderField(&spec.Needs, f.qualify)
		if spec.Group != "" {
			spec.Group = f.qualify(spec.Group)
		}
	}
	return events.TasksAdded{Tasks: specs, Prefix: f.prefix}
}

// size is what the first of a run's tasks add up to. It is worked out only for a run that grows.
type size struct{ tasks, needs, bytes int }

func (s *size) add(spec *proto.TaskSpec) {
	s.tasks, s.needs, s.bytes = s.tasks+1, s.needs+len(spec.Needs), s.bytes+spec.Size()
}

func (r *Run) checkRoom(specs []proto.TaskSpec) error {
	for _, t := range r.tasks[r.size.tasks:] {
		r.size.add(t.spec)
	}
	grown := r.size
	for i := range specs {
		before := grown.bytes
		grown.add(&specs[i])
		switch {
		case len(specs[i].Name) > maxGrownName:
			return fmt.Errorf("it would add a task whose name has more than %d bytes: %s", maxGrownName, specs[i].Name)
		case grown.bytes-before > proto.MaxTaskBytes:
			return fmt.Errorf("it would add a task with more than the limit of %d bytes of text", proto.MaxTaskBytes)
		case grown.tasks > proto.MaxTasks || grown.needs > proto.MaxNeeds || grown.bytes > proto.MaxPlanBytes:
			return fmt.Errorf("its %d tasks would take the run past the limit of %d tasks, %d needs or %d MiB",
				len(specs), proto.MaxTasks, proto.MaxNeeds, proto.MaxPlanBytes>>20)
		}
	}
	return nil
}

// join ends a task whose growth has ended, as the worst of that did. A task that its own condition has skipped is no fault.
func (d *decision) join(t *task) {
	var failed, cancelled *task
	for _, inner := range slices.Backward(t.growth.tasks) {
		switch {
		case inner.status == proto.TaskFailed && !inner.passes() && (failed == nil || !failed.wasRefused()):
			failed = inner
		case inner.status == proto.TaskCancelled:
			cancelled = inner
		}
	}
	switch culprit := cmp.Or(failed, cancelled); {
	case culprit == nil:
		d.judge(t, d.outcomeOf(t))
	case failed == nil || d.cancelling != nil:
		d.stop(t, proto.CauseCancelled, culprit.result.Reason)
	default:
		d.stop(t, failed.result.Cause, fmt.Sprintf("%s failed: %s", failed.spec.Name, failed.result.Reason))
	}
}

// outcomeOf returns the result of a task whose growth has succeeded, with a used workflow's outputs.
func (r *Run) outcomeOf(t *task) (result proto.Result) {
	used := r.Plan.Subflows[t.spec.Uses]
	if used == nil || len(used.Outputs) == 0 {
		return result
	}
	result.Outputs = map[string]string{}
	scope, bytes := r.scopeIn(t.growth.frame), 0
	for _, key := range slices.Sorted(maps.Keys(used.Outputs)) {
		value, err := expr.Render(used.Outputs[key], scope)
		bytes += len(value)
		if err == nil && bytes > proto.MaxReportBytes {
			err = fmt.Errorf("the outputs have more than %d bytes together", proto.MaxReportBytes)
		}
		if err != nil {
			return proto.Result{Cause: proto.CauseOutput, Reason: fmt.Sprintf("outputs.%s of %s: %v", key, t.spec.Uses, err)}
		}
		result.Outputs[key] = value
	}
	return result
}
