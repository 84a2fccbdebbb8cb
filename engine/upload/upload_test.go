package upload

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
)

const (
	bare = "Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n"
	path = "template-file-path: ./templates/shop.yaml\n"
)

func parse(action events.Action, body string, metadata map[string]string) (*Upload, []events.Problem) {
	return Parse(events.Key{Action: action, Stack: "Shop"}, []byte(body), metadata)
}

func accepted(t *testing.T, action events.Action, body string, metadata map[string]string) *Upload {
	t.Helper()
	read, problems := parse(action, body, metadata)
	require.Empty(t, problems, body)
	return read
}

func TestTheContentDecides(t *testing.T) {
	read := accepted(t, events.Deploy, bare, map[string]string{"no-rollback": "true", "mtime": "1"})
	assert.NotNil(t, read.Template.Get("Resources"))
	assert.True(t, read.Options.NoRollback)
	assert.True(t, accepted(t, events.Deploy, "PK\x03\x04", map[string]string{"all": "true"}).Archive)
	assert.Equal(t, 3, accepted(t, events.Diff, "template:\n  Resources:\n    Jobs: {}\n", nil).Template.Get("Resources").Entries[0].Line)
	asText := accepted(t, events.Diff, fmt.Sprintf("\n\n\n{\"template\": %q}", bare), nil)
	assert.Equal(t, 2, asText.Template.Get("Resources").Entries[0].Line, "lines count within the text")
	assert.Nil(t, accepted(t, events.Import, "options: {from-stack: Old}", nil).Template)
	assert.Equal(t, &Upload{}, accepted(t, events.Drift, "\n", nil))
	assert.Equal(t, &Upload{}, accepted(t, events.Cancel, "{}", nil))
}

func TestEveryKeyOfADeploymentFile(t *testing.T) {
	assert.Equal(t, &Upload{
		TemplatePath: "templates/shop.yaml", Parameters: map[string]string{"A": "b"}, Tags: map[string]string{}, TagsGiven: true,
		Options: events.Options{NoRollback: true, AllowDelete: []string{"X", "Y", "Z"}}, Moved: map[string]string{"Old": "New"},
		AssertStack: "Shop", AssertAccount: "012345678901", AssertRegion: "us-gov-west-1", MustExist: true, Protect: new(false),
	}, accepted(t, events.Deploy, path+`parameters: {A: b}
tags: {}
options: {no-rollback: yes, allow-delete: [Y, Z]}
moved: {Old: New}
stack: Shop
account: 012345678901
region: us-gov-west-1
must-exist: true
protect: false
`, map[string]string{"allow-delete": "X"}))
	assert.Equal(t, map[string]string{"Jobs": "a|b"}, accepted(t, events.Import, path+"resources: {Jobs: a|b}", nil).Resources)
	assert.False(t, accepted(t, events.Deploy, path+"tags:\n", nil).TagsGiven)
}

func TestParametersKeepTheirSpellingInEveryForm(t *testing.T) {
	for _, form := range []string{
		`{Version: 1.10, Id: 007, On: yes, Zones: [a, 2], Empty: ""}`,
		`[Version=1.10, Id=007, On=yes, "Zones=a,2", Empty=]`,
		`[{ParameterKey: Version, ParameterValue: 1.10}, {ParameterKey: Id, ParameterValue: 007}, {ParameterKey: On, ParameterValue: yes},
		  {ParameterKey: Zones, ParameterValue: "a,2", UsePreviousValue: false}, {ParameterKey: Empty, ParameterValue: ""},
		  {ParameterKey: Kept, UsePreviousValue: true}]`,
	} {
		assert.Equal(t, map[string]string{"Version": "1.10", "Id": "007", "On": "yes", "Zones": "a,2", "Empty": ""},
			accepted(t, events.Deploy, "{template-file-path: t, parameters: "+form+"}", nil).Parameters)
	}
	assert.Equal(t, map[string]string{"team": "web"}, accepted(t, events.Deploy, path+"tags: [{Key: team, Value: web}]", nil).Tags)
}

