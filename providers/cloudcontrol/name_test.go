package cloudcontrol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/providers"
)

func TestANameIsGeneratedWhereTheSchemaAllowsOne(t *testing.T) {
	onBench(t, func(b *bench) {
		for _, c := range []struct {
			typeName, desired, property string
			name                        any
		}{
			{"S3::Bucket", `{}`, "BucketName", "shop-thing-0123456789ab"},
			{"SQS::Queue", `{"FifoQueue":"true"}`, "QueueName", "shop-thing-0123456789ab.fifo"},
			{"Cassandra::Keyspace", `{}`, "KeyspaceName", "shop_thing_0123456789ab"},
			{"Lambda::CapacityProvider", `{}`, "CapacityProviderName", "Shop-Thing-0123456789ab"},
			{"Logs::LogGroup", `{"LogGroupName":"given"}`, "LogGroupName", "given"},
			{"Glue::Database", `{}`, "DatabaseName", nil},
		} {
			req := b.prepared(b.request(providers.Create, "AWS::"+c.typeName, nil, c.desired))
			assert.Equal(b, c.name, b.parse(b.parse(string(req.Memo))["document"].(string))[c.property], c.typeName)
		}
		assert.Len(b, b.calls, 1, "only the given name is looked up")

		req := b.request(providers.Create, "AWS::OpenSearchService::Domain", nil, `{}`)
		req.Stack = "AWS-Search-For-The-Shop"
		assert.Contains(b, string(b.prepared(req).Memo), `\"xaws-search-for-0123456789ab\"`)
	})
}
