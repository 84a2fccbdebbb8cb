package functions

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCallsToTheInstallationOutlastThrottling(t *testing.T) {
	var calls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) <= 3 {
			w.Header().Set("X-Amzn-Errortype", "ThrottlingException")
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	for name, text := range map[string]string{
		"UPDRAFT_ACCOUNT": "1", "UPDRAFT_BUCKET": "b", "UPDRAFT_STATE_BUCKET": "s", "UPDRAFT_STATE_MACHINE": "m",
		"AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "us-east-1", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, text)
	}
	env, err := Load(t.Context())
	require.NoError(t, err)
	_, err = sfn.NewFromConfig(env.Own).DescribeExecution(t.Context(), &sfn.DescribeExecutionInput{ExecutionArn: new("run")})
	assert.NoError(t, err)
	for _, client := range []aws.HTTPClient{env.Own.HTTPClient, env.Account.HTTPClient} {
		assert.Equal(t, 256, client.(*awshttp.BuildableClient).GetTransport().MaxConnsPerHost)
	}
	assert.Nil(t, env.Account.Retryer, "providers decide which calls to the account may be repeated")
}

func TestLimitsShrinkWithTheFunctionsMemory(t *testing.T) {
	for memory, want := range map[int]int64{0: 256 << 20, 512: 64 << 20, 1024: 128 << 20, 2048: 256 << 20} {
		s := Settings{MaxMemory: memory}
		assert.Equal(t, want, s.Scaled(256<<20))
		assert.Equal(t, want < 256<<20, s.MemoryHint() != "")
	}
}
