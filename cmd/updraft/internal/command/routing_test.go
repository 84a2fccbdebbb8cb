package command_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/cmd/updraft/internal/command"
	"updraft/events"
	"updraft/infra/sandbox"
)

// routeBench is a sandbox that the command's AWS settings point at.
type routeBench struct {
	*testing.T
	s3    *s3.Client
	stack string
}

func newRouteBench(t *testing.T) routeBench {
	box, err := sandbox.Start(t.Context(), sandbox.Config{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, box.Close()) })
	for name, text := range map[string]string{
		"AWS_ENDPOINT_URL": box.URL(), "AWS_REGION": sandbox.Region, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true", "UPDRAFT_BUCKET": sandbox.Bucket,
	} {
		t.Setenv(name, text)
	}
	return routeBench{t, s3.NewFromConfig(box.AWSConfig()), "Routes"}
}

// upload deploys with the AWS SDK alone.
func (b routeBench) upload(body string, metadata map[string]string) (report events.Report) {
	put, err := b.s3.PutObject(b.Context(), &s3.PutObjectInput{Bucket: new(sandbox.Bucket), Key: new("deploy/" + b.stack + ".yaml"), Body: strings.NewReader(body), Metadata: metadata})
	require.NoError(b, err)
	require.Eventually(b, func() bool {
		got, err := b.s3.GetObject(b.Context(), &s3.GetObjectInput{Bucket: new(sandbox.Bucket), Key: new(events.RunReportKey(b.stack, *put.VersionId))})
		return err == nil && json.NewDecoder(got.Body).Decode(&report) == nil && got.Body.Close() == nil
	}, time.Minute, 5*time.Millisecond)
	return report
}

// deploy runs the command on a template.
func (b routeBench) deploy(in io.Reader, template string, flags ...string) (code int, stdout, stderr string) {
	path := filepath.Join(b.TempDir(), "template.yaml")
	require.NoError(b, os.WriteFile(path, []byte(template), 0o600))
	return b.run(in, append([]string{"deploy", path, "--stack", b.stack}, flags...)...)
}

func (b routeBench) run(in io.Reader, args ...string) (code int, stdout, stderr string) {
	var out, errs bytes.Buffer
	code = command.Main(b.Context(), "test", args, command.Streams{In: in, Out: &out, Err: &errs})
	return code, out.String(), errs.String()
}

func (routeBench) it(typeName, properties string) string {
	return "{Resources: {It: {Type: '" + typeName + "', Properties: {" + properties + "}}}}"
}

func (b routeBench) function(properties string) string {
	return b.it("AWS::Lambda::Function", "Runtime: python3.13, Handler: index.handler, Code: {ZipFile: pass}, Role: 'arn:aws:iam::000000000000:role/worker', "+properties)
}

// ways deploys a template with options, in each way that they can be given. A value is "true" or a list with commas.
func (routeBench) ways() map[string]func(routeBench, string, map[string]string) events.Report {
	return map[string]func(routeBench, string, map[string]string) events.Report{
		"metadata": routeBench.upload,
		"file": func(b routeBench, template string, options map[string]string) events.Report {
			file := "template: " + template + "\noptions:\n"
			for name, text := range options {
				if text != "true" {
					text = `["` + strings.ReplaceAll(text, ",", `", "`) + `"]`
				}
				file += "  " + name + ": " + text + "\n"
			}
			return b.upload(file, nil)
		},
		"flags": func(b routeBench, template string, options map[string]string) (report events.Report) {
			flags := []string{"--json"}
			for name, text := range options {
				for entry := range strings.SplitSeq(text, ",") {
					flags = append(flags, strings.TrimSuffix("--"+name+"="+entry, "=true"))
				}
			}
			_, stdout, stderr := b.deploy(nil, template, flags...)
			require.NoError(b, json.Unmarshal([]byte(stdout), &report), stderr)
			return report
		},
	}
}

