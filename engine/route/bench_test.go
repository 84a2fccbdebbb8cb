package route_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"updraft/engine/route"
	"updraft/engine/value"
	"updraft/events"
)

func parse(t testing.TB, text string) map[string]any {
	t.Helper()
	var properties value.Map
	require.NoError(t, json.Unmarshal([]byte(text), &properties))
	return properties
}

func BenchmarkDecide(b *testing.B) {
	const (
		tags     = `"Tags": [{"Key": "team", "Value": "web"}, {"Key": "stage", "Value": "prod"}]`
		function = `"Role": "arn", "Runtime": "nodejs22.x", "Handler": "index.handler", "MemorySize": 256, "Timeout": 30,
			"Code": {"S3Bucket": "code", "S3Key": "worker.zip"}, "Environment": {"Variables": {"TABLE": "orders"}}, ` + tags
	)
	for _, c := range []struct {
		name, typeName, properties string
		want                       events.Route
	}{
		{"queue", "AWS::SQS::Queue", `"VisibilityTimeout": 60, "RedrivePolicy": {"deadLetterTargetArn": "arn", "maxReceiveCount": 3}, ` + tags, events.SDK},
		{"function", "AWS::Lambda::Function", function, events.SDK},
		{"function with a drop", "AWS::Lambda::Function", function + `, "TenancyConfig": {"TenantIsolationMode": "PER_TENANT"}`, events.CloudControl},
		{"table with an index", "AWS::DynamoDB::Table", `"BillingMode": "PAY_PER_REQUEST", "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
			"AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}, {"AttributeName": "day", "AttributeType": "S"}],
			"GlobalSecondaryIndexes": [{"IndexName": "ByDay", "KeySchema": [{"AttributeName": "day", "KeyType": "HASH"}], "Projection": {"ProjectionType": "ALL"}}], ` + tags, events.SDK},
		{"no provider", "AWS::Athena::WorkGroup", `"Name": "reports", "State": "ENABLED", ` + tags, events.CloudControl},
	} {
		b.Run(c.name, func(b *testing.B) {
			q := route.Query{Type: c.typeName, Properties: parse(b, "{"+c.properties+"}")}
			require.Equal(b, c.want, route.Decide(q).Route)
			b.ReportAllocs()
			for b.Loop() {
				route.Decide(q)
			}
		})
	}
}
