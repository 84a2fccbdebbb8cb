package main

import (
	"context"
	"encoding/json"
	"html"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"updraft/infra/sandbox"
	"updraft/schema"
)

// peerBucketPrefix begins the name of cdkd's state bucket.
const peerBucketPrefix = "cdkd-state-"

func (at *site) peerBucket() string { return peerBucketPrefix + strings.ToLower(at.stacks[0]) }

// preparePeer does, untimed, what cdkd needs once in an account.
func (at *site) preparePeer(ctx context.Context) error {
	_, err := at.user.S3.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(at.peerBucket())})
	return err
}

// runPeer gives cdkd a ready cloud assembly, so that it synthesizes nothing, and leaves it on its default settings.
func (at *site) runPeer(ctx context.Context, op operation, stack string, template []byte) (outcome, error) {
	assembly, err := at.writeAssembly(stack, template)
	if err != nil {
		return outcome{}, err
	}
	verb := "deploy"
	if op == destroy {
		verb = "destroy"
	}
	done, _, err := at.execute(ctx, at.peer, verb, stack, "--app", assembly, "--state-bucket", at.peerBucket(), "--yes")
	return done, err
}

// answerPeer serves the calls of cdkd that an emulator lacks. A read-back that fails would be made again by every
// later deploy. Each is of a setting that no scenario gives an SDK provider, so the answer is that there is none.
func answerPeer(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
	answer := func(contentType, body string) *sandbox.Response {
		return &sandbox.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
	}
	const jsonType = "application/x-amz-json-1.1"
	switch c.Service + " " + c.Operation {
	case "cloudformation DescribeType":
		return describeType(c)
	case "s3 GetBucketAnalyticsConfiguration", "s3 GetBucketIntelligentTieringConfiguration", "s3 GetBucketInventoryConfiguration", "s3 GetBucketMetricsConfiguration":
		return answer("text/xml", "<ListResult><IsTruncated>false</IsTruncated></ListResult>")
	case "dynamodb DescribeContributorInsights":
		return answer(jsonType, `{"ContributorInsightsStatus": "DISABLED"}`)
	case "dynamodb DescribeKinesisStreamingDestination", "logs DescribeIndexPolicies", "logs GetDataProtectionPolicy":
		return answer(jsonType, "{}")
	case "dynamodb GetResourcePolicy":
		return c.Fail(http.StatusBadRequest, "PolicyNotFoundException", "The table has no resource policy.")
	}
	return next(c)
}

// describeType gives the parts of a registry schema that cdkd reads.
func describeType(c *sandbox.Call) *sandbox.Response {
	t := schema.Lookup(c.Form().Get("TypeName"))
	if t == nil {
		return c.Fail(http.StatusNotFound, "TypeNotFoundException", "The type cannot be found.")
	}
	parts := map[string][]string{}
	for name, paths := range map[string][]string{
		"primaryIdentifier": t.Identifier, "readOnlyProperties": t.ReadOnly, "writeOnlyProperties": t.WriteOnly,
		"createOnlyProperties": t.CreateOnly, "conditionalCreateOnlyProperties": t.ConditionalCreateOnly,
	} {
		for _, path := range paths {
			parts[name] = append(parts[name], "/properties/"+strings.ReplaceAll(path, ".", "/"))
		}
	}
	text, _ := json.Marshal(parts) // it holds only strings
	return c.Result("<TypeName>" + t.Name + "</TypeName><Schema>" + html.EscapeString(string(text)) + "</Schema>")
}