func TestEachRouteOptionWorksAsMetadataInAFileAndAsAFlag(t *testing.T) {
	b := newRouteBench(t)
	const (
		scaling, tenancy = "FunctionScalingConfig: {MaxExecutionEnvironments: 5}", "TenancyConfig: {TenantIsolationMode: PER_TENANT}"
		both             = "AWS::Lambda::Function:FunctionScalingConfig,AWS::Lambda::Function:TenancyConfig"
	)
	type options = map[string]string
	topic, queue, dropping := b.it("AWS::SNS::Topic", ""), b.it("AWS::SQS::Queue", ""), b.function(scaling+", "+tenancy)
	toCloudControl := options{"recreate-via-cc-api": "It", "yes": "true"}
	// Without its option, each case is refused or takes the other route. earlier is deployed once with each of history.
	for name, c := range map[string]struct {
		earlier  string
		history  []options
		template string
		options  options
		want     string
	}{
		"prefer-sdk-route":             {"", nil, dropping, options{"prefer-sdk-route": both}, "succeeded create sdk"},
		"allow-unsupported-properties": {"", nil, dropping, options{"allow-unsupported-properties": both}, "succeeded create sdk"},
		"allow-unsupported-types":      {"", nil, b.it("AWS::AppMesh::Mesh", ""), options{"allow-unsupported-types": "AWS::AppMesh::Mesh"}, "rolled-back create cc-api"},
		"pin-cc-api":                   {topic, []options{nil, toCloudControl}, b.it("AWS::SNS::Topic", "DisplayName: a"), options{"pin-cc-api": "It"}, "succeeded update cc-api"},
		"recreate-via-cc-api":          {topic, []options{nil}, topic, toCloudControl, "succeeded replace cc-api"},
		"recreate-via-sdk-provider":    {topic, []options{nil, toCloudControl}, topic, options{"recreate-via-sdk-provider": "It", "yes": "true"}, "succeeded replace sdk"},
		"force-stateful-recreation":    {queue, []options{nil}, queue, options{"recreate-via-cc-api": "It", "yes": "true", "force-stateful-recreation": "true"}, "succeeded replace cc-api"},
		"replace":                      {dropping, []options{{"prefer-sdk-route": both}}, dropping, options{"replace": "true"}, "succeeded replace cc-api"},
	} {
		for way, deploy := range b.ways() {
			t.Run(name+" as "+way, func(t *testing.T) {
				b := routeBench{t, b.s3, way + "-" + name}
				for _, options := range c.history {
					require.Equal(t, events.Succeeded, b.upload(c.earlier, options).Status)
				}
				report := deploy(b, c.template, c.options)
				require.Len(t, report.Resources, 1, report.Text())
				row := report.Resources[0]
				assert.Equal(t, c.want, string(report.Status)+" "+string(row.Action)+" "+string(row.ProvisionedBy), report.Text())
			})
		}
	}
}

func TestTheCommandAsksBeforeARecreateAndMarksDataLoss(t *testing.T) {
	b := newRouteBench(t)
	queue := b.it("AWS::SQS::Queue", "")
	require.Equal(t, events.Succeeded, b.upload(queue, nil).Status)
	flags := []string{"--recreate-via-cc-api", "It", "--force-stateful-recreation"}
	answering := func(answer string) io.Reader {
		keyboard, terminal, err := pty.Open()
		require.NoError(t, err)
		t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
		_, err = keyboard.WriteString(answer + "\n")
		require.NoError(t, err)
		return terminal
	}
	recorded := func() string {
		_, stdout, _ := b.run(nil, "state", "show", b.stack)
		return stdout
	}

	code, _, stderr := b.deploy(strings.NewReader("yes\n"), queue, flags...)
	assert.Equal(t, 1, code)
	assert.Regexp(t, "CONFIRMATION_REQUIRED.*no terminal.*--yes", stderr)

	code, _, stderr = b.deploy(answering("n"), queue, flags...)
	assert.Equal(t, 1, code)
	assert.Regexp(t, `(?s)\[±\] It [^\n]*\[DATA LOSS\].*The data in It will be lost.*Really delete and recreate It .*NOT_CONFIRMED`, stderr)
	assert.Contains(t, recorded(), "ProvisionedBy: sdk")

	code, _, stderr = b.deploy(answering("y"), queue, flags...)
	assert.Zero(t, code, stderr)
	assert.Contains(t, recorded(), "ProvisionedBy: cc-api")
}

func TestTheTerminalShowsTheRouteAndWhatIsLeftOut(t *testing.T) {
	b := newRouteBench(t)
	const entry = "AWS::Lambda::Function:FunctionScalingConfig"
	template := b.function("FunctionScalingConfig: {MaxExecutionEnvironments: 5}")
	_, stdout, _ := b.deploy(nil, template, "--prefer-sdk-route", entry)
	assert.Regexp(t, `(?s)\[\+\] It +AWS::Lambda::Function +sdk +created\n.*PROPERTY_LEFT_OUT`, stdout)
	_, stdout, _ = b.run(nil, "state", "show", b.stack)
	assert.Contains(t, stdout, "Not sent to AWS: FunctionScalingConfig")

	_, stdout, _ = b.deploy(nil, template)
	assert.Regexp(t, `(?s)\[~\] It +AWS::Lambda::Function +cc-api +updated: via CC API: FunctionScalingConfig\n.*--prefer-sdk-route `+entry, stdout)
}
