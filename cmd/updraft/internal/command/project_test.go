package command_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
	"updraft/infra/sandbox"
)

func textOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
}

func TestTheSAMExample(t *testing.T) {
	example, err := filepath.Abs("../../../../examples/sam")
	require.NoError(t, err)
	d := newDesk(t, fake.App{})
	t.Chdir(example)

	report, said := d.run(events.Succeeded, "deploy --sandbox")
	assert.Equal(t, "notes-dev", report.Stack)
	assert.Equal(t, "9 created", report.Tally())
	assert.Empty(t, report.Warnings)
	assert.NotContains(t, said, "Warning")
	assert.Regexp(t, `^https://[\w-]+\.execute-api\.us-east-1\.amazonaws\.com/notes$`, report.Outputs["ApiUrl"])

	d.run(events.Succeeded, "deploy --config-env prod --yes")
	report, _ = d.run(events.Succeeded, "diff --config-env prod")
	assert.False(t, report.HasChanges(), report.Text())
	report, _ = d.run(events.Succeeded, "destroy notes-prod --yes")
	assert.Equal(t, "9 deleted", report.Tally())
}

func TestARESTAPIOfSAMLivesInTheSandbox(t *testing.T) {
	d := newDesk(t, fake.App{}.With("src/app.py", "pass").With("template.yaml", `Transform: AWS::Serverless-2016-10-31
Parameters: {Route: {Type: String}}
Globals:
  Api:
    TracingEnabled: true
    EndpointConfiguration: REGIONAL
    Variables: {route: !Ref Route}
    MethodSettings: [{ResourcePath: "/*", HttpMethod: "*", ThrottlingBurstLimit: 5, LoggingLevel: INFO}]
Resources:
  Hello:
    Type: AWS::Serverless::Function
    Properties: {Runtime: python3.13, Handler: app.handle, CodeUri: src, Events: {Get: {Type: Api, Properties: {Path: /a, Method: get}}}}`))
	for _, flags := range []string{"-p Route=a --tag a=1", "-p Route=b --tag b=2"} {
		report, _ := d.run(events.Succeeded, "deploy --stack Rest "+flags)
		assert.Contains(t, report.Changes(), "[+] ServerlessRestApiDeployment")
		require.NoError(t, os.WriteFile("template.yaml", []byte(strings.Replace(textOf(t, "template.yaml"), "Path: /a", "Path: /b", 1)), 0o600))
		report, _ = d.run(events.Succeeded, "drift Rest")
		assert.False(t, report.HasChanges(), report.Text())
	}
	d.run(events.Succeeded, "destroy Rest --yes")
}

