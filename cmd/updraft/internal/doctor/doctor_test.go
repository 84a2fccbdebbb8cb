package doctor

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/cmd/updraft/client"
	"updraft/infra/checks/audit"
	"updraft/infra/sandbox"
)

// A defect answers a call in place of a sound installation, or returns nil.
type defect func(c *sandbox.Call) *sandbox.Response

func answering(operation, bucket, body string) defect {
	return func(c *sandbox.Call) *sandbox.Response {
		if c.Operation != operation || c.Bucket != bucket {
			return nil
		}
		return &sandbox.Response{Status: http.StatusOK, Body: []byte(body)}
	}
}

func refusing(operation, bucket string, status int, code string) defect {
	return func(c *sandbox.Call) *sandbox.Response {
		if c.Operation != operation || c.Bucket != bucket {
			return nil
		}
		return c.Fail(status, code, "said the test")
	}
}

type visit struct {
	// policy is the caller's, by default the deployer's.
	policy string
	defect defect
	// losesEvents disables the rule for uploads.
	losesEvents bool
}

// examine returns the findings that did not pass, by check, and how many did.
func (v visit) examine(t *testing.T) (map[string]Finding, int) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var config sandbox.Config
	if v.losesEvents {
		config.Deliver = func(string, []byte, func()) { time.AfterFunc(time.Second, cancel) }
	}
	box, err := sandbox.Start(ctx, config)
	require.NoError(t, err)
	calls := audit.Watch(box)
	t.Cleanup(func() { assert.NoError(t, box.Close()); assert.NoError(t, calls.Faults()) })
	box.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if v.defect != nil {
			if answer := v.defect(c); answer != nil {
				return answer
			}
		}
		return next(c)
	})
	cfg := box.AWSConfig()
	if v.policy == "" {
		v.policy = audit.Deployer
	}
	cfg.Credentials = credentials.NewStaticCredentialsProvider(v.policy, "test", "")
	installation, err := client.New(ctx, cfg, sandbox.Bucket)
	require.NoError(t, err)

	others, passed := map[string]Finding{}, 0
	Examine(ctx, installation, func(f Finding) {
		if f.Result == Passed {
			passed++
		} else {
			others[f.Check] = f
		}
	})
	for kind := range box.Counts().Calls {
		assert.False(t, kind.Caller == sandbox.Resource, "the doctor provisions nothing")
	}
	return others, passed
}

func TestHealthyInstallationPassesEveryCheck(t *testing.T) {
	others, passed := visit{}.examine(t)
	assert.Empty(t, others)
	assert.Equal(t, 14, passed)
}

func TestEachDefectIsFoundWithItsFix(t *testing.T) {
	type want struct {
		check  string
		result Result
		says   string
	}
	noTrial := want{"trial diff", Skipped, "fix the failures above"}
	for name, c := range map[string]struct {
		visit
		wants []want
	}{
		"not installed": {visit{defect: refusing("ListObjectsV2", sandbox.Bucket, 404, "NoSuchBucket")},
			[]want{{"upload bucket updraft", Failed, "Install Updraft in account"}}},
		"a stranger's bucket": {visit{defect: refusing("ListObjectsV2", sandbox.Bucket, 403, "AccessDenied")},
			[]want{{"upload bucket updraft", Failed, "another account owns updraft"}}},
		"no state bucket": {visit{defect: refusing("ListObjectsV2", sandbox.StateBucket, 404, "NoSuchBucket")},
			[]want{{"state bucket updraft-state", Failed, "NoSuchBucket"}, noTrial}},
		"versioning suspended": {visit{defect: answering("GetBucketVersioning", sandbox.StateBucket, "<VersioningConfiguration><Status>Suspended</Status></VersioningConfiguration>")},
			[]want{{"state bucket versioning", Failed, reinstall}, noTrial}},
		"no events": {visit{defect: answering("GetBucketNotificationConfiguration", sandbox.Bucket, "<NotificationConfiguration/>")},
			[]want{{"upload bucket events", Failed, "an upload starts nothing"}, noTrial}},
		"public access open": {visit{defect: refusing("GetPublicAccessBlock", sandbox.Bucket, 404, "NoSuchPublicAccessBlockConfiguration")},
			[]want{{"upload bucket public access", Warning, "not fully blocked"}}},
		"a setting that may not be read": {visit{defect: refusing("GetBucketVersioning", sandbox.Bucket, 403, "AccessDenied")},
			[]want{{"upload bucket versioning", Skipped, "you may not read"}}},
		"no workflow": {visit{defect: refusing("DescribeStateMachine", "", 400, "StateMachineDoesNotExist")},
			[]want{{"workflow", Failed, reinstall}, noTrial}},
		"the read-only role trusts nobody": {visit{defect: refusing("AssumeRole", "", 403, "AccessDenied")},
			[]want{{"trial diff", Failed, "read-only role"}}},
		"the rule is off": {visit{losesEvents: true}, []want{{"trial diff", Failed, "rule for uploads"}}},
		"a reader": {visit{policy: audit.Reader},
			[]want{{"right to deploy", Warning, "deployer policy"}, {"right to start runs", Warning, "deployer policy"}}},
	} {
		t.Run(name, func(t *testing.T) {
			others, _ := c.examine(t)
			assert.Len(t, others, len(c.wants), "%+v", others)
			for _, w := range c.wants {
				found := others[w.check]
				assert.Equal(t, w.result, found.Result, "%s in %+v", w.check, others)
				assert.Contains(t, found.Detail+" "+found.Fix, w.says)
			}
		})
	}
}
