package cloudcontrol_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/schema"
)

func TestCreateSendsCoercedWritableProperties(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{"QueueName":7,"DelaySeconds":"5","QueueUrl":"bogus","KmsMasterKeyId":null}`)
		assert.Equal(b, `{"DelaySeconds":5,"QueueName":"7","Tags":[`+ownTags+`]}`, b.inputs["CreateResource"]["DesiredState"])
		const url = "https://sqs.us-east-1.amazonaws.com/111122223333/7"
		assert.Equal(b, object{"Arn": "arn:aws:sqs:us-east-1:111122223333:7", "QueueName": "7", "QueueUrl": url}, record.Attributes)

		_, err := b.run(b.request(providers.Create, queue, nil, `{"QueueName":"7"}`))
		assert.ErrorContains(b, b.requireClass(providers.AlreadyExists, err).Err, url)
		_, err = b.run(b.request(providers.Create, queue, nil, `{"DelaySecond":5}`))
		assert.ErrorContains(b, b.requireClass(providers.Terminal, err).Err, "extraneous key [DelaySecond]")

		b.calls = nil
		for _, bad := range []string{`{"DelaySeconds":"soon"}`, `{"KmsMasterKeyId":"` + strings.Repeat("x", 1<<18) + `"}`} {
			_, err = b.run(b.request(providers.Create, queue, nil, bad))
			b.requireClass(providers.Invalid, err)
			assert.ErrorContains(b, err, "Thing")
		}
		assert.Empty(b, b.calls)
	})
}

func TestAGeneratedNameStaysOutOfUpdates(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create("AWS::CloudWatch::MetricStream", `{"OutputFormat":"json"}`)
		assert.Equal(b, "Shop-Thing-0123456789ab", record.PhysicalID)
		assert.NotContains(b, b.update(record, `{"OutputFormat":"opentelemetry1.0"}`), "Name")
	})
}

func TestRefIsKeptApartFromTheIdentifier(t *testing.T) {
	onBench(t, func(b *bench) {
		stage := b.create("AWS::ApiGateway::Stage", `{"RestApiId":"api","StageName":"prod"}`)
		assert.Equal(b, []string{"api|prod", "prod"}, []string{stage.PhysicalID, stage.Ref})
		assert.Equal(b, "GetResourceRequestStatus", b.calls[len(b.calls)-1], "the identifier tells all, so nothing is read")
		assert.Equal(b, "r", b.create("AWS::Events::Rule", `{"Name":"r"}`).Ref)
		assert.Equal(b, "bus|r", b.create("AWS::Events::Rule", `{"Name":"r","EventBusName":"bus"}`).Ref)
		client := b.create("AWS::Cognito::UserPoolClient", `{"UserPoolId":"pool"}`)
		assert.Equal(b, "pool|"+client.Ref, client.PhysicalID)
		assert.Equal(b, []string{"ClientSecret"}, b.read(client).SecretAttributes)
	})
}

func TestPollingBacksOffAndSurvivesFailedPolls(t *testing.T) {
	onBench(t, func(b *bench) {
		b.duration = time.Hour
		req := b.prepared(b.request(providers.Create, queue, nil, `{}`))
		b.refuseNext("GetResourceRequestStatus", "ThrottlingException", "")
		b.loseNext("GetResourceRequestStatus")
		var waits []time.Duration
		memos := map[string]bool{}
		for time.Since(req.Started) < 10*time.Minute {
			result, err := b.call(req)
			require.NoError(b, err)
			assert.LessOrEqual(b, result.RetryAfter, max(time.Second, req.Now.Sub(req.Started)/20))
			waits, memos[string(result.Memo)] = append(waits, result.RetryAfter), true
			time.Sleep(result.RetryAfter)
		}
		assert.Len(b, memos, 1, "a poll that learns nothing leaves nothing to journal")
		assert.True(b, slices.IsSorted(waits))
		assert.Equal(b, []time.Duration{250 * time.Millisecond, 15 * time.Second}, []time.Duration{waits[0], waits[len(waits)-1]})
		b.refuseNext("GetResourceRequestStatus", "AccessDeniedException", "")
		_, err := b.call(req)
		b.requireClass(providers.Unclear, err)
		b.record(req)
		assert.NotContains(b, b.calls[1:], "CreateResource")
	})
}

func TestARepeatedCallMakesOneResource(t *testing.T) {
	onBench(t, func(b *bench) {
		req := b.prepared(b.request(providers.Create, queue, nil, `{}`))
		intent := *req
		b.loseNext("CreateResource")
		_, err := b.call(req)
		b.requireClass(providers.Unclear, err)
		b.refuseNext("CreateResource", "ThrottlingException", "")
		made := b.record(req)

		b.next("CreateResource", func(reply func() object) object {
			token := reply()["ProgressEvent"].(object)["RequestToken"].(string)
			return object{"__type": "ClientTokenConflictException", "Message": "in use by " + token}
		})
		assert.Equal(b, made.PhysicalID, b.record(&intent).PhysicalID)
	})
}

func TestHandlerFailuresAreClassified(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{}`)
		for _, c := range []struct {
			op            providers.Op
			code, message string
			class         providers.Class
		}{
			{providers.Create, "InvalidRequest", "The role defined for the function cannot be assumed by Lambda.", providers.Transient},
			{providers.Create, "AccessDenied", "not authorized to perform: sqs:CreateQueue", providers.Denied},
			{providers.Create, "GeneralServiceException", "q already exists", providers.AlreadyExists},
			{providers.Create, "ServiceLimitExceeded", "too many", providers.Terminal},
			{providers.Update, "NetworkFailure", "reset", providers.Transient},
			{providers.Update, "NotFound", "gone", providers.NotFound},
			{providers.Delete, "InvalidRequest", "has dependencies and cannot be deleted", providers.Transient},
		} {
			b.failNext(strings.ToUpper(string(c.op[:1]))+string(c.op[1:])+"Resource", c.code, c.message, "")
			_, err := b.run(b.request(c.op, queue, record, `{"DelaySeconds":1}`))
			failure := b.requireClass(c.class, err)
			assert.ErrorContains(b, err, c.message)
			assert.True(b, failure.Spent)
			assert.Equal(b, c.op == providers.Delete, failure.Patient)
		}
	})
}