// The app is a script that copies an assembly, and records what it was told.
func TestAFolderWithCDKJSONRunsItsApp(t *testing.T) {
	needShell(t)
	d := newDesk(t, inCDKOut(fake.New(fake.Stack{Name: "Data", Template: delayedQueue}, fake.Stack{Name: "Web", Template: delayedQueue})).
		With("cdk.json", "\ufeff"+`{"app": "sh app.sh", "build": "touch built", "output": "out", "outputsFile": "outputs.json", "roleArn": "x", "context": {"a": 1, "b": 1}}`).
		With("cdk.context.json", `{"b": 2, "c": 2}`).With("home/.cdk.json", `{"context": {"c": 3, "d": 3}, "pathMetadata": false}`).
		With("app.sh", `echo "$CDK_CONTEXT_JSON" >context; cat "${CONTEXT_OVERFLOW_LOCATION_ENV:-/dev/null}" >overflow
echo "for $CDK_DEFAULT_ACCOUNT in $CDK_DEFAULT_REGION"; [ -n "$IDLE" ] || cp cdk.out/* "$CDK_OUTDIR"; exit ${CODE:-0}`))
	t.Setenv("HOME", "home")

	report, said := d.run(events.Succeeded, "diff -c a=flag")
	assert.Len(t, report.Stacks, 2)
	assert.Contains(t, said, "for "+d.AccountID()+" in us-east-1")
	assert.Contains(t, said, "roleArn has no effect")
	assert.FileExists(t, "built")
	assert.JSONEq(t, `{"a": "flag", "b": 1, "c": 2, "d": 3, "aws:cdk:bundling-stacks": ["**"], "aws:cdk:enable-asset-metadata": true, "aws:cdk:version-reporting": true}`, textOf(t, "context"))

	report, _ = d.run(events.Refused, "deploy")
	assert.Equal(t, events.CodeStackNotChosen, report.Errors[0].Code)
	d.run(events.Succeeded, "deploy --all -p Web:Delay=2")
	assert.JSONEq(t, `{"Data": {"Delay": "0"}, "Web": {"Delay": "2"}}`, textOf(t, "outputs.json"))
	d.run(events.Succeeded, "deploy --stack Web -O web.json -c long="+strings.Repeat("x", 200_000))
	assert.JSONEq(t, `{"Web": {"Delay": "2"}}`, textOf(t, "web.json"))
	var overflow struct{ Long string }
	require.NoError(t, json.Unmarshal([]byte(textOf(t, "overflow")), &overflow))
	assert.Equal(t, 200_000, len(overflow.Long))

	t.Setenv("CODE", "3")
	report, _ = d.run(events.Refused, "deploy --all")
	assert.Contains(t, report.Errors[0].Message, "exit status 3")
	t.Setenv("CODE", "")
	t.Setenv("IDLE", "1")
	report, _ = d.run(events.Refused, "deploy --all")
	assert.Contains(t, report.Errors[0].Message, "wrote no assembly")

	require.NoError(t, os.WriteFile("cdk.json", []byte(`{"app": "cdk.out", "requireApproval": "any-change"}`), 0o600))
	report, _ = d.run(events.Refused, "deploy --all")
	assert.Equal(t, events.CodeConfirmationRequired, report.Errors[0].Code)
	require.NoError(t, os.WriteFile("samconfig.toml", nil, 0o600))
	report, _ = d.run(events.Refused, "deploy --all")
	assert.Contains(t, report.Errors[0].Message, "there is both")
}

// Docker is a script that records its calls, and ECR is answered by the test.
func TestALocalImageIsPushedOnce(t *testing.T) {
	needShell(t)
	id := strings.Repeat("ab", 32)
	d := newDesk(t, fake.App{}.With("template.yaml", `Transform: AWS::Serverless-2016-10-31
Resources: {Api: {Type: AWS::Serverless::Function, Properties: {PackageType: Image, ImageUri: "api:v1"}}}`).With("bin/docker", `#!/bin/sh
read -r input
if [ "$1" = image ]; then echo sha256:`+id+`; else echo "$* <$input" >>calls; fi`))
	folder, err := os.Getwd()
	require.NoError(t, err)
	t.Setenv("PATH", filepath.Join(folder, "bin"))
	d.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		body := `{"authorizationData": [{"authorizationToken": "QVdTOnNlY3JldA==", "proxyEndpoint": "https://registry.invalid"}]}`
		if c.Operation == "DescribeImages" {
			if _, err := os.Stat("calls"); err != nil {
				return c.Fail(http.StatusBadRequest, "ImageNotFoundException", "no such image")
			}
			body = `{"imageDetails": [{}]}`
		} else if c.Operation != "GetAuthorizationToken" {
			return next(c)
		}
		return &sandbox.Response{Status: http.StatusOK, Header: http.Header{}, Body: []byte(body)}
	})
	registry := d.AccountID() + ".dkr.ecr.us-east-1.amazonaws.com"

	report, _ := d.run(events.Refused, "deploy --stack Api")
	assert.Contains(t, report.Errors[0].Message, "name it with --image-repository")
	report, _ = d.run(events.Refused, "deploy --stack Api --image-repository registry.invalid/api")
	assert.Contains(t, report.Errors[0].Message, "not a repository of ECR in us-east-1")
	uri := registry + "/api:api-abababababab-v1"
	report, _ = d.run(events.Succeeded, "diff --stack Api --image-repository Api="+registry+"/api")
	text, err := json.Marshal(report.Resources)
	require.NoError(t, err)
	assert.Contains(t, string(text), uri)
	assert.NoFileExists(t, "calls")

	d.run(events.Succeeded, "deploy --stack Api --image-repository "+registry+"/api")
	d.run(events.Succeeded, "deploy --stack Api --image-repository "+registry+"/api")
	assert.Equal(t, "login --username AWS --password-stdin "+registry+" <secret\ntag "+id+" "+uri+" <\npush "+uri+" <\n", textOf(t, "calls"))
}
