// Package matrix works out the combinations of a task's matrix.
package matrix

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/axcrew/axcrew/proto"
)

// maxComparisons bounds the work that include and exclude take.
const maxComparisons = 10_000_000

// ErrTooMany is returned for a matrix that is past a limit, however many of its combinations are excluded.
var ErrTooMany = errors.New("it has too many combinations")

// Combinations returns the values of each of a matrix's tasks. The last key varies fastest.
//
// An entry of Exclude removes the combinations that have all its values. An entry of Include then adds
// its values to each combination whose own it agrees with or, if there is none, is a combination by itself.
func Combinations(m proto.Matrix) ([]map[string]string, error) {
	n := min(len(m.Axes), 1)
	for _, axis := range m.Axes {
		n = min(n*len(axis.Values), proto.MaxTasks+1)
	}
	if n > proto.MaxTasks || n*(len(m.Include)+len(m.Exclude)) > maxComparisons {
		return nil, ErrTooMany
	}
	all := make([]map[string]string, 0, n)
	for i := range n {
		values, rest := make(map[string]string, len(m.Axes)), i
		for _, axis := range slices.Backward(m.Axes) {
			values[axis.Key], rest = axis.Values[rest%len(axis.Values)], rest/len(axis.Values)
		}
		if !slices.ContainsFunc(m.Exclude, func(entry map[string]string) bool { return proto.Labels(values).Has(entry) }) {
			all = append(all, values)
		}
	}
	return include(all, m), nil
}

func include(product []map[string]string, m proto.Matrix) []map[string]string {
	all := product
	for _, entry := range m.Include {
		own := proto.Labels{}
		for _, axis := range m.Axes {
			if value, ok := entry[axis.Key]; ok {
				own[axis.Key] = value
			}
		}
		placed := false
		for _, values := range product {
			if proto.Labels(values).Has(own) {
				maps.Copy(values, entry)
				placed = true
			}
		}
		if !placed {
			all = append(all, entry)
		}
	}
	return all
}

// Resolve returns a matrix with the values that its templates give. render fills one in.
func Resolve(m proto.Matrix, render func(template string) (string, error)) (_ proto.Matrix, err error) {
	m.Axes = slices.Clone(m.Axes)
	for i, axis := range m.Axes {
		if axis.List == "" {
			continue
		}
		items, err := list[json.RawMessage](axis.List, render)
		if err != nil {
			return m, fmt.Errorf("matrix.%s: %w", axis.Key, err)
		}
		for _, item := range items {
			m.Axes[i].Values = append(m.Axes[i].Values, proto.JSONAsText(item))
		}
	}
	if m.Include, err = entries(m.Include, m.IncludeList, render); err != nil {
		return m, fmt.Errorf("matrix.include: %w", err)
	}
	if m.Exclude, err = entries(m.Exclude, m.ExcludeList, render); err != nil {
		return m, fmt.Errorf("matrix.exclude: %w", err)
	}
	return m, nil
}

func entries(written []map[string]string, template string, render func(string) (string, error)) ([]map[string]string, error) {
	if template == "" {
		return written, nil
	}
	objects, err := list[map[string]json.RawMessage](template, render)
	all := make([]map[string]string, len(objects))
	for i, object := range objects {
		if len(object) == 0 {
			return nil, errors.New("each item must be an object with some values")
		}
		all[i] = map[string]string{}
		for key, value := range object {
			all[i][key] = proto.JSONAsText(value)
		}
	}
	return all, err
}

func list[T any](template string, render func(string) (string, error)) (items []T, err error) {
	text, err := render(template)
	switch {
	case err != nil:
		return nil, err
	case json.Unmarshal([]byte(text), &items) != nil || items == nil:
		return nil, fmt.Errorf("%.60q is not a list that it can take", text)
	case len(items) > proto.MaxListItems:
		return nil, fmt.Errorf("the list has %d items, and the limit is %d", len(items), proto.MaxListItems)
	}
	return items, nil
}