func TestAnUpdateLeavesAloneWhatNeitherDeclares(t *testing.T) {
	onBench(t, func(b *bench) {
		const trust = `"AssumeRolePolicyDocument":"{}",`
		const ours, theirs = `{"PolicyDocument":"a","PolicyName":"ours"}`, `{"PolicyDocument":"b","PolicyName":"theirs"}`
		const owner = ownTags
		record := b.create(role, `{`+trust+`"Policies":[`+ours+`],"Tags":[{"Key":"a","Value":"1"}]}`)
		b.meddle(*record, `{`+trust+`"Description":"d","Policies":[`+ours+`,`+theirs+`],"Tags":[{"Key":"a","Value":"1"}]}`)
		assert.Len(b, b.read(record).Differences, 1)
		seen := b.read(record, providers.Record{Type: "AWS::IAM::Policy", Properties: object{"PolicyName": "theirs"}})
		assert.Empty(b, seen.Differences)
		assert.Len(b, seen.Properties["Tags"], 1)

		assert.JSONEq(b, `[{"op":"add","path":"/Policies","value":[`+theirs+`]},{"op":"add","path":"/Tags","value":[{"Key":"b","Value":"2"},`+owner+`]}]`,
			b.update(record, `{`+trust+`"Tags":[{"Key":"b","Value":"2"}]}`))
	})
}

