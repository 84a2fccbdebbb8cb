package sandbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	tabletypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/functions"
	"updraft/infra/sandbox/internal/wire"
)

// inHarshAccount runs a test on virtual time, with clients that never retry. name is a word that no other test has.
func inHarshAccount(t *testing.T, model Model, test func(t *testing.T, b bench, cfg aws.Config, name *string)) {
	virtual := must(NewVirtual())
	virtual.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	synctest.Test(t, func(t *testing.T) {
		b := open(t, Config{Latency: model.Latency(), Harsh: model, Virtual: virtual})
		test(t, b, b.AWSConfig(), new("harsh"+functions.Random()[:8]))
	})
}

// atOnce makes calls side by side, and counts their error codes.
func atOnce(calls int, call func(i int) string) map[string]int {
	var group sync.WaitGroup
	codes, counts := make([]string, calls), map[string]int{}
	for i := range codes {
		group.Go(func() { codes[i] = call(i) })
	}
	group.Wait()
	for _, code := range codes {
		counts[code]++
	}
	return counts
}

func TestAHarshAccountThrottlesPastTheBurstAndRefills(t *testing.T) {
	for model, burst := range map[Model]int{Typical: 20, Slow: 3} {
		inHarshAccount(t, model, func(t *testing.T, b bench, cfg aws.Config, name *string) {
			put := func(i int) string {
				return errorCode(ssm.NewFromConfig(cfg).PutParameter(t.Context(), &ssm.PutParameterInput{
					Name: new(fmt.Sprint(*name, i)), Type: "String", Value: name, Overwrite: new(true),
				}))
			}
			began := time.Now()
			assert.Equal(t, map[string]int{"": burst, "ThrottlingException": 44 - burst}, atOnce(44, put))
			assert.Equal(t, map[CallKind]int{{Outside, "ssm", "PutParameter", false}: 44 - burst}, b.Counts().Throttled)
			time.Sleep(time.Until(began.Add(time.Second)))
			assert.Equal(t, 3, atOnce(10, put)[""])
			b.Rest()
			assert.Equal(t, burst, atOnce(44, put)[""])
		})
	}
}

func TestAHarshAccountHidesANewBucketAndTakesOneChangeAtATime(t *testing.T) {
	inHarshAccount(t, Typical, func(t *testing.T, _ bench, cfg aws.Config, name *string) {
		client := s3.NewFromConfig(cfg)
		change := func(int) string {
			return errorCode(client.DeleteBucketTagging(t.Context(), &s3.DeleteBucketTaggingInput{Bucket: name}))
		}
		must(client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: name}))
		assert.Equal(t, "NoSuchBucket", change(0))
		time.Sleep(time.Second)
		assert.Equal(t, map[string]int{"": 1, "OperationAborted": 2}, atOnce(3, change))
		assert.Empty(t, change(0)+change(0), "one after another")
	})
}

func TestAHarshAccountKeepsADeletedQueueForAMinute(t *testing.T) {
	inHarshAccount(t, Typical, func(t *testing.T, _ bench, cfg aws.Config, name *string) {
		client, ctx, create := sqs.NewFromConfig(cfg), t.Context(), &sqs.CreateQueueInput{QueueName: name, Tags: map[string]string{"a": "b"}}
		find := func() string { return errorCode(client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: name})) }
		url := must(client.CreateQueue(ctx, create)).QueueUrl
		assert.Equal(t, "QueueDoesNotExist", find())
		time.Sleep(time.Second)
		must(client.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: url}))
		time.Sleep(59 * time.Second)
		assert.Empty(t, find())
		assert.Equal(t, create.Tags, must(client.ListQueueTags(ctx, &sqs.ListQueueTagsInput{QueueUrl: url})).Tags)
		assert.Equal(t, "QueueDeletedRecently", errorCode(client.CreateQueue(ctx, create)))
		time.Sleep(time.Second)
		assert.NotEmpty(t, find())
		must(client.CreateQueue(ctx, create))
	})
}

