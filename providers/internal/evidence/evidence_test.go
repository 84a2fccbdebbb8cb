package main

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func judged(files map[string]string) (string, error) {
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	var out strings.Builder
	err := run(folder, &out, false)
	return out.String(), err
}

func thing(live string) string {
	return `{"resource": {"resourceType": "AWS::IoT::Thing", "physicalId": "t", "declared": {"AttributePayload": {"Attributes": {"a": "1"}}}},
		"liveRaw": {"AttributePayload": {"Attributes": {"a": "` + live + `"}}}}`
}

// The recordings here are made up.
func TestWhatAgreesPasses(t *testing.T) {
	out, err := judged(map[string]string{
		"aws-errors.tsv": "\uFEFF# credit\r\nservice\tstatus\tcode\tmessage\r\nsqs\t400\tInvalidAttributeValue\tToo long\r\n",
		"a/placebo/one/states.DescribeStateMachine_1.json": `{"status_code": 200, "data": {"stateMachineArn": "arn:m", "roleArn": "r", "definition": "{}"}}`,
		"b/corpus/thing.json":                              thing("1"),
	})
	require.NoError(t, err, out)
	for _, summary := range []string{"errors: 1 terminal", "replies: 1 resources of 1 types", "reads: 1 cases"} {
		assert.Contains(t, out, summary)
	}
}

func TestEachKindOfRecordingCanFail(t *testing.T) {
	for finding, files := range map[string]map[string]string{
		"NEW retried: sqs": {"aws-errors.tsv": "sqs\t400\tConcurrentModification\tNever right"},
		"NEW cannot be read: AWS::StepFunctions::StateMachine": {
			"placebo/one/states.DescribeStateMachine_1.json": `{"status_code": 200, "data": {"roleArn": "r"}}`,
			"placebo/one/states.ListTagsForResource_1.json":  `{"status_code": 400, "data": {"Error": {"Code": "Odd"}}}`,
		},
		"NEW false drift: AWS::IoT::Thing": {"corpus/thing.json": thing("2")},
		"NEW undeclared default: AWS::SQS::Queue DelaySeconds": {"corpus/queue.json": `{"resource": {"resourceType": "AWS::SQS::Queue", "declared": {}},
			"liveRaw": {"DelaySeconds": 7}, "expected": [{"tier": "atDefault", "path": "DelaySeconds"}]}`},
	} {
		out, err := judged(files)
		require.ErrorContains(t, err, "findings are new", out)
		assert.Contains(t, out, finding)
	}
}

func TestABadFolderIsRefused(t *testing.T) {
	for cause, files := range map[string]map[string]string{
		"has no aws-errors.tsv":    {"notes.txt": ""},
		"line 1 of aws-errors.tsv": {"aws-errors.tsv": "sqs,400,Code,Words"},
		"read corpus/a.json":       {"corpus/a.json": "{"},
	} {
		_, err := judged(files)
		require.ErrorContains(t, err, cause)
	}
}