func TestADirtyRecordIsPatchedFromTheAccount(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{"DelaySeconds":1,"VisibilityTimeout":1}`)
		const attempted = `{"DelaySeconds":2,"VisibilityTimeout":1,"MaximumMessageSize":2048}`
		b.meddle(*record, attempted)
		record.Dirty, record.Attempted = true, b.parse(attempted)
		record.Attempted["MessageRetentionPeriod"] = "malformed"
		assert.JSONEq(b, `[{"op":"add","path":"/DelaySeconds","value":1},{"op":"remove","path":"/MaximumMessageSize"}]`,
			b.update(record, `{"DelaySeconds":1,"VisibilityTimeout":1}`))
	})
}

func TestARecordedKeyThatWasNeverSentIsPatchedIn(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(logGroup, `{}`)
		record.Properties = b.parse(`{"KmsKeyId":"k"}`)
		assert.JSONEq(b, `[{"op":"add","path":"/KmsKeyId","value":"k"}]`,
			b.update(record, `{"KmsKeyId":"k","LogGroupName":"`+record.PhysicalID+`"}`), "declaring the name that it has is no change")
	})
}

func TestDelete(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(queue, `{}`)
		remove := func(change func(*providers.Request)) error {
			req := b.request(providers.Delete, queue, record, `{}`)
			change(req)
			_, err := b.run(req)
			return err
		}
		assert.ErrorContains(b, remove(func(req *providers.Request) { req.Scope.Region = "eu-west-1" }), "made in us-east-1")
		assert.ErrorContains(b, remove(func(req *providers.Request) { req.Scope.Account = "1" }), "made in account")
		require.NoError(b, remove(func(req *providers.Request) { req.Held = []string{record.PhysicalID} }))
		assert.NotContains(b, b.calls, "DeleteResource")
		for range 2 {
			require.NoError(b, remove(func(*providers.Request) {}))
			assert.Nil(b, b.server.Written(queue, record.PhysicalID))
		}
		_, err := b.Read(b.Context(), b.request("", queue, record, `{}`))
		b.requireClass(providers.NotFound, err)
	})
}

func TestAHeldNameIsExplained(t *testing.T) {
	onBench(t, func(b *bench) {
		req := b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`)
		req.Held = []string{b.create(logGroup, `{"LogGroupName":"g"}`).PhysicalID}
		result, err := b.run(req)
		assert.ErrorContains(b, b.requireClass(providers.AlreadyExists, err).Err, "another resource of this stack")
		assert.Empty(b, result.PhysicalID)
	})
}

