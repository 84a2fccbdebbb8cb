package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"updraft/events"
	"updraft/functions/internal/install"
)

// eventTime is how long an upload is left to its event, which also says who made it.
const eventTime = time.Minute

// unanswered starts the run of each recent upload that has no report. A new bucket sends no events for about five
// minutes (S3 User Guide, "Enabling Amazon EventBridge"), and trigger can fail. A run that has begun is not started again.
func (s sweeper) unanswered(ctx context.Context) error {
	top, err := s.Uploads.Client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &s.Uploads.Name, ExpectedBucketOwner: &s.Uploads.Owner, Delimiter: new("/")})
	if err != nil {
		return fmt.Errorf("list the upload bucket: %w", err)
	}
	var folders []string
	for _, folder := range top.CommonPrefixes {
		folders = append(folders, strings.TrimSuffix(aws.ToString(folder.Prefix), "/"))
	}
	var failures []error
	for _, action := range events.Actions() {
		if aws.ToBool(top.IsTruncated) || slices.Contains(folders, string(action)) {
			failures = append(failures, s.unansweredUnder(ctx, string(action)+"/"))
		}
	}
	return errors.Join(failures...)
}

func (s sweeper) unansweredUnder(ctx context.Context, prefix string) error {
	var failures []error
	pages := s3.NewListObjectVersionsPaginator(s.Uploads.Client, &s3.ListObjectVersionsInput{Bucket: &s.Uploads.Name, ExpectedBucketOwner: &s.Uploads.Owner, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return errors.Join(append(failures, fmt.Errorf("list the uploads under %s: %w", prefix, err))...)
		}
		for _, v := range page.Versions {
			age, version := s.Now().Sub(aws.ToTime(v.LastModified)), aws.ToString(v.VersionId)
			if age >= eventTime && age < lookBack && version != "null" {
				failures = append(failures, s.answer(ctx, aws.ToString(v.Key), version))
			}
		}
	}
	return errors.Join(failures...)
}

func (s sweeper) answer(ctx context.Context, key, version string) error {
	start, invalid := s.StartOf(key, version)
	if errors.Is(invalid, events.ErrIgnored) {
		return nil
	}
	if report, err := s.Uploads.Head(ctx, install.ReportKey(start)); err != nil || report != nil {
		return err
	}
	if invalid != nil {
		return s.RefuseUpload(ctx, start, events.Problem{Code: events.CodeInvalidKey, Message: invalid.Error()})
	}
	return install.Start(ctx, s.Installation, start.Run, start)
}
