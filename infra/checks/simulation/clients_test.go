package simulation

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	endpoints "github.com/aws/smithy-go/endpoints"
	"github.com/aws/smithy-go/middleware"
)

// cheapen spares the SDK's clients work that would take a third of a history's time, and whose result nothing checks.
func cheapen(cfg *aws.Config) {
	cfg.APIOptions = append(cfg.APIOptions, func(stack *middleware.Stack) error {
		// These only add headers that the sandbox does not read. Not every operation has each.
		for _, id := range []string{"UserAgent", "ClientRequestID", "RecursionDetection", "SetCredentialSourceMiddleware"} {
			_, _ = stack.Build.Remove(id)
		}
		_, _ = stack.Finalize.Remove("RetryMetricsHeader")
		return stack.Initialize.Add(growFirst, middleware.Before)
	})
	cfg.ServiceOptions = append(cfg.ServiceOptions, func(_ string, options any) {
		switch o := options.(type) {
		case *s3.Options:
			o.EndpointResolverV2, o.HTTPSignerV4 = pathStyle{}, unsigned{}
		case *sts.Options:
			o.HTTPSignerV4 = unsigned{}
		case *cloudcontrol.Options:
			o.HTTPSignerV4 = unsigned{}
		case *sfn.Options:
			o.HTTPSignerV4 = unsigned{}
		}
	})
}

// pathStyle gives the address that S3's rules give for an endpoint that is an IP address.
type pathStyle struct{}

func (pathStyle) ResolveEndpoint(_ context.Context, params s3.EndpointParameters) (endpoints.Endpoint, error) {
	address, err := url.Parse(aws.ToString(params.Endpoint) + "/" + aws.ToString(params.Bucket))
	if err != nil {
		return endpoints.Endpoint{}, err
	}
	return endpoints.Endpoint{URI: *address}, nil
}

// unsigned says who calls, which is all that the sandbox reads of a signature.
type unsigned struct{}

func (unsigned) SignHTTP(_ context.Context, who aws.Credentials, r *http.Request, _, service, region string, _ time.Time, _ ...func(*v4.SignerOptions)) error {
	r.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+who.AccessKeyID+"/20000101/"+region+"/"+service+"/aws4_request")
	return nil
}

// growFirst has a goroutine's stack grow once, while there are few frames to move, and not at each doubling on the way
// through the SDK.
var growFirst = middleware.InitializeMiddlewareFunc("GrowFirst", func(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	largeFrame(0)
	return next.HandleInitialize(ctx, in)
})

//go:noinline
func largeFrame(at int) byte {
	if at == 0 {
		return 0
	}
	var frame [48 << 10]byte
	frame[at] = 1
	return frame[at/2]
}
