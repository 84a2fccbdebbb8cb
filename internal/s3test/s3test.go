// Package s3test gives unit tests an S3 of their own, in memory. It opens no socket, so it runs under testing/synctest.
package s3test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"updraft/engine/state"
	"updraft/infra/sandbox/s3mem"
)

// The account, and the two empty buckets that it has.
const (
	Account       = "111111111111"
	Region        = "us-east-1"
	StateBucket   = "state"
	UploadsBucket = "uploads"
)

// Config returns a configuration whose clients reach a fresh S3, and nothing else.
func Config(t testing.TB) aws.Config {
	t.Helper()
	return aws.Config{
		Region:       Region,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		BaseEndpoint: aws.String("http://127.0.0.1"),
		HTTPClient:   s3mem.New(s3mem.Config{Account: Account, Buckets: []string{StateBucket, UploadsBucket}}),
	}
}

// Bucket returns the state bucket of a fresh S3.
func Bucket(t testing.TB) *state.Bucket {
	t.Helper()
	return &state.Bucket{
		Client: s3.NewFromConfig(Config(t)), Name: StateBucket, Owner: Account,
		Random: func() string { return fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64()) },
	}
}

// Intercept returns a second way to a bucket, whose requests go to handle. That may pass them on to next.
func Intercept(b *state.Bucket, handle func(r *http.Request, next aws.HTTPClient) (*http.Response, error)) *state.Bucket {
	options, intercepted := b.Client.Options(), *b
	intercepted.Client = s3.New(options, func(o *s3.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) { return handle(r, options.HTTPClient) })
	})
	return &intercepted
}
