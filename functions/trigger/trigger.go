// Package trigger starts a run for each upload. The run's name comes from the upload, so a repeated event
// starts nothing.
package trigger

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/aws/aws-lambda-go/lambda"

	"updraft/events"
	"updraft/functions"
	"updraft/functions/internal/install"
)

// New returns the handler.
func New(env functions.Env) lambda.Handler {
	own := install.New(env)
	return lambda.NewHandler(func(ctx context.Context, event events.ObjectCreated) error { return handle(ctx, own, event.Detail) })
}

func handle(ctx context.Context, own *install.Installation, upload events.ObjectCreatedDetail) error {
	if upload.Bucket.Name != own.Settings.Bucket {
		return fmt.Errorf("the event is for the bucket %q, and this installation's is %s", upload.Bucket.Name, own.Settings.Bucket)
	}
	// AWS does not say whether EventBridge gets the key URL-encoded. No valid key has anything to encode but
	// its slash, so decoding that alone is right either way.
	start, err := own.StartOf(upload.Object.Key, upload.Object.VersionID)
	if decoded, decodeErr := url.PathUnescape(upload.Object.Key); errors.Is(err, events.ErrIgnored) && decodeErr == nil {
		start, err = own.StartOf(decoded, upload.Object.VersionID)
	}
	if errors.Is(err, events.ErrIgnored) {
		return nil
	}
	start.By = upload.Requester
	switch {
	case err != nil:
		return own.RefuseUpload(ctx, start, events.Problem{Code: events.CodeInvalidKey, Message: err.Error()})
	case start.VersionID == "" || start.VersionID == "null":
		start.VersionID = upload.Object.Sequencer
		return own.RefuseUpload(ctx, start, events.Problem{Code: events.CodeBucketNotVersioned,
			Message: "the upload has no version id, so a run could not be sure to read it. Turn the bucket's versioning back on, and upload again"})
	}
	own.Log.InfoContext(ctx, "upload", "stack", start.Stack, "run", start.Run, "key", start.Key)
	return install.Start(ctx, own, start.Run, start)
}
