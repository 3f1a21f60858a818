package expr

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Everything in a scope is text. It becomes a number or a boolean where one is
// called for, and it is an error if it does not spell one.

func evalAs[T any](eval evaluator, s *Scope, as func(any) (T, error)) (T, error) {
	v, err := eval(s)
	if err != nil {
		var zero T
		return zero, err
	}
	return as(v)
}

func toText(v any) (string, error) {
	if n, ok := v.(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64), nil
	}
	if text, ok := v.(string); ok {
		return text, nil
	}
	if text, ok := v.(document); ok {
		return string(text), nil
	}
	return strconv.FormatBool(v == true), nil
}

func toNumber(v any) (float64, error) {
	if n, ok := v.(float64); ok {
		return n, nil
	}
	text, _ := toText(v)
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !finite(n) {
		return 0, fmt.Errorf("%.40q is not a number", text)
	}
	return n, nil
}

func finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

func toBool(v any) (bool, error) {
	text, _ := toText(v)
	switch word := strings.TrimSpace(text); {
	case strings.EqualFold(word, "true"):
		return true, nil
	case strings.EqualFold(word, "false"):
		return false, nil
	}
	return false, fmt.Errorf("%.40q is neither true nor false", text)
}

// equal compares two texts exactly, and otherwise as the type of the side that is not text.
func equal(a, b any) (bool, error) {
	if _, isText := a.(string); isText {
		a, b = b, a
	}
	switch a := a.(type) {
	case float64:
		n, err := toNumber(b)
		return a == n, err
	case bool:
		holds, err := toBool(b)
		return a == holds, err
	case document:
		text, err := toText(b)
		return string(a) == text, err
	}
	return a == b, nil
}
