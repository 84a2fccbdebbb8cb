package stepfunctions_test

import (
	"io"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/conformance/bucket"
	"updraft/providers/stepfunctions"
)

func definitionFile(t *testing.T, cfg aws.Config) map[string]string {
	name := bucket.With(t, cfg, map[string]string{"machine.yaml": "StartAt: A\nStates: {A: {Type: Succeed}}\n"})
	return map[string]string{"": name}
}

func createFromFile(t *testing.T, script *conformance.Script) error {
	d := script.Account().Drive(t, stepfunctions.Types(), "AWS::StepFunctions::StateMachine")
	_, err := d.Do(d.Request(providers.Create, conformance.Properties(t, `{"RoleArn": "r",
		"DefinitionS3Location": {"Bucket": "code", "Key": "machine", "Version": "v1"}, "DefinitionSubstitutions": {"Pause": 5}}`), nil))
	return err
}

func serving(t *testing.T, text string) *conformance.Script {
	return conformance.NewScript(t).Reply(&s3.GetObjectOutput{Body: io.NopCloser(strings.NewReader(text))})
}

func TestEveryFormOfAFileGivesTheSameDefinition(t *testing.T) {
	const (
		inJSON = `{"States": {"1": {"Seconds": ${Pause}, "End": true, "At": "2030-01-02T03:04:05Z", "Account": "012345678901", "Say": "yes", "Rate": 1.5, "Comment": "größer\n"}}}`
		inYAML = "# A comment\nStates:\n  1:\n    Seconds: ${Pause}\n    End: True\n    At: 2030-01-02T03:04:05Z\n    Account: 012345678901\n    Say: yes\n" +
			"    <<: {Rate: 1.5}\n    Comment: |\n      größer\n"
	)
	for _, clean := range []string{inJSON, inYAML} {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		for _, text := range []string{clean, "\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide} {
			script := serving(t, text).Reply(&sfn.CreateStateMachineOutput{})
			require.NoError(t, createFromFile(t, script), text)
			assert.JSONEq(t, strings.Replace(inJSON, "${Pause}", "5", 1), *conformance.Sent[sfn.CreateStateMachineInput](script)[0].Definition)
			assert.Equal(t, "v1", *conformance.Sent[s3.GetObjectInput](script)[0].VersionId)
		}
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"": "is empty", "a: [": "no definition in JSON or YAML", "just words": "no definition", "a: 1\na: 2": "already defined",
		"a: gr\xf6\xdfer": "save it as UTF-8", strings.Repeat(" ", 1<<20+1): "limit of 1 MB",
	} {
		err := createFromFile(t, serving(t, text))
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "DefinitionS3Location s3://code/machine")
		assert.Equal(t, providers.Terminal, providers.ClassOf(err))
	}
	require.ErrorContains(t, createFromFile(t, conformance.NewScript(t).Refuse("GetObject", "NoSuchKey", "")), "upload it first")
}
