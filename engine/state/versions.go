package state

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// newestVersions is how far back Versions looks.
const newestVersions = 100

// Versions lists the ids of a key's latest versions, newest first. Delete markers are not among them.
func (b *Bucket) Versions(ctx context.Context, key string) ([]string, error) {
	out, err := b.Client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: &b.Name, Prefix: &key, MaxKeys: aws.Int32(newestVersions), ExpectedBucketOwner: &b.Owner})
	if err != nil {
		return nil, fmt.Errorf("list the versions of %s: %w", key, err)
	}
	var ids []string
	for _, version := range out.Versions {
		if aws.ToString(version.Key) == key {
			ids = append(ids, aws.ToString(version.VersionId))
		}
	}
	return ids, nil
}

// Deleted looks behind a state file that is not there. It returns the id of its last version, if that held anything,
// and reports whether any version is left.
func Deleted(ctx context.Context, b *Bucket, stack string) (version string, versioned bool, err error) {
	versions, err := b.Versions(ctx, Key(stack))
	if err != nil || len(versions) == 0 {
		return "", false, err
	}
	object, err := b.GetVersion(ctx, Key(stack), versions[0], 0)
	if err != nil || object == nil {
		return "", false, err
	}
	if last, err := Decode(object.Body); err == nil && len(last.Resources)+len(last.Retiring) == 0 && last.Lock == nil {
		return "", true, nil
	}
	return versions[0], true, nil
}
