package kit

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// To returns a T that mirrors source: see Mirror. If T is a pointer, a nil source gives nil.
func To[T any](source any) T {
	var target T
	Mirror(&target, source)
	return target
}

// Mirror copies source into what target points to, between a properties struct and the SDK's, either way.
// Fields pair by name, in any letter case, or by the sdk tag of either. It converts between pointers and
// values, enums and strings, numbers of any width, scalars or times and their text, a list of Key and Value
// pairs and a map, and a list and a struct of Items and Quantity. What is absent in source, or has no
// counterpart, is left as it is in target; the conformance suite finds a property that is lost that way.
func Mirror(target, source any) { mirror(reflect.ValueOf(target).Elem(), reflect.ValueOf(source)) }

func mirror(target, source reflect.Value) bool {
	if source.Kind() == reflect.String && source.Len() == 0 {
		return false
	}
	for source.Kind() == reflect.Pointer || source.Kind() == reflect.Interface {
		source = source.Elem()
	}
	if !source.IsValid() || (source.Kind() == reflect.Slice || source.Kind() == reflect.Map) && source.IsNil() {
		return false
	}
	return mirrorPresent(target, source)
}

func mirrorPresent(target, source reflect.Value) bool {
	switch to, from := target.Kind(), source.Kind(); {
	case to == reflect.Pointer:
		fresh := reflect.New(target.Type().Elem())
		if !target.IsNil() {
			fresh.Elem().Set(target.Elem())
		}
		if !mirrorPresent(fresh.Elem(), source) {
			return false
		}
		target.Set(fresh)
	case target.Type() == reflect.TypeFor[time.Time]() || source.Type() == reflect.TypeFor[time.Time]():
		return mirrorScalar(target, source)
	case to == reflect.Struct && from == reflect.Struct:
		mirrorFields(target, source)
	case to == reflect.Slice && from == reflect.Slice:
		list := reflect.MakeSlice(target.Type(), source.Len(), source.Len())
		for index := range source.Len() {
			if !mirror(list.Index(index), source.Index(index)) && !source.Index(index).IsZero() {
				return false
			}
		}
		target.Set(list)
	case to == reflect.Map && from == reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for _, key := range source.MapKeys() {
			setEntry(target, key, source.MapIndex(key))
		}
	case to == reflect.Slice && from == reflect.Map, to == reflect.Map && from == reflect.Slice:
		return mirrorPairs(target, source)
	case to == reflect.Struct && from == reflect.Slice:
		items := target.FieldByName("Items")
		if quantity := target.FieldByName("Quantity"); items.IsValid() && quantity.IsValid() {
			mirror(quantity, reflect.ValueOf(source.Len()))
		}
		return items.IsValid() && mirror(items, source)
	case to == reflect.Slice && from == reflect.Struct:
		return mirror(target, source.FieldByName("Items"))
	default:
		return mirrorScalar(target, source)
	}
	return true
}

// sdkName is "" for a field that is not mirrored.
func sdkName(member reflect.StructField) string {
	name := cmp.Or(member.Tag.Get("sdk"), member.Name)
	if name == "-" || !member.IsExported() || member.Anonymous {
		return ""
	}
	return name
}

func mirrorFields(target, source reflect.Value) {
	sources := map[string][]int{}
	for _, member := range reflect.VisibleFields(source.Type()) {
		sources[strings.ToLower(sdkName(member))] = member.Index
	}
	for _, member := range reflect.VisibleFields(target.Type()) {
		name := strings.ToLower(sdkName(member))
		if index, ok := sources[name]; ok && name != "" {
			mirror(target.FieldByIndex(member.Index), source.FieldByIndex(index))
		}
	}
}

func setEntry(target, key, value reflect.Value) {
	name, entry := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
	mirror(name, key)
	mirror(entry, value)
	target.SetMapIndex(name, entry)
}

// pairFields returns the key and value of a struct that is a pair.
func pairFields(pair reflect.Value) (key, value reflect.Value, ok bool) {
	if pair.Kind() == reflect.Struct {
		for _, names := range [][2]string{{"Key", "Value"}, {"TagKey", "TagValue"}, {"Name", "Value"}} {
			if key, value = pair.FieldByName(names[0]), pair.FieldByName(names[1]); key.IsValid() && value.IsValid() {
				return key, value, true
			}
		}
	}
	return key, value, false
}

func mirrorPairs(target, source reflect.Value) bool {
	if target.Kind() == reflect.Map {
		entries := reflect.MakeMap(target.Type())
		for index := range source.Len() {
			key, value, ok := pairFields(source.Index(index))
			if !ok {
				return false
			}
			setEntry(entries, key, value)
		}
		target.Set(entries)
		return true
	}
	keys := source.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	list := reflect.MakeSlice(target.Type(), len(keys), len(keys))
	for index, name := range keys {
		key, value, ok := pairFields(list.Index(index))
		if !ok {
			return false
		}
		mirrorPresent(key, name)
		mirrorPresent(value, reflect.Indirect(source.MapIndex(name)))
	}
	target.Set(list)
	return true
}

// mirrorScalar converts by way of text.
func mirrorScalar(target, source reflect.Value) bool {
	var text string
	switch moment, isTime := reflect.TypeAssert[time.Time](source); {
	case isTime:
		text = moment.UTC().Format(time.RFC3339Nano)
	case source.CanFloat():
		text = strconv.FormatFloat(source.Float(), 'f', -1, source.Type().Bits())
	case source.Kind() == reflect.String:
		text = source.String()
	case source.CanInt(), source.Kind() == reflect.Bool:
		text = fmt.Sprint(source.Interface())
	default:
		return false
	}
	var parsed any
	var err error
	switch {
	case target.Kind() == reflect.String:
		parsed = text
	case target.Kind() == reflect.Bool:
		parsed, err = strconv.ParseBool(text)
	case target.CanInt():
		parsed, err = strconv.ParseInt(text, 10, target.Type().Bits())
	case target.CanFloat():
		parsed, err = strconv.ParseFloat(text, target.Type().Bits())
	case target.Type() == reflect.TypeFor[time.Time]():
		parsed, err = time.Parse(time.RFC3339Nano, text)
	default:
		return false
	}
	if err == nil {
		target.Set(reflect.ValueOf(parsed).Convert(target.Type()))
	}
	return err == nil
}
