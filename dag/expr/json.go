package expr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
)

// document is a JSON list, object or null, in compact form. Where text is called for, it is that text.
type document string

func fromJSON(text string) (any, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text)); err != nil {
		return nil, fmt.Errorf("%.40q is not JSON: %w", text, err)
	}
	if strings.ContainsRune("[{n", rune(compact.Bytes()[0])) {
		return document(compact.String()), nil
	}
	var scalar any
	err := json.Unmarshal(compact.Bytes(), &scalar)
	return scalar, err
}

func toJSON(v any) (string, error) {
	if text, ok := v.(string); ok {
		return Quote(text), nil
	}
	return toText(v)
}

// Quote returns text as a JSON string.
func Quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always can be
	return strings.TrimSuffix(quoted.String(), "\n")
}

// members returns the items of a list by their positions, or the fields of an object. Anything else has none.
func members(v any) map[string]json.RawMessage {
	text, _ := v.(document)
	byKey := map[string]json.RawMessage{}
	var items []json.RawMessage
	if json.Unmarshal([]byte(text), &items) != nil {
		_ = json.Unmarshal([]byte(text), &byKey)
	}
	for i, item := range items {
		byKey[strconv.Itoa(i)] = item
	}
	return byKey
}

// descend follows a path into a value. A null counts as missing.
func descend(v any, path []string) (_ any, err error) {
	for _, key := range path {
		item := string(members(v)[key])
		if item == "" || item == "null" {
			return nil, missingError(fmt.Sprintf("the value has no %.200q", key))
		}
		if v, err = fromJSON(item); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// compileMembers compiles a path into what another expression gives, as in fromJSON(x).name.
func (e *Expression) compileMembers(node ast.Node, keys []evaluator) (evaluator, error) {
	whole, err := e.compile(node)
	return func(s *Scope) (any, error) {
		v, err := whole(s)
		if err != nil {
			return nil, err
		}
		path, err := texts(keys, s)
		if err != nil {
			return nil, err
		}
		return descend(v, path)
	}, err
}

// length counts the members of a list or an object, or the characters of text.
func length(v any) (float64, error) {
	if _, ok := v.(document); ok {
		return float64(len(members(v))), nil
	}
	text, err := toText(v)
	return float64(utf8.RuneCountInString(text)), err
}
