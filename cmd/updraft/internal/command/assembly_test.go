package command_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/cmd/updraft/internal/command"
	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
	"updraft/infra/checks/audit"
	"updraft/infra/sandbox"
)

// desk is a sandbox that the command finds through the environment, and a folder to work in.
type desk struct {
	*sandbox.Sandbox
	t *testing.T
}

func newDesk(t *testing.T, files fake.App) desk {
	box, err := sandbox.Start(t.Context(), sandbox.Config{})
	require.NoError(t, err)
	calls := audit.Watch(box)
	t.Cleanup(func() { require.NoError(t, box.Close()); require.NoError(t, calls.Faults()) })
	t.Chdir(t.TempDir())
	require.NoError(t, os.CopyFS(".", files.FS()))
	for name, text := range map[string]string{
		"AWS_ENDPOINT_URL": box.URL(), "AWS_REGION": sandbox.Region, "AWS_ACCESS_KEY_ID": audit.Deployer, "AWS_SECRET_ACCESS_KEY": "any", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "UPDRAFT_BUCKET": sandbox.Bucket,
		"CDK_DOCKER": "",
	} {
		t.Setenv(name, text)
	}
	return desk{box, t}
}

// run returns the report and all that the command said beside it.
func (d desk) run(want events.Status, line string) (events.Report, string) {
	d.t.Helper()
	var out, said bytes.Buffer
	command.Main(d.t.Context(), "test", append(strings.Fields(line), "--json"), command.Streams{In: strings.NewReader(""), Out: &out, Err: &said})
	var report events.Report
	require.NoError(d.t, json.Unmarshal(out.Bytes(), &report), said.String())
	require.Equal(d.t, want, report.Status, report.Text())
	return report, said.String()
}

func inCDKOut(app fake.App) fake.App {
	moved := fake.App{}
	for name, file := range app {
		moved["cdk.out/"+name] = file
	}
	return moved
}

const delayedQueue = `
Parameters: {Delay: {Type: Number, Default: 0}}
Resources: {Queue: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}}
Outputs: {Delay: {Value: !Ref Delay}}`

func TestAssemblyFromAFolder(t *testing.T) {
	key := "folder" + filepath.Base(filepath.Dir(t.TempDir())) + ".zip"
	d := newDesk(t, inCDKOut(fake.New(
		fake.Stack{Name: "Data", Template: delayedQueue},
		fake.Stack{Name: "Web", Template: delayedQueue, Needs: []string{"Data"}, Files: map[string]string{key: "asset.code"}},
	).With("asset.code/index.js", "1")))
	puts := func() int {
		return d.Counts().Calls[sandbox.CallKind{Caller: sandbox.Outside, Service: "s3", Operation: "PutObject"}]
	}

	report, _ := d.run(events.Refused, "deploy cdk.out")
	assert.Contains(t, report.Errors[0].Message, "--all. They are Data, Web")
	d.run(events.Refused, "deploy cdk.out --all -p Dealy=1")
	d.run(events.Succeeded, "diff cdk.out --all")
	assert.Zero(t, puts())

	report, said := d.run(events.Succeeded, "deploy cdk.out --stack Web -p Delay=1 -p Web:Delay=2")
	assert.Equal(t, map[string]string{"Data.Delay": "1", "Web.Delay": "2"}, report.Outputs)
	assert.Contains(t, said, "Assets: 1 uploaded, 0 already there.")
	assert.Regexp(t, `(?s)Data\.Queue .*created.*Web\.Queue .*created`, said)
	assert.Equal(t, 2, strings.Count(said, "created"))

	report, said = d.run(events.Succeeded, "deploy cdk.out --stack Web --exclusively")
	assert.Equal(t, map[string]string{"Delay": "2"}, report.Outputs, "one stack is reported under its own name")
	assert.Contains(t, said, "Assets: 0 uploaded, 1 already there.")
	assert.Equal(t, 1, puts())

	d.run(events.Refused, "destroy cdk.out --all")
	d.run(events.Refused, "destroy Web --all --yes")
	report, _ = d.run(events.Succeeded, "destroy cdk.out --all --yes")
	assert.Equal(t, "2 deleted", report.Tally())
	assert.Equal(t, "Web", report.Stacks[0].Stack)
}

func TestAssetsThatTheCallerMayNotPublishGoInTheUpload(t *testing.T) {
	key := "carried" + filepath.Base(filepath.Dir(t.TempDir())) + ".zip"
	app := fake.New(fake.Stack{Name: "Web", Template: delayedQueue, Files: map[string]string{key: "asset.code"}}).With("asset.code/index.js", "1")
	d := newDesk(t, fake.App{}.With("Site.zip", string(app.Zip("cdk.out/"))))
	d.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if c.Caller == sandbox.Outside && strings.HasPrefix(c.Bucket, "cdk-") {
			return c.Fail(http.StatusForbidden, "AccessDenied", "injected")
		}
		return next(c)
	})
	report, said := d.run(events.Succeeded, "deploy Site.zip")
	assert.Equal(t, "Site", report.Stack)
	assert.Contains(t, said, "1 go in the upload")
	assert.Contains(t, report.Text(), "1 published")
}

