package conformance

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/schema"
)

// Account is where a test makes its resources. Other tests use it too, so names must be unique.
type Account struct {
	Config aws.Config
	Scope  providers.Scope
	real   bool
}

// Moto returns the account of the moto server at $UPDRAFT_TEST_MOTO.
func Moto(t *testing.T) Account {
	t.Helper()
	return connect(t, func() string {
		endpoint := os.Getenv("UPDRAFT_TEST_MOTO")
		require.NotEmpty(t, endpoint, "this needs moto: run it with `make test`, which fetches and starts that")
		return endpoint
	})
}

// onAWS reports whether the suite is to run in the caller's own account.
func onAWS() bool { return os.Getenv("UPDRAFT_TEST_AWS") == "1" }

// callers returns the account of the caller's AWS settings. One on a loopback address is an emulator, with its gaps.
func callers(t *testing.T) Account {
	t.Helper()
	cfg, err := config.LoadDefaultConfig(t.Context())
	require.NoError(t, err)
	account := identify(t, cfg)
	address, err := url.Parse(aws.ToString(cfg.BaseEndpoint))
	require.NoError(t, err)
	account.real = !net.ParseIP(address.Hostname()).IsLoopback()
	return account
}

func connect(t *testing.T, emulator func() string) Account {
	t.Helper()
	endpoint := emulator()
	address, err := url.Parse(endpoint)
	require.NoError(t, err)
	require.True(t, net.ParseIP(address.Hostname()).IsLoopback(), "the emulator must be on a loopback address, not at %s", endpoint)
	return identify(t, aws.Config{
		Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
		HTTPClient: wholeBodies{awshttp.NewBuildableClient()},
		Retryer: func() aws.Retryer {
			return retry.NewStandard(func(options *retry.StandardOptions) {
				options.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
			})
		},
	})
}

// wholeBodies sends a copy of each request's body. The SDK closes its own as soon as the answer begins, and if the
// transport has yet to see the body's end, as on a busy machine with a local server, it drops the connection.
type wholeBodies struct{ aws.HTTPClient }

func (c wholeBodies) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil && r.ContentLength > 0 {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	return c.HTTPClient.Do(r)
}

func identify(t *testing.T, cfg aws.Config) Account {
	t.Helper()
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(t.Context(), &sts.GetCallerIdentityInput{})
	require.NoError(t, err)
	parsed, err := arn.Parse(aws.ToString(caller.Arn))
	require.NoError(t, err)
	scope := providers.Scope{Partition: parsed.Partition, Region: cfg.Region, Account: aws.ToString(caller.Account), URLSuffix: schema.URLSuffix(parsed.Partition)}
	return Account{Config: cfg, Scope: scope}
}
