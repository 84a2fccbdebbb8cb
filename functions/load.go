package functions

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
)

// Main runs a handler on Lambda.
func Main(handler func(Env) lambda.Handler) {
	env, err := Load(context.Background())
	if err != nil {
		slog.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(handler(env))
}

// Load builds the Env of a function that runs on Lambda.
func Load(ctx context.Context) (Env, error) {
	s := Settings{
		ProvisioningRole: os.Getenv("UPDRAFT_PROVISIONING_ROLE"),
		ReadOnlyRole:     os.Getenv("UPDRAFT_READ_ONLY_ROLE"),
		TopicARN:         os.Getenv("UPDRAFT_TOPIC"),
	}
	for name, into := range map[string]*string{
		"UPDRAFT_ACCOUNT": &s.Account, "UPDRAFT_BUCKET": &s.Bucket, "UPDRAFT_STATE_BUCKET": &s.StateBucket, "UPDRAFT_STATE_MACHINE": &s.StateMachineARN,
	} {
		if *into = os.Getenv(name); *into == "" {
			return Env{}, fmt.Errorf("the environment variable %s is not set: deploy the function with the installation's stack", name)
		}
	}
	for name, into := range map[string]*int{"UPDRAFT_CONCURRENCY": &s.Concurrency, "UPDRAFT_MAX_MEMORY": &s.MaxMemory} {
		text := cmp.Or(os.Getenv(name), "0")
		var err error
		if *into, err = strconv.Atoi(text); err != nil || *into < 0 {
			return Env{}, fmt.Errorf("%s is %q: give a whole number, or 0 for the default", name, text)
		}
	}
	// A journal is read many objects at a time, and the SDK would keep only ten of those connections. A function
	// has 1,024 file descriptors (Lambda, "Lambda quotas").
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConns, t.MaxIdleConnsPerHost, t.MaxConnsPerHost = 256, 128, 256
	})
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(client))
	if err != nil {
		return Env{}, fmt.Errorf("load the AWS configuration: %w", err)
	}
	return Env{Settings: s, Own: patient(cfg, client), Account: cfg, Now: time.Now, Random: Random, Log: slog.New(slog.NewJSONHandler(os.Stdout, nil))}, nil
}

// patient is for calls to the installation, all of which can be repeated. One that fails costs its run a wait of
// a whole Lambda timeout, and the SDK would give up after three tries, or at once when many calls have failed:
// S3 answers SlowDown while it scales, and DescribeExecution refills at 10 calls a second. It would also wait for
// ever on a connection that died while the function was frozen.
func patient(cfg aws.Config, client *awshttp.BuildableClient) aws.Config {
	cfg = cfg.Copy()
	cfg.HTTPClient = client.WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout = 10 * time.Second })
	cfg.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.MaxBackoff, o.RateLimiter = 7, 3*time.Second, ratelimit.None
		})
	}
	return cfg
}

// Random returns 32 random hex digits.
func Random() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	return hex.EncodeToString(b[:])
}
