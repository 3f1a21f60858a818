package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/axcrew/axcrew/proto"
)

// function is a function, or an operator that always evaluates all of its operands.
type function struct {
	arity       int
	readsStatus bool
	apply       func(s *Scope, args []any) (any, error)
}

var functions = map[string]function{
	"success": ofStatus(func(s *Scope) bool { return s.Success }),
	"failure": ofStatus(func(s *Scope) bool { return s.Failure }),
	"always":  ofStatus(func(*Scope) bool { return true }),
	"lower":   ofOne(toText, strings.ToLower),
	"upper":   ofOne(toText, strings.ToUpper),
	"trim":    ofOne(toText, strings.TrimSpace),
	"len":     conversion(length),
	"number":  conversion(toNumber),
	"toJSON":  conversion(toJSON),
	"fromJSON": conversion(func(v any) (any, error) {
		text, _ := toText(v)
		return fromJSON(text)
	}),
}

var unary = map[string]function{
	"!":   ofOne(toBool, func(b bool) bool { return !b }),
	"not": ofOne(toBool, func(b bool) bool { return !b }),
	"-":   ofOne(toNumber, func(n float64) float64 { return 0 - n }),
}

var binary = map[string]function{
	"==":         {arity: 2, apply: func(_ *Scope, v []any) (any, error) { return equal(v[0], v[1]) }},
	"+":          {arity: 2, apply: add},
	"<":          ofTwo(toNumber, func(a, b float64) bool { return a < b }),
	"<=":         ofTwo(toNumber, func(a, b float64) bool { return a <= b }),
	">":          ofTwo(toNumber, func(a, b float64) bool { return a > b }),
	">=":         ofTwo(toNumber, func(a, b float64) bool { return a >= b }),
	"-":          ofTwo(toNumber, func(a, b float64) float64 { return a - b }),
	"*":          ofTwo(toNumber, func(a, b float64) float64 { return a * b }),
	"/":          ofTwo(toNumber, func(a, b float64) float64 { return a / b }),
	"%":          ofTwo(toNumber, math.Mod),
	"contains":   ofTwo(toText, strings.Contains),
	"startsWith": ofTwo(toText, strings.HasPrefix),
	"endsWith":   ofTwo(toText, strings.HasSuffix),
}

func ofStatus(f func(*Scope) bool) function {
	return function{readsStatus: true, apply: func(s *Scope, _ []any) (any, error) { return f(s), nil }}
}

func conversion[T any](as func(any) (T, error)) function {
	return ofOne(as, func(v T) T { return v })
}

func ofOne[T, R any](as func(any) (T, error), f func(T) R) function {
	return function{arity: 1, apply: func(_ *Scope, v []any) (any, error) {
		a, err := as(v[0])
		return f(a), err
	}}
}

func ofTwo[T, R any](as func(any) (T, error), f func(a, b T) R) function {
	return function{arity: 2, apply: func(_ *Scope, v []any) (any, error) {
		a, err := as(v[0])
		if err != nil {
			return nil, err
		}
		b, err := as(v[1])
		return f(a, b), err
	}}
}

// add joins two texts, and sums anything else.
func add(s *Scope, v []any) (any, error) {
	a, aIsText := v[0].(string)
	b, bIsText := v[1].(string)
	if !aIsText || !bIsText {
		return ofTwo(toNumber, func(a, b float64) float64 { return a + b }).apply(s, v)
	}
	if len(a)+len(b) > proto.MaxTaskBytes {
		return nil, errTooLong
	}
	return a + b, nil
}

func (e *Expression) compileCall(table map[string]function, name string, operands ...ast.Node) (evaluator, error) {
	f, ok := table[name]
	if !ok {
		return nil, fmt.Errorf("there is no %s here, only %s", name, strings.Join(slices.Sorted(maps.Keys(table)), " "))
	}
	if len(operands) != f.arity {
		return nil, fmt.Errorf("%s takes %d argument(s), not %d", name, f.arity, len(operands))
	}
	e.readsStatus, e.always = e.readsStatus || f.readsStatus, e.always || name == "always"
	args, err := e.compileAll(operands...)
	return func(s *Scope) (any, error) {
		values := make([]any, len(args))
		for i, arg := range args {
			var err error
			if values[i], err = arg(s); err != nil {
				return nil, err
			}
		}
		result, err := f.apply(s, values)
		if n, ok := result.(float64); ok && err == nil && !finite(n) {
			return nil, errors.New("the result is not a number: it divides by zero, or is too large")
		}
		return result, err
	}, err
}

func (e *Expression) compileBinary(n *ast.BinaryNode) (evaluator, error) {
	asBool := func(v any) (any, error) { return toBool(v) }
	switch n.Operator {
	case "&&", "and":
		return e.compileChoice(n.Left, n.Right, &ast.BoolNode{Value: false}, asBool)
	case "||", "or":
		return e.compileChoice(n.Left, &ast.BoolNode{Value: true}, n.Right, asBool)
	case "!=":
		return e.compileCall(unary, "!", &ast.BinaryNode{Operator: "==", Left: n.Left, Right: n.Right})
	case "??":
		return e.compileDefault(n.Left, n.Right)
	case "in":
		return e.compileIn(n.Left, n.Right)
	}
	return e.compileCall(binary, n.Operator, n.Left, n.Right)
}

// compileChoice evaluates only the branch that it takes, and passes it through convert, if any.
func (e *Expression) compileChoice(condition, yes, no ast.Node, convert func(any) (any, error)) (evaluator, error) {
	parts, err := e.compileAll(condition, yes, no)
	return func(s *Scope) (any, error) {
		holds, err := evalAs(parts[0], s, toBool)
		if err != nil {
			return nil, err
		}
		branch := parts[2]
		if holds {
			branch = parts[1]
		}
		if convert == nil {
			return branch(s)
		}
		return evalAs(branch, s, convert)
	}, err
}

func (e *Expression) compileDefault(left, right ast.Node) (evaluator, error) {
	e.defaulted++
	value, err := e.compile(left)
	e.defaulted--
	if err != nil {
		return nil, err
	}
	fallback, err := e.compile(right)
	return func(s *Scope) (any, error) {
		v, err := value(s)
		if _, missing := errors.AsType[missingError](err); missing {
			return fallback(s)
		}
		return v, err
	}, err
}

func (e *Expression) compileIn(item, list ast.Node) (evaluator, error) {
	array, ok := list.(*ast.ArrayNode)
	if !ok {
		return nil, errors.New(`"in" needs a list, such as ["a", "b"]. To look inside text, use "contains"`)
	}
	parts, err := e.compileAll(append([]ast.Node{item}, array.Nodes...)...)
	return func(s *Scope) (any, error) {
		v, err := parts[0](s)
		if err != nil {
			return nil, err
		}
		for _, candidate := range parts[1:] {
			if same, err := evalAs(candidate, s, func(c any) (bool, error) { return equal(v, c) }); same || err != nil {
				return same, err
			}
		}
		return false, nil
	}, err
}
