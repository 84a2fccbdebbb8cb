package dynamodb_test

import (
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"

	"updraft/providers"
	"updraft/providers/dynamodb"
	"updraft/providers/internal/conformance"
)

func TestATableThatIsSlowToCreateIsNotLostWithItsReply(t *testing.T) {
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, dynamodb.Types(), "AWS::DynamoDB::Table")
	req := d.Request(providers.Create, conformance.Properties(t, `{"TableName": "orders", "BillingMode": "PAY_PER_REQUEST",
		"KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}]}`), nil)
	req.Now = req.Now.Add(time.Minute)
	table := func(status types.TableStatus) *sdk.DescribeTableOutput {
		return &sdk.DescribeTableOutput{Table: &types.TableDescription{TableStatus: status}}
	}
	script.Reply(table(types.TableStatusCreating), table(types.TableStatusActive),
		&sdk.ListTagsOfResourceOutput{Tags: []types.Tag{{Key: new(providers.OwnerTag), Value: &req.Owner}}}, table(types.TableStatusActive))
	settled := d.Settle(*req)
	assert.Equal(t, providers.Partial, settled.Outcome)
	assert.Equal(t, "orders", settled.PhysicalID)
}
