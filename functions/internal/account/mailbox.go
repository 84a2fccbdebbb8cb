package account

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"updraft/engine/state"
)

// mailboxPrefix expires with the journals. No run's id begins with an underscore.
const mailboxPrefix = "sealed/runs/_custom/"

// mailbox implements custom.Mailbox in the state bucket, under the function's own role.
type mailbox struct{ bucket *state.Bucket }

// URL signs the host alone. A checksum or an expected owner would be a header that no handler sends.
func (m mailbox) URL(ctx context.Context, name string, life time.Duration) (string, error) {
	signer := s3.NewPresignClient(m.bucket.Client, s3.WithPresignExpires(life), s3.WithPresignClientFromClientOptions(func(o *s3.Options) {
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	}))
	signed, err := signer.PresignPutObject(ctx, &s3.PutObjectInput{Bucket: &m.bucket.Name, Key: aws.String(mailboxPrefix + name)})
	if err != nil {
		return "", err
	}
	return signed.URL, nil
}

func (m mailbox) Get(ctx context.Context, name string, limit int64) ([]byte, bool, error) {
	key := mailboxPrefix + name
	out, err := m.bucket.Client.GetObject(ctx, &s3.GetObjectInput{Bucket: &m.bucket.Name, Key: &key, ExpectedBucketOwner: &m.bucket.Owner})
	if _, absent := errors.AsType[*types.NoSuchKey](err); absent {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, fmt.Errorf("read %s: %w", key, err)
	}
	defer func() { _ = out.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(out.Body, limit))
	if err != nil {
		return nil, false, fmt.Errorf("read %s: %w", key, err)
	}
	return body, true, nil
}

func (m mailbox) Put(ctx context.Context, name string, body []byte) error {
	return m.bucket.Put(ctx, mailboxPrefix+name, body)
}
