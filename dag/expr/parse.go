package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/axcrew/axcrew/proto/lazy"
)

// Limits on one expression.
const (
	maxSource = 4096
	maxNodes  = 256
)

// Expression is a parsed expression.
type Expression struct {
	source string
	eval   evaluator
	// references are in the order of the source.
	references  []reference
	readsStatus bool
	// always is whether it calls always().
	always bool
	nodes  int
	// defaulted is above zero while the left side of a ?? is being compiled.
	defaulted int
}

// evaluator gives a string, a float64, a bool or a [document].
type evaluator func(*Scope) (any, error)

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"

// member finds ".name", and the quoted text and numbers that could be mistaken for one.
var member = lazy.Regexp(quoted + `|\d+\.\d+|\.[^\s.,()\[\]{}'"=!<>&|?:+*/%]+`)

// Parse checks the syntax of an expression that has no ${{ }} around it.
func Parse(source string) (*Expression, error) {
	if len(source) > maxSource {
		return nil, fmt.Errorf("an expression can have at most %d bytes", maxSource)
	}
	e := &Expression{source: strings.TrimSpace(source)}
	if e.source == "" {
		return nil, errors.New("the expression is empty")
	}
	// The parser would read tasks.test-linux as a subtraction.
	tree, err := parser.Parse(member().ReplaceAllStringFunc(e.source, func(token string) string {
		if name, ok := strings.CutPrefix(token, "."); ok {
			return "[" + strconv.Quote(name) + "]"
		}
		return token
	}))
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		err = errors.New(strings.Replace(syntax.Message, "token EOF", "end", 1))
	}
	if err == nil {
		e.eval, err = e.compile(tree.Node)
	}
	if err != nil {
		return nil, e.explain(err)
	}
	return e, nil
}

func (e *Expression) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("in `%s`: %w", e.source, err)
}

func (e *Expression) compile(node ast.Node) (evaluator, error) {
	// The parser shares subtrees, so its own count of nodes does not bound the work.
	if e.nodes++; e.nodes > maxNodes {
		return nil, fmt.Errorf("an expression can have at most %d parts", maxNodes)
	}
	switch n := node.(type) {
	case *ast.StringNode:
		return constant(n.Value), nil
	case *ast.IntegerNode:
		return constant(float64(n.Value)), nil
	case *ast.FloatNode:
		return constant(n.Value), nil
	case *ast.BoolNode:
		return constant(n.Value), nil
	case *ast.IdentifierNode, *ast.MemberNode:
		return e.compileReference(n)
	case *ast.UnaryNode:
		return e.compileCall(unary, n.Operator, n.Node)
	case *ast.BinaryNode:
		return e.compileBinary(n)
	case *ast.ConditionalNode:
		return e.compileChoice(n.Cond, n.Exp1, n.Exp2, nil)
	case *ast.BuiltinNode:
		return e.compileCall(functions, n.Name, n.Arguments...)
	case *ast.CallNode:
		return e.compileCall(functions, n.Callee.String(), n.Arguments...)
	}
	return nil, fmt.Errorf("%s is not something that a workflow's expressions have", node)
}

func constant(v any) evaluator { return func(*Scope) (any, error) { return v, nil } }

func (e *Expression) compileAll(nodes ...ast.Node) ([]evaluator, error) {
	all := make([]evaluator, len(nodes))
	for i, node := range nodes {
		var err error
		if all[i], err = e.compile(node); err != nil {
			return nil, err
		}
	}
	return all, nil
}