// Docker is a script that records its calls, and ECR is answered by the test. No image is built.
func TestImagesAreBuiltAndPushedOnce(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for Docker is a shell script")
	}
	d := newDesk(t, inCDKOut(fake.New(fake.Stack{Name: "Web", Template: delayedQueue, Images: map[string]fake.Object{"abc": {
		"directory": "asset.image", "dockerFile": "Buildfile", "platform": "linux/arm64", "dockerBuildArgs": fake.Object{"A": "1"},
		"cacheFrom": []fake.Object{{"type": "local", "params": fake.Object{"src": "c"}}},
	}}}).With("asset.image/Buildfile", "FROM scratch")).With("bin/docker", `#!/bin/sh
read -r input
echo "${PWD##*/}: $* <$input" >> "$CALLS"
[ "$1" != "$FAIL" ]`))
	folder, err := os.Getwd()
	require.NoError(t, err)
	t.Setenv("CALLS", filepath.Join(folder, "calls"))
	calls := func() string {
		text, _ := os.ReadFile(filepath.Join(folder, "calls"))
		return string(text)
	}
	var logins atomic.Int32
	d.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		answer := func(body string) *sandbox.Response {
			return &sandbox.Response{Status: http.StatusOK, Header: http.Header{}, Body: []byte(body)}
		}
		switch {
		case c.Operation == "GetAuthorizationToken":
			logins.Add(1)
			return answer(`{"authorizationData": [{"authorizationToken": "QVdTOnNlY3JldA==", "proxyEndpoint": "https://registry.invalid"}]}`)
		case c.Operation != "DescribeImages":
			return next(c)
		case strings.Contains(calls(), "push"):
			return answer(`{"imageDetails": [{"imageTags": ["abc"]}]}`)
		}
		return c.Fail(http.StatusBadRequest, "ImageNotFoundException", "no such image")
	})

	t.Setenv("PATH", t.TempDir())
	report, _ := d.run(events.Refused, "deploy cdk.out")
	assert.Contains(t, report.Errors[0].Message, "Install Docker")

	t.Setenv("PATH", filepath.Join(folder, "bin"))
	d.run(events.Succeeded, "diff cdk.out")
	assert.Empty(t, calls())
	t.Setenv("FAIL", "build")
	report, _ = d.run(events.Refused, "deploy cdk.out")
	assert.Contains(t, report.Errors[0].Message, "docker build for the image abc")

	t.Setenv("FAIL", "")
	require.NoError(t, os.Remove("calls"))
	d.run(events.Succeeded, "deploy cdk.out")
	d.run(events.Succeeded, "deploy cdk.out")
	image := "registry.invalid/cdk-hnb659fds-container-assets-" + d.AccountID() + "-us-east-1:abc"
	assert.Equal(t, "asset.image: login --username AWS --password-stdin registry.invalid <secret\n"+
		"asset.image: build --tag "+image+" --file Buildfile --platform linux/arm64 --build-arg A=1 --cache-from type=local,src=c . <\n"+
		"asset.image: push "+image+" <\n", calls())
	assert.EqualValues(t, 2, logins.Load())
}

func TestHandWrittenTemplateIsPackagedAndDeployed(t *testing.T) {
	d := newDesk(t, fake.App{}.With("shop.yaml", `
Resources: {Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: parts/child.yaml}}}`).With("parts/child.yaml", `
Resources:
  Role:
    Type: AWS::IAM::Role
    Properties: {AssumeRolePolicyDocument: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]}}
  Worker:
    Type: AWS::Lambda::Function
    Properties: {Role: !GetAtt Role.Arn, Runtime: provided.al2023, Handler: bootstrap, Code: ./src}`).With("parts/src/bootstrap", "#!/bin/sh"))

	report, said := d.run(events.Succeeded, "deploy shop.yaml --stack Packed")
	assert.Contains(t, report.Changes(), "[+] Child/Worker")
	assert.Contains(t, said, "Artifacts: 2 uploaded")
	report, said = d.run(events.Succeeded, "deploy shop.yaml --stack Packed")
	assert.False(t, report.HasChanges(), report.Text())
	assert.Contains(t, said, "Artifacts: 0 uploaded")

	require.NoError(t, os.WriteFile("parts/src/extra", []byte("more"), 0o600))
	report, _ = d.run(events.Succeeded, "deploy shop.yaml --stack Packed")
	assert.Contains(t, report.Changes(), "[~] Child/Worker")
}