func TestSettle(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		reason         string
		op             providers.Op
		desired        string
		sent, answered bool
		after          time.Duration
		want           providers.Outcome
	}{
		{"a create that never arrived is made", providers.Create, `{}`, false, false, time.Hour, providers.Completed},
		{"a lost reply", providers.Create, `{}`, true, false, day, providers.Completed},
		{"a refused create", providers.Create, `{"Typo":1}`, false, false, time.Hour, providers.NoEffect},
		{"an expired client token is not replayed", providers.Create, `{}`, true, false, 2 * day, providers.Unsure},
		{"a name that is still free", providers.Create, `{"LogGroupName":"new"}`, false, false, 2 * day, providers.NoEffect},
		{"a name that anyone may have taken", providers.Create, `{"LogGroupName":"new"}`, true, false, 2 * day, providers.Unsure},
		{"a request token outlives the client token", providers.Create, `{}`, true, true, 6 * day, providers.Completed},
		{"a forgotten request", providers.Create, `{}`, true, true, 8 * day, providers.Unsure},
		{"an update", providers.Update, `{"KmsKeyId":"k"}`, true, false, day, providers.Completed},
		{"a forgotten update", providers.Update, `{"KmsKeyId":"k"}`, true, true, 8 * day, providers.Partial},
		{"a forgotten delete", providers.Delete, `{}`, true, false, 2 * day, providers.Completed},
		{"a forgotten delete that never arrived", providers.Delete, `{}`, false, false, 2 * day, providers.NoEffect},
	} {
		t.Run(c.reason, func(t *testing.T) {
			onBench(t, func(b *bench) {
				req := b.prepared(b.request(c.op, logGroup, b.create(logGroup, `{}`), c.desired))
				if copied := *req; c.sent {
					_, err := b.call(&copied)
					require.NoError(b, err)
					if c.answered {
						req.Memo = copied.Memo
					}
				}
				time.Sleep(c.after)
				settled := b.settle(req)
				assert.Equal(b, c.want, settled.Outcome)
				assert.Equal(b, c.op != providers.Delete && (c.want == providers.Completed || c.want == providers.Partial), settled.PhysicalID != "")
			})
		})
	}
	onBench(t, func(b *bench) {
		b.failAfterEffect("NotStabilized")
		settled := b.settle(b.prepared(b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`)))
		assert.Equal(b, providers.Partial, settled.Outcome)
		assert.Equal(b, "g", settled.PhysicalID)
	})
}

func TestATypeThatTheTableLacksIsTried(t *testing.T) {
	onBench(t, func(b *bench) {
		const name = "Acme::Shop::Till"
		_, err := b.run(b.request(providers.Create, name, nil, `{}`))
		assert.ErrorContains(b, b.requireClass(providers.Terminal, err).Err, "spelling")

		succeed := func(func() object) object {
			return object{"ProgressEvent": object{"OperationStatus": "SUCCESS", "Identifier": "t"}}
		}
		b.next("CreateResource", succeed)
		b.next("UpdateResource", succeed)
		for range 4 {
			b.readNext(`{"Size":1,"Endpoint":{"Host":"h"}}`)
		}
		record := b.create(name, `{"Size":1,"Hidden":"x"}`)
		assert.Equal(b, "h", record.Attributes["Endpoint.Host"])
		assert.Empty(b, b.read(record).Differences)
		assert.JSONEq(b, `[{"op":"add","path":"/Hidden","value":"x"},{"op":"add","path":"/Size","value":2}]`, b.update(record, `{"Size":2,"Hidden":"x"}`))
	})
}

func TestIdentifyAndObstacles(t *testing.T) {
	onBench(t, func(b *bench) {
		for _, c := range [][3]string{
			{"AWS::ApiGateway::Stage", `{"StageName":"s","RestApiId":"a"}`, "a|s"},
			{"AWS::SNS::Topic", `{"TopicName":"t"}`, "arn:aws:sns:us-east-1:111122223333:t"},
			{"AWS::SNS::Topic", `{"TopicArn":"bogus"}`, ""},
			{"AWS::ElasticLoadBalancingV2::TargetGroup", `{"Name":"n"}`, ""},
		} {
			id, err := b.Provider.(providers.Identifier).Identify(b.Context(), b.request("", c[0], nil, c[1]))
			require.NoError(b, err)
			assert.Equal(b, c[2], id)
		}
		for _, c := range [][3]string{
			{logGroup, `{"DeletionProtectionEnabled":true}`, `{"DeletionProtectionEnabled":false}`},
			{"AWS::Cognito::UserPool", `{"DeletionProtection":"ACTIVE"}`, `{"DeletionProtection":"INACTIVE"}`},
			{"AWS::ElasticLoadBalancingV2::LoadBalancer", `{"LoadBalancerAttributes":[{"Key":"deletion_protection.enabled","Value":true}]}`, `{}`},
		} {
			for want, props := range []string{c[2], c[1]} {
				obstacles, err := b.Provider.(providers.DeleteChecker).Obstacles(b.Context(), b.request(providers.Delete, c[0], b.create(c[0], props), `{}`))
				require.NoError(b, err)
				assert.Len(b, obstacles, want, props)
			}
		}
	})
}

// sample returns a value with what a shape requires, its scalars spelt as text.
func sample(shape *schema.Shape, text string, depth int) any {
	switch shape.Kind {
	case schema.Boolean:
		return "true"
	case schema.List:
		if depth > 6 {
			return []any{}
		}
		return []any{sample(shape.Items, text, depth+1)}
	case schema.Object, schema.Map:
		fields := object{}
		for _, key := range shape.Required {
			fields[key] = sample(shape.Properties[key], text, depth+1)
		}
		return fields
	case schema.Any:
		if len(shape.Alternatives) > 0 {
			return sample(shape.Alternatives[0], text, depth+1)
		}
	}
	return text
}

func TestEveryProvisionableTypeLivesAndDies(t *testing.T) {
	for _, name := range schema.Names() {
		typ := schema.Lookup(name)
		if !typ.Provisionable {
			continue
		}
		t.Run(name, func(t *testing.T) {
			onBench(t, func(b *bench) {
				req := b.request(providers.Create, name, nil, `{}`)
				req.Desired = sample(typ.Root, "1", 0).(object)
				record := b.record(req)
				assert.NotEmpty(b, record.Ref)
				assert.Empty(b, b.read(record).Differences)

				if tags := typ.TagProperty; tags != "" && record.Properties[tags] == nil {
					text, err := json.Marshal(record.Properties)
					require.NoError(b, err)
					req = b.request(providers.Update, name, record, string(text))
					req.Desired[tags] = sample(typ.At(tags), "2", 0)
					if _, err := b.run(req); err != nil {
						b.requireClass(providers.NotUpdatable, err)
						assert.NotContains(b, b.calls, "UpdateResource", "a patch that cannot pass is not sent")
					}
				}
				b.record(b.request(providers.Delete, name, record, `{}`))
				assert.Nil(b, b.server.Written(name, record.PhysicalID))
			})
		})
	}
}
