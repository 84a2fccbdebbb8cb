package events

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryOptionSetsItsOwnFieldAndComesBack(t *testing.T) {
	texts := map[string]string{"prefer-sdk-route": "AWS::A::B:C", "allow-unsupported-types": "AWS::A::B", "resource-timeout": "1m0s"}
	table := new(Options).table()
	require.Len(t, table, reflect.TypeFor[Options]().NumField())
	for _, opt := range table {
		given := map[string][]string{opt.name: {"true"}}
		if text, special := texts[opt.name]; special {
			given[opt.name] = []string{text}
		}
		takers := ActionsWhere(func(t Traits) bool { return t.TakesOption(opt.name) })
		options, problems := ParseOptions(takers[0], given)
		require.Empty(t, problems, opt.name)
		for field, v := range reflect.ValueOf(options).Fields() {
			assert.Equal(t, field.Tag.Get("option") == opt.name, !v.IsZero(), "%s and %s", opt.name, field.Name)
		}
		assert.Equal(t, given, options.Values())
	}
	assert.Equal(t, OptionNames(Deploy), OptionNames(Diff))
}

func TestOptionsAsPeopleWriteThem(t *testing.T) {
	options, problems := ParseOptions(Deploy, map[string][]string{
		"No-Rollback": {"True"}, "replace": {"no"}, "resource-timeout": {"1h30m"}, "allow-delete": {"A, B", "Net/C", "A"},
		"allow-unsupported-properties": {"AWS::A::B:C"}, "prefer-sdk-route": {"AWS::A::B:D"},
	})
	assert.Empty(t, problems)
	assert.Equal(t, Options{
		NoRollback: true, ResourceTimeout: 90 * time.Minute, AllowDelete: []string{"A", "B", "Net/C"}, PreferSDKRoute: []string{"AWS::A::B:C", "AWS::A::B:D"},
	}, options)
}

func TestOptionsRefused(t *testing.T) {
	for _, c := range []struct {
		action Action
		given  map[string][]string
		want   string
	}{
		{Deploy, map[string][]string{"no_rollbak": {"true"}}, "UNKNOWN_OPTION.*Did you mean no-rollback"},
		{Drift, map[string][]string{"colour": {"red"}}, "UNKNOWN_OPTION.*drift takes yes"},
		{Deploy, map[string][]string{"retain": {"A"}}, "OPTION_NOT_FOR_ACTION.*it is for destroy"},
		{Deploy, map[string][]string{"dry-run": {"true"}}, "OPTION_NOT_FOR_ACTION.*diff/"},
		{Deploy, map[string][]string{"yes": {"maybe"}}, "INVALID_OPTION.*neither true nor false"},
		{Deploy, map[string][]string{"yes": {"true", "false"}}, "INVALID_OPTION.*one value"},
		{Deploy, map[string][]string{"resource-timeout": {"30"}}, "INVALID_OPTION.*with its unit"},
		{Deploy, map[string][]string{"expect-plan": {""}}, "INVALID_OPTION.*empty"},
		{Forget, map[string][]string{"only": {" , "}}, "INVALID_OPTION.*empty"},
		{Deploy, map[string][]string{"prefer-sdk-route": {"AWS::Lambda::Function"}}, "INVALID_OPTION.*Type:Property"},
		{Deploy, map[string][]string{"no-wait": {"true"}, "full-wait": {"true"}}, "CONFLICTING_OPTIONS"},
	} {
		_, problems := ParseOptions(c.action, c.given)
		require.Len(t, problems, 1, c.want)
		assert.Regexp(t, c.want, problems[0].String())
	}
}

func TestMetadataOfUploadersIsNoOption(t *testing.T) {
	given := MetadataOptions(map[string]string{
		"Mtime": "1", "s3cmd-attrs": "x", "codebuild-buildarn": "x", "x-commit": "abc", "x-amz-meta-yes": "true", "no-rolback": "true",
	})
	assert.Equal(t, map[string][]string{"yes": {"true"}, "no-rolback": {"true"}}, given)
	for _, opt := range new(Options).table() {
		assert.Contains(t, MetadataOptions(map[string]string{opt.name: "x"}), opt.name)
	}
}
