package value_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/engine/value"
)

func TestSplitUndoesEscape(t *testing.T) {
	for _, keys := range [][]string{{"A"}, {"A", "B"}, {"Labels", "app.kubernetes.io/name"}, {`ends\`, "B"}, {`a\.b`, ".", ""}} {
		var segments []string
		for _, key := range keys {
			segments = append(segments, value.Escape(key))
		}
		assert.Equal(t, keys, value.Split(strings.Join(segments, ".")))
	}
}

func TestAt(t *testing.T) {
	v := object{"Rules": list{object{"Id": "a"}, object{}, object{"Id": "b"}}, "a.b": "dotted", "Login": secret(object{"User": "u"}), "Later": value.Unknown{}}
	for _, c := range []struct {
		reason, path string
		want         []any
	}{
		{"a path goes through every item that has it", "Rules.Id", list{"a", "b"}},
		{"what is absent gives nothing", "Rules.Other", nil},
		{"an escaped dot is part of the key", `a\.b`, list{"dotted"}},
		{"part of a secret is secret", "Login.User", list{secret("u")}},
		{"an unknown stands for all below it", "Later.Any.Depth", list{value.Unknown{}}},
	} {
		assert.Equal(t, c.want, value.At(v, c.path), c.reason)
	}
}

func TestWithout(t *testing.T) {
	for _, c := range []struct{ reason, in, path, want string }{
		{"siblings stay", `{"A":{"B":1,"C":2}}`, "A.B", `{"A":{"C":2}}`},
		{"an object that is emptied goes", `{"A":{"B":1},"D":3}`, "A.B", `{"D":3}`},
		{"one that was empty stays", `{"A":{}}`, "A.B", `{"A":{}}`},
		{"a list keeps its positions", `{"A":[{"B":1},{"B":1,"C":2}]}`, "A.B", `{"A":[{},{"C":2}]}`},
		{"a scalar has nothing below it", `{"A":1}`, "A.B", `{"A":1}`},
		{"the top is never nil", `{"A":1}`, "A", `{}`},
	} {
		in := parse(t, c.in)
		assert.Equal(t, parse(t, c.want), value.Without(in, c.path), c.reason)
		assert.Equal(t, parse(t, c.in), in, "values are never changed in place")
	}
	assert.Equal(t, object{"A": secret(object{"C": "2"})}, value.Without(object{"A": secret(object{"B": "1", "C": "2"})}, "A.B"), "the rest of a secret is secret")
}

func TestWithAndApply(t *testing.T) {
	const before = `{"A":{"B":"1"},"L":["x",{"K":"y"}]}`
	for _, c := range []struct {
		reason, path string
		to           any
		want         string
	}{
		{"a key is set beside the others", "A.C", "2", `{"A":{"B":"1","C":"2"},"L":["x",{"K":"y"}]}`},
		{"missing objects are made", "N.M", "2", `{"A":{"B":"1"},"N":{"M":"2"},"L":["x",{"K":"y"}]}`},
		{"nil removes a key", "A.B", nil, `{"A":{},"L":["x",{"K":"y"}]}`},
		{"an index picks an item", "L.1.K", "z", `{"A":{"B":"1"},"L":["x",{"K":"z"}]}`},
		{"an item past the end is left out", "L.2", "z", before},
		{"so is one before the start", "L.-1", "z", before},
	} {
		in, keys := parse(t, before), value.Split(c.path)
		assert.Equal(t, parse(t, c.want), value.Apply(in, []value.Edit{{Keys: keys, Value: c.to}}), c.reason)
		if keys[0] != "L" { // With takes no indexes
			assert.Equal(t, parse(t, c.want), value.With(in, keys, c.to), c.reason)
		}
		assert.Equal(t, parse(t, before), in, "values are never changed in place")
	}
}

func TestContainment(t *testing.T) {
	for _, c := range []struct {
		reason, path, parent   string
		under, overlap, covers bool
	}{
		{"a path holds itself", "A.B", "A.B", true, true, true},
		{"and what is below it", "A.B", "A", true, true, true},
		{"but not what is above it", "A", "A.B", false, true, false},
		{"nor a longer name", "TagsExtra", "Tags", false, false, false},
		{"a path skips indexes, and an edit does not", "A.0.B", "A.1", true, true, false},
		{"a path skips stars too", "A.B", "A.*.B", true, true, false},
	} {
		assert.Equal(t, c.under, value.Under(c.path, c.parent), c.reason)
		assert.Equal(t, c.overlap, value.Overlap(c.path, c.parent), c.reason)
		assert.Equal(t, c.covers, value.Edit{Keys: value.Split(c.parent)}.Covers(value.Edit{Keys: value.Split(c.path)}), c.reason)
	}
}
