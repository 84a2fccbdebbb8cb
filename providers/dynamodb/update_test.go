package dynamodb_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"

	"updraft/providers"
	"updraft/providers/dynamodb"
	"updraft/providers/internal/conformance"
)

// moto loses these settings and cannot turn a stream on twice, so the table here is a stand-in.
func TestAnUpdateResetsOneSettingAtATime(t *testing.T) {
	account := conformance.Moto(t)
	conformance.Intercept(&account.Config, func(*sdk.DescribeTableInput, func() (*sdk.DescribeTableOutput, error)) (*sdk.DescribeTableOutput, error) {
		return &sdk.DescribeTableOutput{Table: &types.TableDescription{
			TableStatus:         types.TableStatusActive,
			BillingModeSummary:  &types.BillingModeSummary{BillingMode: types.BillingModePayPerRequest},
			OnDemandThroughput:  &types.OnDemandThroughput{MaxReadRequestUnits: new(int64(30))},
			StreamSpecification: &types.StreamSpecification{StreamEnabled: new(true), StreamViewType: types.StreamViewTypeNewImage},
			SSEDescription:      &types.SSEDescription{Status: types.SSEStatusEnabled},
			TableClassSummary:   &types.TableClassSummary{TableClass: types.TableClassStandardInfrequentAccess},
		}}, nil
	})
	var sent []sdk.UpdateTableInput
	conformance.Intercept(&account.Config, func(in *sdk.UpdateTableInput, _ func() (*sdk.UpdateTableOutput, error)) (*sdk.UpdateTableOutput, error) {
		in.TableName = nil
		sent = append(sent, *in)
		return &sdk.UpdateTableOutput{}, nil
	})
	const fixed = `{"BillingMode": "PAY_PER_REQUEST", "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}], `
	record := &providers.Record{PhysicalID: "orders", Properties: conformance.Properties(t, fixed+`
		"OnDemandThroughput": {"MaxReadRequestUnits": 30}, "StreamSpecification": {"StreamViewType": "NEW_IMAGE"},
		"SSESpecification": {"SSEEnabled": true}, "TableClass": "STANDARD_INFREQUENT_ACCESS"}`)}
	account.Drive(t, dynamodb.Types(), "AWS::DynamoDB::Table").
		Update(record, conformance.Properties(t, fixed+`"StreamSpecification": {"StreamViewType": "KEYS_ONLY"}}`))

	assert.Equal(t, []sdk.UpdateTableInput{
		{OnDemandThroughput: &types.OnDemandThroughput{MaxReadRequestUnits: new(int64(-1)), MaxWriteRequestUnits: new(int64(-1))}},
		{StreamSpecification: &types.StreamSpecification{StreamEnabled: new(false)}},
		{StreamSpecification: &types.StreamSpecification{StreamEnabled: new(true), StreamViewType: types.StreamViewTypeKeysOnly}},
		{SSESpecification: &types.SSESpecification{Enabled: new(false)}},
		{TableClass: types.TableClassStandard},
	}, sent)
}
