// Package expr evaluates the expressions of a workflow: the ${{ }} in its text,
// and the conditions of its tasks.
//
// The syntax is a subset of expr-lang's that has no loops, clock or randomness.
// The same text and scope always give the same result, at a bounded cost.
package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/axcrew/axcrew/proto"
	"github.com/axcrew/axcrew/proto/lazy"
)

// Open and Close enclose an expression in text.
const (
	Open  = "${{"
	Close = "}}"
)

// Scope is what an expression can see.
type Scope struct {
	Params, Matrix map[string]string
	// Event is what a Trigger's params are filled in from.
	Event         map[string]string
	RunID, RunURL string
	// Task finds a task or a matrix upstream. It may be nil.
	Task func(name string) (Task, bool)
	// Success is whether all of the task's needs completed, and Failure whether
	// some task upstream failed. After a skipped need, neither holds.
	Success, Failure bool
}

// Task is what an expression can see of another task.
type Task struct {
	Status string
	Output func(key string) (string, bool)
}

var errTooLong = fmt.Errorf("the text would have more than %d bytes", proto.MaxTaskBytes)

// Render replaces each ${{ }} in text with its value. Values are not read
// again, so one that holds ${{ }} stays text, and ${{ '${{' }} writes the opener.
func Render(text string, s Scope) (string, error) {
	if !strings.Contains(text, Open) {
		return text, nil
	}
	t, err := ParseTemplate(text)
	if err != nil {
		return "", err
	}
	return t.Render(s)
}

// Always reports whether a condition calls always().
func Always(condition string) bool {
	if !strings.Contains(condition, "always") {
		return false
	}
	e, err := Parse(condition)
	return err == nil && e.always
}

// Test evaluates a condition, which has no ${{ }} around it. One that mentions neither
// success(), failure(), always() nor a task's status holds only if success() does too.
func Test(condition string, s Scope) (bool, error) {
	e, err := Parse(condition)
	if err != nil {
		return false, err
	}
	if !e.readsStatus && !s.Success {
		return false, nil
	}
	return e.holds(s)
}

// Holds evaluates a condition as it is written, with no success() implied.
func Holds(condition string, s Scope) (bool, error) {
	e, err := Parse(condition)
	if err != nil {
		return false, err
	}
	return e.holds(s)
}

func (e *Expression) holds(s Scope) (bool, error) {
	holds, err := evalAs(e.eval, &s, toBool)
	return holds, e.explain(err)
}

// TestAny reports whether a condition can hold for some task of a matrix whose values are not known yet.
func TestAny(condition string, s Scope) (bool, error) {
	e, err := Parse(condition)
	if err == nil && slices.ContainsFunc(e.references, func(r reference) bool { return r.source == Matrix }) {
		return e.readsStatus || s.Success, nil
	}
	return Test(condition, s)
}

// Template is text with expressions in it.
type Template struct {
	// Expressions has one item fewer than literals, and goes between them.
	Expressions []*Expression
	literals    []string
}

// closer finds the end of an expression, and the quoted text that could be mistaken for it.
var closer = lazy.Regexp(quoted + `|\}\}`)

// ParseTemplate checks the syntax of every expression in text.
func ParseTemplate(text string) (*Template, error) {
	t := &Template{}
	for {
		literal, rest, found := strings.Cut(text, Open)
		t.literals = append(t.literals, literal)
		if !found {
			return t, nil
		}
		source, after, closed := cutExpression(rest)
		if !closed {
			return nil, errors.New("${{ has no }} to close it. To write the characters themselves, use ${{ '${{' }}")
		}
		e, err := Parse(source)
		if err != nil {
			return nil, err
		}
		t.Expressions, text = append(t.Expressions, e), after
	}
}

func cutExpression(text string) (source, after string, closed bool) {
	window := text[:min(len(text), maxSource+len(Close))]
	for at := 0; ; {
		match := closer().FindStringIndex(window[at:])
		if match == nil {
			// Either nothing closes it, or it is too long, which Parse will say.
			return strings.Cut(text, Close)
		}
		if end := at + match[1]; window[at+match[0]:end] == Close {
			return text[:end-len(Close)], text[end:], true
		}
		at += match[1]
	}
}

// Render fills in the template.
func (t *Template) Render(s Scope) (string, error) {
	var out strings.Builder
	out.WriteString(t.literals[0])
	for i, e := range t.Expressions {
		text, err := evalAs(e.eval, &s, toText)
		if err != nil {
			return "", e.explain(err)
		}
		if out.Len()+len(text)+len(t.literals[i+1]) > proto.MaxTaskBytes {
			return "", errTooLong
		}
		out.WriteString(text)
		out.WriteString(t.literals[i+1])
	}
	return out.String(), nil
}

// Unwrap returns a condition without the ${{ }} that may enclose the whole of it.
func Unwrap(condition string) string {
	condition = strings.TrimSpace(condition)
	if rest, ok := strings.CutPrefix(condition, Open); ok {
		if source, after, closed := cutExpression(rest); closed && after == "" {
			return strings.TrimSpace(source)
		}
	}
	return condition
}
