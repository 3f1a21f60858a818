package dag

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/dag/expr"
	"github.com/axcrew/axcrew/proto"
)

// frame is a use of one workflow by another. The nil frame is the run's own workflow.
type frame struct {
	// prefix begins the names of its tasks.
	prefix string
	params map[string]string
}

func (f *frame) qualify(name string) string {
	if f == nil {
		return name
	}
	return f.prefix + name
}

// scope returns what the task's expressions can see.
func (r *Run) scope(t *task) expr.Scope {
	s := r.scopeIn(t.frame)
	s.Matrix, s.Success, s.Failure = t.spec.Matrix, true, t.followsFailure()
	if len(t.needs) > 0 || t.isOfFan() {
		s.Success = firstIncomplete(t.upstream()) == nil
	} else {
		s.Failure = false // a used workflow starts with a clean slate
	}
	return s
}

func (r *Run) scopeIn(f *frame) expr.Scope {
	s := expr.Scope{Params: r.Plan.Params, RunID: string(r.id), RunURL: r.URL, Task: func(name string) (expr.Task, bool) {
		t := r.find(f, name)
		switch {
		case t != nil && t.spec.Fan == nil:
			return seen(t.status, t.result), true
		case t != nil && t.growth == nil:
			return seen(t.status, proto.Result{}), true
		case t == nil && r.groups[f.qualify(name)] == nil:
			return expr.Task{}, false
		}
		return seenTogether(r.named(f, name)), true
	}}
	if f != nil {
		s.Params = f.params
	}
	return s
}

// ownScope is [Run.scope] for a task that is about to end with a result, and can read that by its own or its matrix's name.
func (r *Run) ownScope(t *task, result proto.Result) expr.Scope {
	s, status := r.scope(t), proto.TaskCompleted
	s.Success, s.Failure = result.Cause == "", result.Cause != ""
	if s.Failure {
		status = proto.TaskFailed
	}
	upstream := s.Task
	s.Task = func(name string) (expr.Task, bool) {
		if whole := t.frame.qualify(name); whole == t.spec.Name || whole == t.spec.Group {
			return seen(status, result), true
		}
		return upstream(name)
	}
	return s
}

func seen(status proto.TaskStatus, result proto.Result) expr.Task {
	return expr.Task{Status: string(status), Output: func(key string) (string, bool) {
		value, ok := result.Outputs[key]
		return value, ok
	}}
}

// seenTogether shows a matrix as one task. Its status is the worst, and each output a JSON list, with null for a task that lacks it.
func seenTogether(tasks []*task) expr.Task {
	status := proto.TaskCompleted
	for _, worse := range []proto.TaskStatus{proto.TaskSkipped, proto.TaskCancelled, proto.TaskFailed} {
		if slices.ContainsFunc(tasks, func(t *task) bool { return t.status == worse }) {
			status = worse
		}
	}
	return expr.Task{Status: string(status), Output: func(key string) (string, bool) {
		items, found := make([]string, len(tasks)), len(tasks) == 0
		for i, t := range tasks {
			value, ok := t.result.Outputs[key]
			switch {
			case !ok:
				items[i] = "null"
			case proto.OutputIsJSON(t.spec.Outputs[key]) && json.Valid([]byte(value)):
				items[i] = value
			default:
				items[i] = expr.Quote(value)
			}
			found = found || ok
		}
		return "[" + strings.Join(items, ",") + "]", found
	}}
}
