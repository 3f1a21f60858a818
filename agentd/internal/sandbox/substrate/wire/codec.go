// Package wire is as much of Agent Substrate's gRPC API as a device uses.
//
// It links neither grpc-go nor protobuf's reflection, whose initialisation every
// start of ax would pay for, a sandbox's included. Its tests run against both.
package wire

import (
	"fmt"
	"reflect"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// A message is a struct whose `pb` tags are field numbers. Its fields are
// strings, bytes, booleans, integers, messages, pointers to messages, and slices of those.

func numberOf(f reflect.StructField) protowire.Number {
	n, _ := strconv.ParseInt(f.Tag.Get("pb"), 10, 32)
	return protowire.Number(n)
}

func repeated(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8
}

// Marshal encodes a message, or the one that a pointer points to.
func Marshal(message any) (data []byte) {
	for field, value := range reflect.Indirect(reflect.ValueOf(message)).Fields() {
		if repeated(field.Type) {
			for i := range value.Len() {
				data = appendValue(data, numberOf(field), value.Index(i))
			}
		} else if !value.IsZero() {
			data = appendValue(data, numberOf(field), value)
		}
	}
	return data
}

func appendValue(data []byte, n protowire.Number, v reflect.Value) []byte {
	var content []byte
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return protowire.AppendVarint(protowire.AppendTag(data, n, protowire.VarintType), protowire.EncodeBool(v.Bool()))
	case v.CanInt():
		return protowire.AppendVarint(protowire.AppendTag(data, n, protowire.VarintType), uint64(v.Int()))
	case kind == reflect.String:
		content = []byte(v.String())
	case kind == reflect.Slice:
		content = v.Bytes()
	default:
		content = Marshal(v.Interface())
	}
	return protowire.AppendBytes(protowire.AppendTag(data, n, protowire.BytesType), content)
}

// Unmarshal decodes into the message that into points to. It skips unknown fields, and shares memory with data.
func Unmarshal(data []byte, into any) error {
	message := reflect.ValueOf(into).Elem()
	for len(data) > 0 {
		n, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return protowire.ParseError(size)
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		for field, value := range message.Fields() {
			if numberOf(field) != n {
				continue
			}
			if repeated(field.Type) {
				value.Set(reflect.Append(value, reflect.Zero(field.Type.Elem())))
				value = value.Index(value.Len() - 1)
			}
			if err := setValue(value, kind, data[tagSize:size]); err != nil {
				return fmt.Errorf("%s: %w", field.Name, err)
			}
		}
		data = data[size:]
	}
	return nil
}

func setValue(v reflect.Value, kind protowire.Type, data []byte) error {
	numeric := v.Kind() == reflect.Bool || v.CanInt()
	if numeric && kind != protowire.VarintType || !numeric && kind != protowire.BytesType {
		return fmt.Errorf("it has the wire type %d", kind)
	}
	number, _ := protowire.ConsumeVarint(data)
	content, _ := protowire.ConsumeBytes(data)
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(number != 0)
	case reflect.String:
		v.SetString(string(content))
	case reflect.Slice:
		v.SetBytes(content)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return Unmarshal(content, v.Interface())
	case reflect.Struct:
		return Unmarshal(content, v.Addr().Interface())
	default:
		v.SetInt(int64(number))
	}
	return nil
}
