package value_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/value"
	"updraft/events"
)

type (
	object = map[string]any
	list   = []any
)

const hidden = events.SecretText

func secret(v any) value.Secret { return value.Secret{Value: v} }

func parse(t *testing.T, text string) object {
	t.Helper()
	var m value.Map
	require.NoError(t, json.Unmarshal([]byte(text), &m))
	return m
}

func TestMapKeepsEveryDigit(t *testing.T) {
	assert.Equal(t, object{"N": list{json.Number("9007199254740993")}}, parse(t, `{"N":[9007199254740993]}`))
}

func TestSecretCannotBePrintedOrEncoded(t *testing.T) {
	v := object{"A": list{secret("hunter2")}}
	encoded, err := json.Marshal(v)
	require.NoError(t, err)
	for _, text := range []string{string(encoded), fmt.Sprintf("%v", v), fmt.Sprintf("%#v", v), fmt.Sprintf("%q", v)} {
		assert.NotContains(t, text, "hunter2")
		assert.Contains(t, text, hidden)
	}
}

func TestMarksAreFoundAtAnyDepth(t *testing.T) {
	v := object{"A": list{object{"B": secret("s")}, value.Unknown{}}, "C": "plain"}
	assert.Equal(t, object{"A": list{object{"B": hidden}, events.UnknownText}, "C": "plain"}, value.Mask(v))
	assert.Equal(t, object{"A": list{object{"B": "s"}, value.Unknown{}}, "C": "plain"}, value.Reveal(v))
	assert.True(t, value.HasSecret(v), "Mask and Reveal leave their argument alone")
	assert.True(t, value.HasUnknown(v))
	assert.False(t, value.HasSecret(value.Reveal(v)))
	assert.False(t, value.HasUnknown(value.Mask(v)))
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		reason string
		a, b   any
		want   bool
	}{
		{"a number is its spelling", json.Number("60"), "60", true},
		{"so is a boolean", true, "true", true},
		{"another spelling may mean something else to AWS", json.Number("1.0"), "1", false},
		{"absent is not empty text", nil, "", false},
		{"absent is absent", nil, nil, true},
		{"a secret is what it holds", object{"A": secret(list{"x"})}, object{"A": list{"x"}}, true},
		{"two secrets print alike and can still differ", secret("a"), secret("b"), false},
		{"an unknown may turn out to be anything", value.Unknown{}, value.Unknown{}, false},
		{"the order of a list counts", list{"a", "b"}, list{"b", "a"}, false},
		{"so does a further key", object{"A": "1"}, object{"A": "1", "B": "2"}, false},
		{"an empty list is not an empty object", list{}, object{}, false},
	} {
		assert.Equal(t, c.want, value.Equal(c.a, c.b), c.reason)
		assert.Equal(t, c.want, value.Equal(c.b, c.a), c.reason)
	}
}

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		reason        string
		before, after any
		want          []events.Change
	}{
		{"spelling is no change", json.Number("1"), "1", nil},
		{"added and removed keys come in order", object{"B": "1", "C": "same"}, object{"A": "2", "C": "same"},
			[]events.Change{{Path: "P.A", After: "2"}, {Path: "P.B", Before: "1"}}},
		{"lists of one length differ by item", list{"a", "b"}, list{"a", "c"}, []events.Change{{Path: "P.1", Before: "b", After: "c"}}},
		{"other lists differ whole", list{"a"}, list{"a", "b"}, []events.Change{{Path: "P", Before: list{"a"}, After: list{"a", "b"}}}},
		{"a secret shows neither its value nor its keys", secret(object{"K": "a"}), secret(object{"K": "b"}), []events.Change{{Path: "P", Before: hidden, After: hidden}}},
		{"an unknown may be a change", "a", value.Unknown{}, []events.Change{{Path: "P", Before: "a", After: events.UnknownText}}},
	} {
		assert.Equal(t, c.want, value.Changes(object{"P": c.before}, object{"P": c.after}), c.reason)
	}
}

func TestRedactorText(t *testing.T) {
	for _, c := range []struct {
		reason     string
		known      any
		text, want string
	}{
		{"every occurrence goes", secret("abcd"), "abcd, abcd", hidden + ", " + hidden},
		{"a plain value is no secret", "abcd", "abcd", "abcd"},
		{"a short secret would match everywhere", secret("abc"), "abcdef", "abcdef"},
		{"but it counts as the whole text", secret("abc"), "abc", hidden},
		{"an empty secret hides nothing", secret(""), "", ""},
		{"the longer goes first, or its tail would show", list{secret("pass"), secret("password")}, "a password", "a " + hidden},
		{"AWS may quote the request as JSON", secret(`a"b\c`), `got a\"b\\c`, "got " + hidden},
		{"each leaf of a secret is one", object{"A": secret(list{json.Number("12345")})}, "pin 12345", "pin " + hidden},
	} {
		assert.Equal(t, c.want, value.NewRedactor(c.known).Text(c.text), c.reason)
	}
}

func TestRedactorMarksTheLeavesThatHoldASecret(t *testing.T) {
	redactor := value.NewRedactor(secret("hunter2"))
	assert.Equal(t, object{"Urls": list{secret("db://hunter2@host"), "db://host"}}, redactor.Mark(object{"Urls": list{"db://hunter2@host", "db://host"}}))
	assert.True(t, redactor.Active())
	assert.False(t, value.NewRedactor("plain").Active())
}
