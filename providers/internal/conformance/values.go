package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/coverage"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/sample"
	"updraft/schema"
)

// names are what the placeholders of a sample stand for.
type names map[string]string

var placeholder = regexp.MustCompile(`<[A-Z][A-Za-z0-9.]*>`)

func (n names) expand(text string, quote func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		if value, ok := n[strings.Trim(match, "<>")]; ok {
			return quote(value)
		}
		return match
	})
}

// resolve turns a sample's YAML into template values.
func (n names) resolve(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := map[string]any{}
		for key, item := range value {
			object[key] = n.resolve(item)
		}
		return object
	case []any:
		list := make([]any, len(value))
		for index, item := range value {
			list[index] = n.resolve(item)
		}
		return list
	case string:
		return n.expand(value, strings.Clone)
	case time.Time:
		return strings.TrimSuffix(value.Format(time.RFC3339), "T00:00:00Z")
	case int, int64, uint64, float64:
		return json.Number(kit.DocumentOf(value))
	}
	return value
}

func (n names) properties(values map[string]any) providers.Properties {
	properties, _ := n.resolve(values).(map[string]any)
	return properties
}

func attributeText(value any) string {
	if list, ok := value.([]any); ok {
		return strings.Join(kit.To[[]string](list), ",")
	}
	return kit.To[string](value)
}

// setUp makes the prerequisites, and returns a driver of the type under test.
func (k *subject) setUp(t *testing.T) (*Driver, names) {
	t.Helper()
	scope := k.account.Scope
	n := names{"Unique": Unique(), "Partition": scope.Partition, "Region": scope.Region, "Account": scope.Account}
	drive := func(typeName string) *Driver {
		d := k.account.Drive(t, slices.Concat(k.suite.Types, k.suite.Using), typeName)
		d.wire.lacking = k.gaps(func(gap sample.Gap) []string { return gap.Calls })
		if k.suite.Mend != nil && !k.account.real {
			d.wire.afterCall = func(input any) error { return k.suite.Mend(d.context(), k.account.Config, input) }
		}
		return d
	}
	for _, need := range k.file.Needs {
		if need.Type == "" {
			require.Contains(t, k.suite.Fixtures, need.Fixture)
			for key, value := range k.suite.Fixtures[need.Fixture](t, k.account.Config) {
				n[strings.TrimSuffix(need.Name+"."+key, ".")] = value
			}
			continue
		}
		record := drive(need.Type).Create(n.properties(need.Properties))
		n[need.Name] = record.Ref
		for key, value := range record.Attributes {
			n[need.Name+"."+key] = attributeText(value)
		}
	}
	return drive(k.entry.Name), n
}

func leaves(tree coverage.Tree, prefix string) []string {
	var paths []string
	for _, name := range kit.Keys(tree) {
		if tree[name] == nil {
			paths = append(paths, prefix+name)
		} else {
			paths = append(paths, leaves(tree[name], prefix+name+".")...)
		}
	}
	return paths
}

// rewrite returns a copy of value in which change has replaced all that is at a path; nil removes it.
func rewrite(value any, path []string, change func(any) any) any {
	if len(path) == 0 {
		return change(value)
	}
	switch value := value.(type) {
	case map[string]any:
		object := maps.Clone(value)
		if inner, ok := object[path[0]]; ok {
			if object[path[0]] = rewrite(inner, path[1:], change); object[path[0]] == nil {
				delete(object, path[0])
			}
		}
		return object
	case []any:
		list := slices.Clone(value)
		for index, item := range list {
			list[index] = rewrite(item, path, change)
		}
		return list
	}
	return value
}

func valuesAt(value any, path string) []any {
	var found []any
	rewrite(value, strings.Split(path, "."), func(leaf any) any {
		found = append(found, leaf)
		return leaf
	})
	return found
}

// perturb returns a value that is a little different.
func perturb(value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case json.Number:
		number, _ := value.Float64()
		return json.Number(strconv.FormatFloat(number+1, 'f', -1, 64))
	case string:
		return "x" + value
	case []any:
		if len(value) > 0 {
			return append([]any{perturb(value[0])}, value[1:]...)
		}
	case map[string]any:
		return overlay(value, map[string]any{"Nudged": "x"})
	}
	return nil
}

