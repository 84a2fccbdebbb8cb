package ccapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

func parseValue(text string) (any, error) {
	if !json.Valid([]byte(text)) {
		return nil, errors.New("it is not JSON")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err
}

func parseObject(text string) (object, error) {
	value, err := parseValue(text)
	doc, ok := value.(object)
	if err == nil && !ok {
		err = errors.New("it is a " + jsonType(value))
	}
	return doc, err
}

func encode(value any) string {
	text, _ := json.Marshal(value) // Documents hold only what JSON can.
	return string(text)
}

func clone(doc object) object {
	copied, _ := parseObject(encode(doc))
	return copied
}

// valueAt follows a dotted path through objects only.
func valueAt(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := value.(object)
		value = fields[key]
	}
	return value
}

func textAt(doc object, path string) string {
	if value := valueAt(doc, path); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// setAt makes the objects on the way. It does nothing where a list or a scalar is in the way.
func setAt(doc object, path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		doc[key] = value
		return
	}
	if doc[key] == nil {
		doc[key] = object{}
	}
	if child, ok := doc[key].(object); ok {
		setAt(child, rest, value)
	}
}

// visit calls f for each object that has the last key of a dotted path, looking through lists.
func visit(value any, path string, f func(parent object, key string)) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			visit(item, path, f)
		}
	case object:
		if key, rest, nested := strings.Cut(path, "."); nested {
			visit(v[key], rest, f)
		} else if _, ok := v[key]; ok {
			f(v, key)
		}
	}
}

func without(doc object, paths []string) object {
	doc = clone(doc)
	for _, path := range paths {
		visit(doc, path, func(parent object, key string) { delete(parent, key) })
	}
	return doc
}
