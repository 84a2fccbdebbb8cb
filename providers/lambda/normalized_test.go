package lambda_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
)

func TestAMappingLosesItsDestinationByAnEmptyString(t *testing.T) {
	script, d := scriptedType(t, "EventSourceMapping")
	const base = `{"FunctionName": "f", "EventSourceArn": "arn:aws:kinesis:us-east-1:123456789012:stream/s"`
	script.Reply(&sdk.UpdateEventSourceMappingOutput{})
	d.Update(&providers.Record{PhysicalID: mappingID, Properties: conformance.Properties(t, base+`, "DestinationConfig": {"OnFailure": {"Destination": "q"}}}`)},
		conformance.Properties(t, base+"}"))
	assert.Equal(t, new(""), conformance.Sent[sdk.UpdateEventSourceMappingInput](script)[0].DestinationConfig.OnFailure.Destination)
}

func TestTheCaseOfAURLsHeadersIsNoDrift(t *testing.T) {
	script, d := scriptedType(t, "Url")
	script.Reply(&sdk.GetFunctionUrlConfigOutput{AuthType: "NONE", Cors: &types.Cors{
		AllowHeaders: []string{"x-key", "content-type"}, ExposeHeaders: []string{"etag", "date"},
	}})
	observed, err := d.Read(&providers.Record{PhysicalID: ordersARN, Properties: conformance.Properties(t, `{"TargetFunctionArn": "orders",
		"AuthType": "NONE", "Cors": {"AllowHeaders": ["Content-Type", "X-Key"], "ExposeHeaders": ["ETag"]}}`)})
	require.NoError(t, err)
	require.Len(t, observed.Differences, 1)
	assert.Contains(t, observed.Differences[0].Path, "Cors.ExposeHeaders")
}
