package botocore

import (
	"encoding/json"
	"reflect"
	"time"
)

// Fill sets the fields of an SDK output from a reply as botocore parsed it, decoded from JSON. It passes over what the
// output has no field for, and over unions and streams.
func Fill(output, reply any) { fill(reflect.ValueOf(output).Elem(), reply) }

func fill(into reflect.Value, from any) {
	if from == nil {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	if into.Type() == reflect.TypeFor[time.Time]() {
		into.Set(reflect.ValueOf(timeOf(from)))
		return
	}
	switch from := from.(type) {
	case map[string]any:
		fillObject(into, from)
	case []any:
		if into.Kind() == reflect.Slice {
			into.Set(reflect.MakeSlice(into.Type(), len(from), len(from)))
			for index, item := range from {
				fill(into.Index(index), item)
			}
		}
	case float64:
		if into.CanInt() || into.CanFloat() {
			into.Set(reflect.ValueOf(from).Convert(into.Type()))
		}
	default:
		if scalar := reflect.ValueOf(from); scalar.Kind() == into.Kind() {
			into.Set(scalar.Convert(into.Type()))
		}
	}
}

func fillObject(into reflect.Value, from map[string]any) {
	switch into.Kind() { //nolint:exhaustive // No other takes an object.
	case reflect.Struct:
		for name, value := range from {
			if field := fieldOf(into, name); field.IsValid() {
				fill(field, value)
			}
		}
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for key, value := range from {
			item := reflect.New(into.Type().Elem()).Elem()
			fill(item, value)
			into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), item)
		}
	case reflect.String:
		// botocore decodes the policies that IAM sends as text.
		text, _ := json.Marshal(from) // It came from JSON.
		into.SetString(string(text))
	}
}

// timeOf reads a time that was recorded in its parts.
func timeOf(recorded any) time.Time {
	parts, _ := recorded.(map[string]any)
	part := func(name string) int {
		number, _ := parts[name].(float64)
		return int(number)
	}
	return time.Date(part("year"), time.Month(part("month")), part("day"), part("hour"), part("minute"), part("second"), 0, time.UTC)
}
