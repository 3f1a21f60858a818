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
	Run                  // run.id, run.url
	Event                // event.FIELD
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
	if _, named := node.(*ast.IdentifierNode); !named {
		return e.compileMembers(node, parts)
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
	case root == "event" && len(path) == 1:
		r.source = Event
	case root == "run" && len(path) == 1 && (is("id")(path[0]) || is("url")(path[0])):
		r.source = Run
	case root == "tasks" && outputs > 0 && outputs < len(path)-1:
		r.source, r.name, r.key = Output, parts[:outputs], parts[outputs+1:]
	case root == "tasks" && len(path) > 1 && is("status")(path[len(path)-1]):
		r.source, r.name, e.readsStatus = Status, parts[:len(path)-1], true
	default:
		return nil, fmt.Errorf("%s is not params.NAME, matrix.NAME, run.id, run.url, tasks.NAME.status or tasks.NAME.outputs.KEY. Text needs quotes", root)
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
	all, err := texts(parts, s)
	return strings.Join(all, "."), err
}

func texts(parts []evaluator, s *Scope) ([]string, error) {
	all := make([]string, len(parts))
	for i, part := range parts {
		var err error
		if all[i], err = evalAs(part, s, toText); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r reference) read(s *Scope) (any, error) {
	name, err := dotted(r.name, s)
	switch {
	case err != nil:
		return nil, err
	case r.source == Param:
		return lookUp(in(s.Params), name, "there is no parameter")
	case r.source == Matrix:
		return lookUp(in(s.Matrix), name, "the task's matrix has no")
	case r.source == Event:
		return lookUp(in(s.Event), name, "the event has no")
	case r.source == Run && name == "id":
		return s.RunID, nil
	case r.source == Run:
		return s.RunURL, nil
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
	return lookUp(task.Output, key, fmt.Sprintf("task %q (%s) has no output", name, task.Status))
}

func in(values map[string]string) func(string) (string, bool) {
	return func(key string) (string, bool) {
		value, ok := values[key]
		return value, ok
	}
}

// lookUp finds a key, or else the longest start of it, whose value is then JSON that has the rest.
func lookUp(find func(string) (string, bool), key, complaint string) (any, error) {
	if value, ok := find(key); ok {
		return value, nil
	}
	for dot := strings.LastIndexByte(key, '.'); dot > 0; dot = strings.LastIndexByte(key[:dot], '.') {
		if text, ok := find(key[:dot]); ok {
			value, _ := fromJSON(text) // other text has no members
			return descend(value, strings.Split(key[dot+1:], "."))
		}
	}
	return nil, missingError(fmt.Sprintf("%s %.200q", complaint, key))
}
