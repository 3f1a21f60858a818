package proto

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Feature is a field of a task, named by its path in JSON, such as "env.secret". A device
// would ignore a field that its release does not have, so it gets no task that sets one.
type Feature string

// Features returns those of this release, sorted.
func Features() []Feature { return slices.Clone(sortedFeatures()) }

var sortedFeatures = sync.OnceValue(func() []Feature { return slices.Sorted(maps.Keys(featureFields())) })

// featureFields has the indexes of the struct fields that lead to each feature.
var featureFields = sync.OnceValue(func() map[Feature][]int {
	fields := map[Feature][]int{}
	listFields(fields, reflect.TypeFor[TaskSpec](), "", nil)
	return fields
})

func listFields(fields map[Feature][]int, t reflect.Type, prefix string, path []int) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		listFields(fields, t.Elem(), prefix, path)
	case reflect.Struct:
		for i := range t.NumField() {
			field, path := t.Field(i), append(slices.Clip(path), i)
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case field.Tag.Get("feature") == "-":
			case field.Anonymous && name == "":
				listFields(fields, field.Type, prefix, path)
			case field.IsExported() && name != "-":
				name = prefix + cmp.Or(name, field.Name)
				fields[Feature(name)] = path
				listFields(fields, field.Type, name+".", path)
			}
		}
	}
}

// Sets returns those of some of this release's features that the task sets.
func (t *TaskSpec) Sets(features []Feature) (used []Feature) {
	for _, feature := range features {
		if isSet(reflect.ValueOf(t), featureFields()[feature]) {
			used = append(used, feature)
		}
	}
	return used
}

func isSet(v reflect.Value, path []int) bool {
	switch {
	case len(path) == 0 || v.IsZero():
		return !v.IsZero()
	case v.Kind() == reflect.Pointer:
		return isSet(v.Elem(), path)
	case v.Kind() == reflect.Struct:
		return isSet(v.Field(path[0]), path[1:])
	}
	for _, element := range v.Seq2() {
		if isSet(element, path) {
			return true
		}
	}
	return false
}