// withoutIndexes turns the path of a difference into the path of a property.
func withoutIndexes(path string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(path, "."), func(segment string) bool {
		_, err := strconv.Atoi(segment)
		return err == nil
	}), ".")
}

// without returns properties less some paths.
func without(properties providers.Properties, paths []string) providers.Properties {
	for _, path := range paths {
		properties, _ = rewrite(properties, strings.Split(path, "."), func(any) any { return nil }).(map[string]any)
	}
	return properties
}

// checkSamples fails if the samples leave a handled property or an attribute unexercised.
func (k *subject) checkSamples(t *testing.T) {
	row := k.entry.Coverage()
	var all []any
	changed, removed := map[string]bool{}, map[string]bool{}
	for _, s := range k.file.Samples {
		versions := versionOrder(s)
		for index, version := range versions {
			all = append(all, version)
			for name := range row.Handled {
				if index > 0 && !reflect.DeepEqual(versions[index-1][name], version[name]) {
					changed[name], removed[name] = true, removed[name] || version[name] == nil
				}
			}
		}
	}
	for _, leaf := range leaves(row.Handled, "") {
		assert.NotEmpty(t, valuesAt(all, leaf), "no sample sets %s", leaf)
	}
	for name := range row.Handled {
		fixed := slices.Contains(row.Replace, name) || slices.Contains(k.facts.CreateOnly, name) && !slices.Contains(row.InPlace, name)
		if !fixed && k.file.Kept[name] == "" {
			assert.True(t, changed[name], "no sample changes %s, and `kept` gives no reason", name)
			assert.True(t, !changed[name] || removed[name] || slices.Contains(k.outline.Required, name),
				"no sample removes %s, and `kept` gives no reason", name)
		}
	}
	for _, name := range k.facts.Attributes {
		assert.Contains(t, k.file.Attributes, name, "the samples do not say what the attribute looks like")
	}
	for _, gap := range k.file.Gaps {
		assert.NotEmpty(t, gap.Reason, "a gap needs its reason")
	}
}

func (k *subject) checkIdentity(t *testing.T, n names, identity providers.Identity) {
	t.Helper()
	n["ID"] = identity.PhysicalID
	matches := func(what, pattern, value string) {
		assert.Regexp(t, "^(?s:"+n.expand(pattern, regexp.QuoteMeta)+")$", value, what)
	}
	matches("the physical id", k.file.ID, identity.PhysicalID)
	if k.facts.Provisionable && !k.facts.Inferred && len(k.facts.Identifier) > 1 {
		assert.GreaterOrEqual(t, strings.Count(identity.PhysicalID, "|")+1, len(k.facts.Identifier),
			"Cloud Control's identifier is %v", k.facts.Identifier)
	}
	if k.file.Ref == "" {
		assert.Equal(t, identity.PhysicalID, identity.Ref, "Ref")
	} else {
		matches("Ref", k.file.Ref, identity.Ref)
	}
	for name, pattern := range k.file.Attributes {
		matches("the attribute "+name, pattern, attributeText(identity.Attributes[name]))
	}
	for name, value := range identity.Attributes {
		assert.Contains(t, k.file.Attributes, name, "an attribute that the samples do not name")
		assert.NotEqual(t, "", value, "%s is an empty placeholder", name)
	}
}

// differences returns those that are not the emulator's doing.
func (k *subject) differences(observed providers.Observation) []string {
	var found []string
	lost := k.lostPaths()
	for _, difference := range observed.Differences {
		path := withoutIndexes(difference.Path)
		if !schema.Covers(lost, path) && !slices.ContainsFunc(lost, func(gap string) bool { return strings.HasPrefix(gap, path+".") }) {
			found = append(found, fmt.Sprintf("%s: expected %s, actual %s",
				difference.Path, kit.DocumentOf(difference.Expected), kit.DocumentOf(difference.Actual)))
		}
	}
	return found
}
