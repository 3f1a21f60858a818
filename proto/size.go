package proto

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// ItemBytes is roughly what an item of a list or a map costs besides its text.
const ItemBytes = 16

// Size returns about how many bytes the task's text takes, apart from its needs.
func (t *TaskSpec) Size() (n int) {
	for _, f := range textFields() {
		// Each begins with a pointer, and most are nil. Asking reflect that would be the largest cost of planning a task.
		if *(*unsafe.Pointer)(unsafe.Add(unsafe.Pointer(t), f.offset)) != nil {
			n += textBytes(reflect.ValueOf(t).Elem().FieldByIndex(f.index))
		}
	}
	return n
}

// place is where a field lies in the whole task.
type place struct {
	index  []int
	offset uintptr
}

// textFields are those that [TaskSpec.Size] counts.
var textFields = sync.OnceValue(func() []place { return textFieldsIn(reflect.TypeFor[TaskSpec](), place{}) })

func textFieldsIn(t reflect.Type, outer place) (all []place) {
	for f := range t.Fields() {
		at := place{slices.Concat(outer.index, f.Index), outer.offset + f.Offset}
		switch f.Type.Kind() {
		case reflect.Struct:
			all = append(all, textFieldsIn(f.Type, at)...)
		case reflect.String, reflect.Pointer, reflect.Slice, reflect.Map:
			if f.Name != "Needs" {
				all = append(all, at)
			}
		}
	}
	return all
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
