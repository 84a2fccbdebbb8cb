package sam

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"updraft/events"
	"updraft/schema"
)

// fields is a map that the user wrote, with its place, so that a problem can name both. The map is nil if it is
// absent or is something else, and every method then does nothing.
type fields struct {
	r *resource
	// path starts inside the resource.
	path []string
	m    object
}

func (f fields) get(key string) any     { return f.m[key] }
func (f fields) has(key string) bool    { return f.m[key] != nil }
func (f fields) text(key string) string { return asString(f.m[key]) }
func (f fields) exists() bool           { return f.m != nil }

// is reports whether a switch is on. CloudFormation takes the word in quotes as well.
func (f fields) is(key string) bool {
	return f.m[key] == true || strings.EqualFold(f.text(key), "true")
}

// isOff reports whether a switch that is on by default has been turned off.
func (f fields) isOff(key string) bool {
	return f.m[key] == false || strings.EqualFold(f.text(key), "false")
}

// orEmpty returns the map to write into, or one that nothing reads if there is none.
func (f fields) orEmpty() object {
	if f.exists() {
		return f.m
	}
	return object{}
}

// holding gives the place under a key another value.
func (f fields) holding(key string, v any) fields {
	inner := fields{r: f.r, path: append(slices.Clip(f.path), key)}
	if !isCall(v) {
		inner.m = asObject(v)
	}
	return inner
}

// at returns the map under a key, unchecked.
func (f fields) at(key string) fields { return f.holding(key, f.m[key]) }

// open returns the map under a key, which must be written out and have this shape.
func (f fields) open(key, shape string) fields {
	if !isNoValue(f.m[key]) {
		f.checkKind(key, f.m[key], "=map")
	}
	return f.at(key).check(shape)
}

// entry is open for one of a map of named things, which may not be empty.
func (f fields) entry(key, shape string) fields {
	if !f.has(key) {
		f.fail(key, "is empty; fill it in or remove it")
	}
	return f.open(key, shape)
}

// items returns the maps of the list under a key, which must have this shape.
func (f fields) items(key, shape string) []fields {
	var out []fields
	for i, item := range asList(f.m[key]) {
		index := strconv.Itoa(i)
		out = append(out, f.holding(key, object{index: item}).entry(index, shape))
	}
	return out
}

// filled is f with parameters put in under these keys.
func (f fields) filled(names ...string) fields {
	if f.exists() {
		f.m = copyOf(f.m)
	}
	for _, name := range names {
		if f.has(name) {
			f.m[name] = f.r.fill(f.m[name])
		}
	}
	return f
}

// pick copies the values that are present. A name is Key, or Key>NewKey to rename it.
func (f fields) pick(names string) object {
	out := object{}
	for name := range strings.FieldsSeq(names) {
		from, to, renamed := strings.Cut(name, ">")
		if !renamed {
			to = from
		}
		if f.has(from) {
			out[to] = f.m[from]
		}
	}
	return out
}

// check refuses what does not fit a shape, and returns f. A shape lists every key, as Name or Name:kinds, with ! after
// one that is required. The kinds are string, number, bool, list and map, joined by |. A function may stand for any
// of them unless they start with =, which marks a value that the transform itself must read. The kind "ignored"
// is for a key that SAM accepts and does nothing with. A null is an absent value.
func (f fields) check(shape string) fields {
	if !f.exists() {
		return f
	}
	known := 0
	for rule := range strings.FieldsSeq(shape) {
		rule, required := strings.CutSuffix(rule, "!")
		name, kinds, _ := strings.Cut(rule, ":")
		v, present := f.m[name]
		if present {
			known++
		}
		if v == nil && required {
			f.report(name, events.CodeMissingProperty, "is required; add it")
		}
		f.checkKind(name, v, kinds)
	}
	if known == len(f.m) {
		return f
	}
	var names []string
	for rule := range strings.FieldsSeq(shape) {
		if name, kinds, _ := strings.Cut(strings.TrimSuffix(rule, "!"), ":"); kinds != "ignored" {
			names = append(names, name)
		}
	}
	for _, key := range keys(f.m) {
		if !slices.Contains(names, key) && !slices.Contains(strings.Fields(shape), key+":ignored") {
			f.fail(key, "is not something that SAM knows here%s", f.r.offer(key, names))
		}
	}
	return f
}

func (f fields) checkKind(key string, v any, kinds string) {
	kinds, literal := strings.CutPrefix(kinds, "=")
	switch {
	case v == nil || kinds == "" || isCall(v) && !literal:
	case kinds == "ignored":
		f.ignore(key, "SAM does not use it here; remove it")
	case isCall(v):
		f.fail(key, "must be %s, but is a function; SAM reads it before functions are computed, so write the value out, or put AWS::LanguageExtensions first under Transform", spellKinds(kinds))
	case f.r.in.FillParameters && slices.Contains(strings.Split(kinds, "|"), kindSpelledBy(v)):
		// A parameter's value is text, whatever it stands for.
	case !slices.Contains(strings.Split(kinds, "|"), kindOf(v)):
		f.fail(key, "must be %s, but is %s; check its value and its indentation", spellKinds(kinds), spellKinds(kindOf(v)))
	}
}