func TestAHarshAccountTakesTimeOverATable(t *testing.T) {
	inHarshAccount(t, Typical, func(t *testing.T, _ bench, cfg aws.Config, name *string) {
		client, ctx := dynamodb.NewFromConfig(cfg), t.Context()
		statusAfter := func(wait time.Duration) string {
			time.Sleep(wait)
			out, err := client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: name})
			if err != nil {
				return errorCode(out, err)
			}
			return string(out.Table.TableStatus)
		}
		made := must(client.CreateTable(ctx, &dynamodb.CreateTableInput{
			TableName: name, BillingMode: "PAY_PER_REQUEST", KeySchema: []tabletypes.KeySchemaElement{{AttributeName: name, KeyType: "HASH"}},
			AttributeDefinitions: []tabletypes.AttributeDefinition{{AttributeName: name, AttributeType: "S"}},
		}))
		assert.EqualValues(t, "CREATING", made.TableDescription.TableStatus)
		assert.Equal(t, "ResourceInUseException", errorCode(client.DeleteTable(ctx, &dynamodb.DeleteTableInput{TableName: name})))
		assert.Equal(t, "CREATING", statusAfter(6*time.Second))
		assert.Equal(t, "ACTIVE", statusAfter(time.Second))
		must(client.DeleteTable(ctx, &dynamodb.DeleteTableInput{TableName: name}))
		assert.Equal(t, "DELETING", statusAfter(3*time.Second))
		assert.Equal(t, "ResourceNotFoundException", statusAfter(time.Second))
	})
}

func TestAHarshAccountLearnsOfRolesAndPoliciesLate(t *testing.T) {
	inHarshAccount(t, Typical, func(t *testing.T, b bench, cfg aws.Config, name *string) {
		roles, client, ctx := iam.NewFromConfig(cfg), lambda.NewFromConfig(cfg), t.Context()
		role := must(roles.CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new("{}")})).Role.Arn
		create := &lambda.CreateFunctionInput{FunctionName: name, Role: role, Runtime: "python3.13", Handler: name, Code: &lambdatypes.FunctionCode{ZipFile: []byte("x")}}
		time.Sleep(7 * time.Second)
		_, err := client.CreateFunction(ctx, create)
		require.ErrorContains(t, err, "cannot be assumed")
		must(client.CreateFunction(ctx, create))

		ask := func() string {
			must(client.Invoke(ctx, &lambda.InvokeInput{FunctionName: name, InvocationType: "Event",
				Payload: fmt.Appendf(nil, `{"RequestType": "Create", "ResponseURL": "%s/%s/answer"}`, b.URL(), StateBucket)}))
			body := must(s3.NewFromConfig(cfg).GetObject(ctx, &s3.GetObjectInput{Bucket: new(StateBucket), Key: new("answer")})).Body
			defer body.Close()
			var answer struct{ Status string }
			require.NoError(t, json.NewDecoder(body).Decode(&answer))
			return answer.Status
		}
		must(roles.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: name, PolicyName: name, PolicyDocument: new("{}")}))
		assert.Equal(t, "FAILED", ask())
		time.Sleep(8 * time.Second)
		assert.Equal(t, "SUCCESS", ask())
	})
}

// A client in another process does not name its REST operations.
func TestAHarshAccountKnowsACallByItsPath(t *testing.T) {
	inHarshAccount(t, Slow, func(t *testing.T, b bench, _ aws.Config, _ *string) {
		create := func(body string) int {
			return b.handle(wire.New(t.Context(), "apigateway", http.MethodPost, "/restapis", []byte(body))).Status
		}
		const edge, regional = `{"name": "a"}`, `{"name": "a", "endpointConfiguration": {"types": ["REGIONAL"]}}`
		assert.Equal(t, []int{201, 429, 201, 429}, []int{create(edge), create(edge), create(regional), create(regional)})
		time.Sleep(3 * time.Second)
		assert.Equal(t, []int{429, 201}, []int{create(edge), create(regional)})
	})
}

func TestTheModelsKeepTheMeasuredFigures(t *testing.T) {
	typical, slow := Typical.Latency(), Slow.Latency()
	assert.Equal(t, []time.Duration{160 * time.Millisecond, 210 * time.Millisecond}, []time.Duration{typical.Hop(), slow.Hop()})
	assert.Equal(t, []time.Duration{10 * time.Millisecond, 10 * time.Millisecond}, []time.Duration{typical.Gap(500), slow.Gap(13)})
	var nested time.Duration
	for k := range 500 {
		nested += slow.Gap(k + 1)
	}
	assert.InEpsilon(t, 391, nested.Seconds()+5, 0.1, "500 tasks of 5 s in nested Maps took 391 s on AWS")

	_, err := Start(t.Context(), Config{Harsh: "fast"})
	assert.ErrorContains(t, err, "choose typical or slow")
}
