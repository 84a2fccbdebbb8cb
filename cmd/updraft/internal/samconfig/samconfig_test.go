package samconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const deployTable = "[default.deploy.parameters]\n"

// read writes files, given as names and texts, and reads the first.
func read(t *testing.T, env string, files ...string) (Settings, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.MkdirAll(filepath.Dir(files[i]), 0o700))
		require.NoError(t, os.WriteFile(files[i], []byte(files[i+1]), 0o600))
	}
	return Read(files[0], env)
}

const guided = `version = 0.1
[default.global.parameters]
stack_name = "from-global"
region = "eu-west-1"
[default.build.parameters]
cached = true
[default.deploy.parameters]
stack_name = "shop"
resolve_s3 = true
s3_prefix = "shop"
confirm_changeset = true
capabilities = "CAPABILITY_IAM"
parameter_overrides = "Stage=\"dev\" Greeting=\"grüß dich\""
image_repositories = []
fail_on_empty_changeset = false
[prod.deploy.parameters]
profile = "prod"
disable_rollback = "true"
template_file = "infra/app.yaml"
image_repositories = ["Api=1.dkr.ecr.eu-west-1.amazonaws.com/api"]
`

func TestDeployGoesOverGlobalHoweverTheFileIsSaved(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(guided)
	require.NoError(t, err)
	for _, text := range []string{guided, "\ufeff" + guided, strings.ReplaceAll(guided, "\n", "\r\n"), wide} {
		got, err := read(t, "", "samconfig.toml", text)
		require.NoError(t, err)
		assert.Equal(t, Settings{
			Stack: "shop", Region: "eu-west-1", Confirm: true, Parameters: map[string]string{"Stage": "dev", "Greeting": "grüß dich"},
			Repositories: map[string]string{}, Environments: []string{"default", "prod"},
			Warnings: []string{"samconfig.toml: s3_prefix has no effect: code goes under artifacts/ in the installation's bucket."},
		}, got)
	}
}

func TestAnEnvironmentTakesNothingFromTheDefault(t *testing.T) {
	got, err := read(t, "prod", "app/samconfig.toml", guided)
	require.NoError(t, err)
	assert.Equal(t, Settings{
		Profile: "prod", NoRollback: true, Template: filepath.Join("app", "infra", "app.yaml"),
		Repositories: map[string]string{"Api": "1.dkr.ecr.eu-west-1.amazonaws.com/api"}, Environments: []string{"default", "prod"},
	}, got)
	_, err = read(t, "pord", "samconfig.toml", guided)
	assert.ErrorContains(t, err, "Did you mean prod? It has: default, prod")
}

func TestEachFormOfPairs(t *testing.T) {
	for written, want := range map[string]map[string]string{
		`'A=1 B=x=y,z'`:                     {"A": "1", "B": "x=y,z"},
		`"A='a b' B=c\\ d C=\"\" D=it's"`:   {"A": "a b", "B": "c d", "C": "", "D": "it's"},
		`'A="{\"k\": 1}", B="C:\dir"'`:      {"A": `{"k": 1}`, "B": `C:\dir`},
		"'''\n  A=1\n  B=2\n'''":            {"A": "1", "B": "2"},
		`["A=1", "B=2 A=3"]`:                {"A": "3", "B": "2"},
		`{A = 1, B = ["x", 2.0], C = true}`: {"A": "1", "B": "x,2.0", "C": "true"},
		`""`:                                nil,
		`'ParameterKey=A,ParameterValue="a b" ParameterKey=B,ParameterValue=1,2'`: {"A": "a b", "B": "1,2"},
	} {
		got, err := read(t, "", "samconfig.toml", deployTable+"parameter_overrides = "+written)
		require.NoError(t, err, written)
		assert.Equal(t, want, got.Parameters, written)
	}
	got, err := read(t, "", "samconfig.toml", deployTable+`tags = ["cost centre=web shop", '"a:b"="c d" e=', "f=g h=i"]`)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"cost centre": "web shop", "a:b": "c d", "e": "", "f": "g", "h": "i"}, got.Tags)
}

func TestYAMLAndFilesOfParameters(t *testing.T) {
	got, err := read(t, "", "samconfig.yaml", "default: {deploy: {parameters: {region: , parameter_overrides: ['file://env/dev.yaml', Size=2]}}}",
		"env/dev.yaml", "$include: file://base.toml\nVersion: 1.10", "env/base.toml", "Size = 1\nVersion = '0'\nTeam = 'web'")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"Size": "2", "Version": "1.10", "Team": "web"}, got.Parameters)

	_, err = read(t, "", "samconfig.toml", deployTable+`parameter_overrides = "file://a.yaml"`, "a.yaml", "- file://a.yaml")
	assert.ErrorContains(t, err, "includes itself")
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		deployTable + `parameter_overrides = "A=1 B=two hunter2"`:     "what follows B is not of the form",
		deployTable + `parameter_overrides = 'A={"hunter2": 1}'`:      "its first pair",
		deployTable + `parameter_overrides = "A= hunter2"`:            "A has no value",
		deployTable + `parameter_overrides = "ParameterKey=A, B=1"`:   "its first pair",
		deployTable + `parameter_overrides = {A = {b = "hunter2"}}`:   "A must be text",
		deployTable + `regoin = "eu-west-1"`:                          "Did you mean region?",
		deployTable + `stack-name = "shop"`:                           "Did you mean stack_name?",
		deployTable + `signing_profiles = "Api=signer"`:               "would go unsigned",
		deployTable + "confirm_changeset = 'maybe'\non_failure = 'x'": "true or false\nsamconfig.toml: on_failure must be",
		deployTable + `stack_name = ["a"]`:                            "holds a list",
		deployTable + `stack_name = shop`:                             "line 2",
		"[default.deploy]\nregion = 'eu-west-1'":                      "default.deploy.region is not read",
		"[default.deplyo.parameters]\nregion = 'eu-west-1'":           "Did you mean deploy?",
		"region = 'eu-west-1'":                                        "outside any table",
		strings.Repeat("#\n", maxBytes):                               "larger than the limit",
	} {
		_, err := read(t, "", "samconfig.toml", text)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestWhatHasNoEffectIsWarnedAbout(t *testing.T) {
	got, err := read(t, "", "samconfig.toml", deployTable+"role_arn = 'arn'\nnotification_arns = ['arn']\ncolour = 1\nkms_key_id = ''")
	require.NoError(t, err)
	assert.Regexp(t, `^\S+ colour has no .*\n\S+ notification_arns has no .*\n\S+ role_arn has no .*$`, strings.Join(got.Warnings, "\n"))
}