func kindOf(v any) string {
	switch v.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "bool"
	case []any:
		return "list"
	}
	return "map"
}

// kindSpelledBy returns the kind of value that a text spells, if that is a boolean or a number, and otherwise "".
func kindSpelledBy(v any) string {
	text := asString(v)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return "bool"
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		return "number"
	}
	return ""
}

func spellKinds(kinds string) string {
	return "a " + strings.NewReplacer("|", " or a ", "bool", "boolean").Replace(kinds)
}

// offer ends a message about a wrong name with the right one, or with all that there are.
func (t *transform) offer(name string, candidates []string) string {
	const longName, fewNames, manyErrors = 255, 24, 200
	if len(name) <= longName && len(t.result.Errors) < manyErrors {
		if meant := schema.Nearest(name, candidates); meant != "" {
			return "; did you mean " + meant + "?"
		}
	}
	if len(candidates) == 0 || len(candidates) > fewNames {
		return "; check its spelling and indentation, or remove it"
	}
	return "; use one of " + strings.Join(candidates, ", ")
}

// oneOf returns the string under a key. It refuses one that is not among these, and returns "" for it.
func (f fields) oneOf(key string, allowed ...string) string {
	if text := f.text(key); !f.has(key) || slices.Contains(allowed, text) {
		return text
	}
	f.fail(key, "must be one of %s; write one of them out", strings.Join(allowed, ", "))
	return ""
}

// exclusive refuses two keys that are both given.
func (f fields) exclusive(a, b string) {
	if f.has(a) && f.has(b) {
		f.fail(b, "cannot be given together with %s; remove one of the two", a)
	}
}

// either refuses all but exactly one of two keys.
func (f fields) either(a, b string) {
	if f.exclusive(a, b); f.exists() && !f.has(a) && !f.has(b) {
		f.report(a, events.CodeMissingProperty, "or "+b+" is required; add one of the two")
	}
}

// needs refuses the keys that are given without another.
func (f fields) needs(needed string, dependents ...string) {
	for _, key := range dependents {
		if isSet(f.get(key)) && !isSet(f.get(needed)) {
			f.fail(key, "works only with %s; add that, or remove this", needed)
		}
	}
}

// wellFormedIf refuses a Fn::If that the transform must look into, and cannot.
func (f fields) wellFormedIf(key string, v any) bool {
	name, _ := callOf(v)
	if _, _, _, is := branches(v); name == "Fn::If" && !is {
		f.fail(key, "has a malformed Fn::If; give it a list of three: a condition's name, the value if it holds and the value if not")
		return false
	}
	return true
}

// fail records an error about a key, or about the map itself if that is "". The message goes on from the key's name.
func (f fields) fail(key, format string, args ...any) {
	f.report(key, events.CodeInvalidProperty, fmt.Sprintf(format, args...))
}

func (f fields) report(key, code, message string) {
	f.record(&f.r.result.Errors, key, code, message)
}

// ignore warns of a setting that SAM accepts, and that has no effect there or here.
func (f fields) ignore(key, why string) {
	if key == "" || f.has(key) {
		f.warn(key, events.CodeSettingIgnored, "has no effect: "+why)
	}
}

// takenForTrue warns of a switch that counts as on only because SAM cannot read it.
func (f fields) takenForTrue(key string) {
	if isSet(f.get(key)) && !f.is(key) {
		f.warn(key, events.CodeAmbiguousValue, "is taken for true, as SAM does with a text or a function here; write a bare true or false")
	}
}

// takenForFalse warns of a switch that counts as off only because it is a function that is computed too late.
func (f fields) takenForFalse(key string) {
	if isCall(f.get(key)) && !isNoValue(f.get(key)) {
		f.warn(key, events.CodeAmbiguousValue, "is taken for false, since it is read before functions are computed; write a bare true or false")
	}
}

func (f fields) warn(key, code, message string) { f.record(&f.r.result.Warnings, key, code, message) }

func (f fields) record(list *[]Problem, key, code, message string) {
	path := f.path
	if key != "" {
		path = append(slices.Clip(path), key)
	}
	name := strings.TrimPrefix(strings.Join(path, "."), "Properties.")
	if name == "" {
		name = "the resource"
	}
	f.r.report(list, f.r.locate(path), code, fmt.Sprintf("%.300s %s", f.r.label+name, message))
}
