package upload

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"updraft/events"
)

// FuzzDeploymentFile checks that a refusal has a cause, and that what is taken has one template at most, a path inside
// the bucket, and the confirmation that its action needs.
func FuzzDeploymentFile(f *testing.F) {
	for action := range events.Actions() {
		for _, seed := range []string{
			"", "Resources: {A: {Type: B}}", "PK\x03\x04", "options: {confirm: Shop, retain: [A, B/C]}",
			"template-file-path: ./a.yaml\nparameters: {A: 007, B: [a, b]}\ntags: {a: yes}\nmoved: {A: B}\nstack: Shop\naccount: 111122223333\nprotect: on",
			`{"template": "Resources: {}", "parameters": [{"ParameterKey": "A", "UsePreviousValue": true}], "tags": [{"Key": "a", "Value": ""}], "resources": {"A": "b|c"}}`,
		} {
			f.Add(uint8(action), []byte(seed), "dry-run", "false")
		}
	}
	f.Fuzz(func(t *testing.T, number uint8, body []byte, option, setting string) {
		key := events.Key{Action: events.Actions()[int(number)%len(events.Actions())], Stack: "Shop"}
		for _, metadata := range []map[string]string{nil, {option: setting}} {
			read, problems := Parse(key, body, metadata)
			require.NotEqual(t, read == nil, len(problems) == 0)
			for _, problem := range problems {
				require.True(t, problem.Code != "" && problem.Message != "", problem)
			}
			if read == nil {
				continue
			}
			require.False(t, read.Template != nil && (read.Archive || read.TemplatePath != ""))
			require.True(t, read.TemplatePath == "" || fs.ValidPath(read.TemplatePath))
			require.True(t, !key.Action.Traits().Confirm || read.Options.DryRun || read.Options.Confirm == key.Stack)
		}
	})
}