func TestDestroyAndForgetNeedTheirStackConfirmed(t *testing.T) {
	for _, action := range []events.Action{events.Destroy, events.Forget} {
		accepted(t, action, "", map[string]string{"confirm": "Shop"})
		accepted(t, action, "options: {confirm: Shop}", nil)
		accepted(t, action, "", map[string]string{"dry-run": "true"})
		for _, metadata := range []map[string]string{nil, {"yes": "true"}, {"confirm": "shop"}, {"dry-run": "false"}} {
			_, problems := parse(action, "", metadata)
			require.Len(t, problems, 1, metadata)
			assert.Regexp(t, "CONFIRMATION_REQUIRED.*confirm=Shop", problems[0].String())
		}
	}
}

func TestRefusalsGiveCauseAndLine(t *testing.T) {
	for _, c := range []struct {
		action     events.Action
		body, want string
	}{
		{events.Deploy, "", "TEMPLATE_MISSING"},
		{events.Deploy, "parameters: {A: canary}", "TEMPLATE_MISSING"},
		{events.Deploy, path + "Parameters: {}", `UNKNOWN_DEPLOYMENT_KEY \(line 2\).*Did you mean parameters`},
		{events.Deploy, path + "no-rollback: true", `line 2.*under options`},
		{events.Deploy, "resources: {Jobs: {Type: X}}", `KEY_NOT_FOR_ACTION \(line 1\).*write Resources`},
		{events.Drift, "\nprotect: true", `KEY_NOT_FOR_ACTION \(line 2\)`},
		{events.Revert, bare, "UNEXPECTED_BODY.*a template"},
		{events.Revert, "PK\x03\x04", "UNEXPECTED_BODY.*a zip"},
		{events.Deploy, path + "template: {}", "both template and template-file-path"},
		{events.Deploy, "template: shop.yaml", "holds a string.*template-file-path"},
		{events.Deploy, "template-file-path: s3://b/k", "not a URL"},
		{events.Deploy, "template-file-path: ../k", "no .. in it"},
		{events.Deploy, path + "options:\n  no-rolback: true", `UNKNOWN_OPTION \(line 3\)`},
		{events.Deploy, path + "options: {no-wait: true, full-wait: true}", "CONFLICTING_OPTIONS"},
		{events.Deploy, "template: {}\noptions: {all: true}", "NOT_AN_ASSEMBLY"},
		{events.Deploy, path + "stack: Other", `WRONG_STACK \(line 2\)`},
		{events.Deploy, path + "account: 1234", "12 digits"},
		{events.Deploy, path + "protect: always", "true or false"},
		{events.Deploy, path + "moved: {A: C, B: C}", "both A and B move to C"},
		{events.Deploy, path + "parameters:\n  A:\n", `line 3.*no value`},
		{events.Deploy, path + "parameters: {A: !Ref canary}", "must be text"},
		{events.Deploy, path + "parameters: {A: ['canary,b']}", "has a comma"},
		{events.Deploy, path + "parameters: [canary]", "needs ParameterKey and ParameterValue"},
		{events.Deploy, path + "parameters:\n- A=canary\n- A=b", `line 4.*also on line 3`},
		{events.Deploy, path + "parameters: [{ParameterKey: A, ParamterValue: canary}]", "Did you mean ParameterValue"},
		{events.Deploy, path + "tags: {'aws:x': y}", "reserves"},
		{events.Import, path + "resources: {Jobs: ''}", "needs its physical id"},
	} {
		read, problems := parse(c.action, c.body, nil)
		assert.Nil(t, read, c.body)
		if assert.Len(t, problems, 1, c.body) {
			assert.Regexp(t, c.want, problems[0].String())
			assert.NotContains(t, problems[0].Message, "canary")
		}
	}
}
