package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderWithNoCasesFails(t *testing.T) {
	assert.ErrorContains(t, run(t.Context(), []string{t.TempDir()}, t.Output()), "has no cases")
	assert.Error(t, run(t.Context(), []string{filepath.Join(t.TempDir(), "absent")}, t.Output()))
}

func TestEachKindOfExpectationCanFail(t *testing.T) {
	const queue = "Resources: {Jobs: {Type: 'AWS::SQS::Queue', Properties: {DelaySeconds: 5}}}\n" +
		"Outputs: {Stack: {Value: !Ref 'AWS::StackName', Export: {Name: !Ref 'AWS::StackName'}}}"
	const broken = "Resources: {Jobs: {Type: 'AWS::SQS::Queue', DependsOn: Absent}}"
	earlier := strings.Replace(queue, "5", "4", 1)
	update := func(replacement string) string {
		return `{"update_plan": [{"logical_id": "Jobs", "action": "Modify", "replacement": "` + replacement + `", "after": {"DelaySeconds": "5"}}], "updated_on_execute": ["Jobs"]}`
	}
	cases := map[string]struct{ before, template, expectation, fault string }{
		"right-create":  {"", queue, `{"outputs_env": {"Stack": "{stack}"}, "exports": {"{stack}": "{stack}"}, "resources": ["Jobs"], "properties": {"Jobs": {"DelaySeconds": 5}}}`, ""},
		"right-update":  {earlier, queue, update("False"), ""},
		"right-refusal": {"", broken, `{"error": "x", "aws_message": "Unresolved resource dependencies [Absent]"}`, ""},
		"output":        {"", queue, `{"outputs": {"Stack": "other"}}`, "the output Stack is"},
		"absent-output": {"", queue, `{"absent_outputs": ["Stack"]}`, "should be absent"},
		"export":        {"", queue, `{"exports": {"Other": "x"}}`, "the export Other"},
		"resources":     {"", queue, `{"resources": []}`, "the resources are [Jobs]"},
		"property":      {"", queue, `{"properties": {"Jobs": {"DelaySeconds": 6}}}`, "is 5 in the account, not 6"},
		"retained":      {"", queue, `{"retained_after_delete": ["Jobs"]}`, "but was deleted"},
		"accepted":      {"", queue, `{"error": "x"}`, "CloudFormation rejects"},
		"refused":       {"", broken, `{}`, "deploy ended as refused"},
		"cause":         {"", broken, `{"error": "x", "aws_message": "Parameters: [Size] must have values"}`, "another cause"},
		"replacement":   {earlier, queue, update("True"), "action for Jobs is update"},
	}
	root := t.TempDir()
	for name, c := range cases {
		require.NoError(t, os.Mkdir(filepath.Join(root, name), 0o755))
		for file, body := range map[string]string{"before.yaml": c.before, "template.yaml": c.template, "case.json": c.expectation} {
			if body != "" {
				require.NoError(t, os.WriteFile(filepath.Join(root, name, file), []byte(body), 0o644))
			}
		}
	}
	var out strings.Builder
	assert.EqualError(t, run(t.Context(), []string{"-account=", "-v", root}, &out), "10 of 13 cases failed")
	for name, c := range cases {
		if c.fault == "" {
			assert.Contains(t, out.String(), "ok   "+name+"\n")
			continue
		}
		_, said, _ := strings.Cut(out.String(), "FAIL "+name+"\n")
		said, _, _ = strings.Cut(said, "FAIL ")
		assert.Contains(t, said, c.fault, name)
	}
}
