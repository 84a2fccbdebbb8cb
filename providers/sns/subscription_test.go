package sns_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/sns"
	"updraft/providers/sqs"
)

func TestSubscriptionIsTakenOverOnlyFromItsOwnStack(t *testing.T) {
	account := conformance.Moto(t)
	topic := account.Drive(t, sns.Types(), "AWS::SNS::Topic").Create(nil).PhysicalID
	queue := account.Drive(t, sqs.Types(), "AWS::SQS::Queue").Create(nil).Attributes["Arn"]
	d := account.Drive(t, sns.Types(), "AWS::SNS::Subscription")
	old := d.Create(providers.Properties{"TopicArn": topic, "Protocol": "sqs", "Endpoint": queue, "RawMessageDelivery": true})

	req := d.Request(providers.Create, providers.Properties{"TopicArn": topic, "Protocol": "sqs", "Endpoint": queue}, nil)
	_, err := d.Do(req)
	assert.Equal(t, providers.AlreadyExists, providers.ClassOf(err))
	req.Held = []string{old.PhysicalID}
	result, err := d.Do(req)
	require.NoError(t, err)
	assert.Equal(t, old.PhysicalID, result.PhysicalID)
	observed, err := d.Read(d.Record(req, result.Identity))
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)
}

func TestSubscriptionAgainstScriptedReplies(t *testing.T) {
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, sns.Types(), "AWS::SNS::Subscription")
	with := func(more string) providers.Properties {
		return conformance.Properties(t, `{"TopicArn": "arn:aws:sns:us-east-1:999999999999:news", "Protocol": "email", "Endpoint": "a@example.com"`+more+`}`)
	}
	script.Refuse("ListSubscriptionsByTopic", "AuthorizationError", "").Reply(&sdk.SubscribeOutput{SubscriptionArn: new("arn:aws:sns:us-east-1:999999999999:news:1")})
	req := d.Request(providers.Create, with(""), nil)
	result, err := d.Do(req)
	require.NoError(t, err, "a topic that cannot be listed")
	assert.Len(t, result.Warnings, 1)

	record, done := d.Record(req, result.Identity), &sdk.SetSubscriptionAttributesOutput{}
	script.Reply(done, done, done, done, done)
	d.Update(record, with(`, "FilterPolicy": {"a": {"b": [1]}}, "FilterPolicyScope": "MessageBody"`))
	d.Update(record, with(`, "FilterPolicy": {"a": [1]}`))
	d.Update(record, with(""))
	var sent []string
	for _, input := range conformance.Sent[sdk.SetSubscriptionAttributesInput](script) {
		sent = append(sent, aws.ToString(input.AttributeValue))
	}
	assert.Equal(t, []string{"MessageBody", `{"a":{"b":[1]}}`, `{"a":[1]}`, "MessageAttributes", "{}"}, sent, "a nested filter never meets the other scope")

	script.Refuse("Unsubscribe", "InvalidParameter", "Cannot unsubscribe a subscription that is pending confirmation")
	result, err = d.Do(d.Request(providers.Delete, nil, record))
	require.NoError(t, err)
	assert.Len(t, result.Warnings, 1)
}
