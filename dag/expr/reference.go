package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// Source is the kind of thing that a [Reference] reads.
type Source int

// The sources.
const (
	Param  Source = iota // params.NAME
	Matrix               // matrix.NAME
	Status               // tasks.NAME.status
	Output               // tasks.NAME.outputs.KEY
)

// Reference is something that an expression may read.
type Reference struct {
	Source Source
	// Name is the parameter's, the matrix key's or the task's.
	Name string
	// Defaulted is whether a ?? covers its absence.
	Defaulted bool
}

// reference is a Reference whose name may be computed, as in tasks["build-" + matrix.os].
type reference struct {
	source    Source
	name, key []evaluator
	defaulted bool
}

// missingError is the failure that ?? recovers from.
type missingError string

func (m missingError) Error() string { return string(m) + ". To give a default, add ?? 'value'" }

// References lists what the expression may read. Computed names can use only
// parameters and the matrix, so s needs no more than those.
func (e *Expression) References(s Scope) ([]Reference, error) {
	refs := make([]Reference, len(e.references))
	for i, r := range e.references {
		name, err := dotted(r.name, &s)
		if err != nil {
			return refs[:i], e.explain(err)
		}
		refs[i] = Reference{r.source, name, r.defaulted}
	}
	return refs, nil
}

func (e *Expression) compileReference(node ast.Node) (evaluator, error) {
	var path []ast.Node
	for m, ok := node.(*ast.MemberNode); ok; m, ok = node.(*ast.MemberNode) {
		path, node = append(path, m.Property), m.Node
	}
	slices.Reverse(path)
	before := len(e.references)
	parts, err := e.compileAll(path...)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(e.references[before:], func(r reference) bool { return r.source >= Status }) {
		return nil, errors.New("a name in [ ] can be built only from params and matrix")
	}

	r := reference{name: parts, defaulted: e.defaulted > 0}
	root, outputs := node.String(), slices.IndexFunc(path[min(1, len(path)):], is("outputs"))+1
	switch {
	case root == "params" && len(path) > 0:
		r.source = Param
	case root == "matrix" && len(path) > 0:
		r.source = Matrix
	case root == "tasks" && outputs > 0 && outputs < len(path)-1:
		r.source, r.name, r.key = Output, parts[:outputs], parts[outputs+1:]
	case root == "tasks" && len(path) > 1 && is("status")(path[len(path)-1]):
		r.source, r.name, e.readsStatus = Status, parts[:len(path)-1], true
	default:
		return nil, fmt.Errorf("%s is not params.NAME, matrix.NAME, tasks.NAME.status or tasks.NAME.outputs.KEY. Text needs quotes", root)
	}
	e.references = append(e.references, r)
	return r.read, nil
}

func is(word string) func(ast.Node) bool {
	return func(n ast.Node) bool {
		s, ok := n.(*ast.StringNode)
		return ok && s.Value == word
	}
}

// dotted joins the parts of a name, which may itself hold dots, as test-1.26 does.
func dotted(parts []evaluator, s *Scope) (string, error) {
	texts := make([]string, len(parts))
	for i, part := range parts {
		var err error
		if texts[i], err = evalAs(part, s, toText); err != nil {
			return "", err
		}
	}
	return strings.Join(texts, "."), nil
}

func (r reference) read(s *Scope) (any, error) {
	name, err := dotted(r.name, s)
	switch {
	case err != nil:
		return nil, err
	case r.source == Param:
		return lookUp(s.Params, name, "there is no parameter")
	case r.source == Matrix:
		return lookUp(s.Matrix, name, "the task's matrix has no")
	}
	var task Task
	found := s.Task != nil
	if found {
		task, found = s.Task(name)
	}
	switch {
	case !found:
		return nil, missingError(fmt.Sprintf("there is no task %.200q upstream", name))
	case r.source == Status:
		return task.Status, nil
	}
	key, err := dotted(r.key, s)
	if err != nil {
		return nil, err
	}
	return lookUp(task.Outputs, key, fmt.Sprintf("task %q (%s) has no output", name, task.Status))
}

func lookUp(values map[string]string, key, complaint string) (any, error) {
	if value, ok := values[key]; ok {
		return value, nil
	}
	return nil, missingError(fmt.Sprintf("%s %.200q", complaint, key))
}
