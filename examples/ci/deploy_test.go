package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/checks/audit"
	"updraft/infra/sandbox"
)

// job runs the script with the real AWS CLI against a sandbox, as the holder of a managed policy.
func job(t *testing.T, policy, template string) (stdout, stderr string, err error) {
	t.Parallel()
	_, err = exec.LookPath("aws")
	require.NoError(t, err, "install the AWS CLI, or run `make test`, which fetches it")
	box, err := sandbox.Start(t.Context(), sandbox.Config{})
	require.NoError(t, err)
	calls := audit.Watch(box)
	t.Cleanup(func() { assert.NoError(t, box.Close()); assert.NoError(t, calls.Faults()) })

	file := filepath.Join(t.TempDir(), "template.yaml")
	require.NoError(t, os.WriteFile(file, []byte(template), 0o600))
	var out, said strings.Builder
	script := exec.CommandContext(t.Context(), "./deploy.sh", "Shop", file, "Url")
	script.Stdout, script.Stderr = &out, &said
	script.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "UPDRAFT_BUCKET=" + sandbox.Bucket, "UPDRAFT_WAIT_SECONDS=300",
		"AWS_ENDPOINT_URL=" + box.URL(), "AWS_DEFAULT_REGION=" + sandbox.Region, "AWS_ACCESS_KEY_ID=" + policy, "AWS_SECRET_ACCESS_KEY=test",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
	}
	err = script.Run()
	return out.String(), said.String(), err
}

const queue = "Resources:\n  Jobs: {Type: AWS::SQS::Queue}\n"

func TestJobDeploysAndReadsAnOutput(t *testing.T) {
	stdout, stderr, err := job(t, audit.Deployer, queue+`Outputs:
  Url: {Value: !Sub '${Jobs.QueueName}?a="b"&c=\d'}
  UrlToo: {Value: other}
`)
	require.NoError(t, err, stderr)
	assert.Regexp(t, `^Shop-Jobs-\w+\?a="b"&c=\\d\n$`, stdout)
}

func TestJobFailsWithTheReportOfARefusedDeploy(t *testing.T) {
	stdout, stderr, err := job(t, audit.Deployer, queue+"Outputs: {Url: {Value: !Ref Jobz}}\n")
	require.Error(t, err)
	assert.Empty(t, stdout)
	assert.Contains(t, stderr, "UNKNOWN_REFERENCE")
	assert.Contains(t, stderr, "ended as refused")
}
