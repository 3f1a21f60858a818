package proto

import (
	"reflect"
	"slices"
	"sync"
)

// ItemBytes is roughly what an item of a list or a map costs besides its text.
const ItemBytes = 16

// Size returns about how many bytes the task's text takes, apart from its needs.
func (t *TaskSpec) Size() (n int) {
	v := reflect.ValueOf(t).Elem()
	for _, i := range textFields() {
		if field := v.Field(i); field.Kind() == reflect.String {
			n += field.Len()
		} else if !field.IsZero() {
			n += textBytes(field)
		}
	}
	return n
}

// textFields has the indexes of the fields that [TaskSpec.Size] counts. It leaves out those that are only numbers.
var textFields = sync.OnceValue(func() (indexes []int) {
	for f := range reflect.TypeFor[TaskSpec]().Fields() {
		if f.Name != "Needs" && holdsText(f.Type) {
			indexes = append(indexes, f.Index[0])
		}
	}
	return indexes
})

func holdsText(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		return slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return holdsText(f.Type) })
	}
	return slices.Contains([]reflect.Kind{reflect.String, reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind())
}

func textBytes(v reflect.Value) (n int) {
	switch v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Pointer:
		return textBytes(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields also describes each field, which planning cannot afford.
			n += textBytes(v.Field(i))
		}
	case reflect.Slice:
		for i := range v.Len() {
			n += ItemBytes + textBytes(v.Index(i))
		}
	case reflect.Map:
		for entries := v.MapRange(); !v.IsNil() && entries.Next(); {
			n += ItemBytes + textBytes(entries.Key()) + textBytes(entries.Value())
		}
	}
	return n
}
