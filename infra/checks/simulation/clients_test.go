package simulation

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	endpoints "github.com/aws/smithy-go/endpoints"
	"github.com/aws/smithy-go/middleware"
)

// cheapen spares an S3 client the work that would take a third of a history's time, and whose result nothing checks.
func cheapen(_ string, options any) {
	if o, ok := options.(*s3.Options); ok {
		o.EndpointResolverV2, o.HTTPSignerV4 = pathStyle{}, unsigned{}
		o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error { return stack.Initialize.Add(growFirst, middleware.Before) })
	}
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
