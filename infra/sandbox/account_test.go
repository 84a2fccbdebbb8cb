package sandbox

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	tabletypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	awslambda "github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox/lambdamem"
)

// trust names the account id that kumo's IAM takes for its own, which must come back as it went in.
const trust = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"lambda.amazonaws.com","AWS":"arn:aws:iam::123456789012:root"}}]}`

func unique(name string) string { return name + "-" + strings.ToLower(rand.Text()[:8]) }

func onBothAccounts(t *testing.T, test func(*testing.T, bench)) {
	t.Run("kumo", func(t *testing.T) { test(t, open(t, Config{})) })
	t.Run("moto", func(t *testing.T) {
		moto := os.Getenv("UPDRAFT_TEST_MOTO")
		require.NotEmpty(t, moto, "run this under .ci/with-moto, as `make test` does")
		test(t, open(t, Config{Account: moto}))
	})
}

func TestWhatOrdinaryTemplatesNeed(t *testing.T) {
	onBothAccounts(t, func(t *testing.T, b bench) {
		ctx, cfg, id, name := t.Context(), b.AWSConfig(), b.AccountID(), new(unique("ordinary"))
		assert.Equal(t, id, *must(sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)).Account)
		assert.NotEmpty(t, must(ec2.NewFromConfig(cfg).DescribeAvailabilityZones(ctx, nil)).AvailabilityZones)
		must(ssm.NewFromConfig(cfg).GetParameter(ctx, &ssm.GetParameterInput{Name: new("/cdk-bootstrap/hnb659fds/version")}))
		stacks := cloudformation.NewFromConfig(cfg)
		must(stacks.ListExports(ctx, nil))
		_, err := stacks.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: name})
		assert.ErrorContains(t, err, "does not exist")

		roles, policy := iam.NewFromConfig(cfg), new("arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole")
		must(roles.CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: new(trust),
			Tags: []iamtypes.Tag{{Key: new("a"), Value: new("1")}, {Key: new("b"), Value: new("2")}}}))
		must(roles.UntagRole(ctx, &iam.UntagRoleInput{RoleName: name, TagKeys: []string{"a"}}))
		role := must(roles.GetRole(ctx, &iam.GetRoleInput{RoleName: name})).Role
		assert.Equal(t, "arn:aws:iam::"+id+":role/"+*name, *role.Arn)
		assert.Contains(t, *role.AssumeRolePolicyDocument, "123456789012")
		assert.Equal(t, []iamtypes.Tag{{Key: new("b"), Value: new("2")}}, role.Tags)
		must(roles.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: name, PolicyArn: policy}))
		assert.Equal(t, policy, must(roles.ListAttachedRolePolicies(ctx, &iam.ListAttachedRolePoliciesInput{RoleName: name})).AttachedPolicies[0].PolicyArn)
		assert.Equal(t, "DeleteConflict", errorCode(roles.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: name})))
		must(roles.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: name, PolicyArn: policy}))
		must(roles.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: name}))

		buckets := s3.NewFromConfig(cfg)
		must(buckets.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: new("cdk-hnb659fds-assets-" + id + "-us-east-1")}))
		must(buckets.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: name}))
		must(buckets.DeleteBucketCors(ctx, &s3.DeleteBucketCorsInput{Bucket: name}))
		must(buckets.DeleteBucketOwnershipControls(ctx, &s3.DeleteBucketOwnershipControlsInput{Bucket: name}))
		must(buckets.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: name}))
		must(buckets.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: name}))

		queues := sqs.NewFromConfig(cfg)
		url := must(queues.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: name, Attributes: map[string]string{"KmsMasterKeyId": "k"}})).QueueUrl
		assert.Equal(t, b.URL()+"/"+id+"/"+*name, *url)
		attributes := must(queues.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: url, AttributeNames: []sqstypes.QueueAttributeName{"All"}})).Attributes
		assert.Equal(t, []string{"k", arn("sqs", id, *name)}, []string{attributes["KmsMasterKeyId"], attributes["QueueArn"]})
		must(queues.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: url}))
	})
}

func TestAMissingCallIsNamed(t *testing.T) {
	ctx, cfg, name := t.Context(), open(t, Config{}).AWSConfig(), new("absent")
	for call, code := range map[string]func() (any, error){
		"iam CreateGroup": func() (any, error) {
			return iam.NewFromConfig(cfg).CreateGroup(ctx, &iam.CreateGroupInput{GroupName: name})
		},
		"ec2 AllocateAddress": func() (any, error) { return ec2.NewFromConfig(cfg).AllocateAddress(ctx, nil) },
		"ssm ListDocuments":   func() (any, error) { return ssm.NewFromConfig(cfg).ListDocuments(ctx, nil) },
		"lambda ListLayers":   func() (any, error) { return awslambda.NewFromConfig(cfg).ListLayers(ctx, nil) },
		"lambda PublishLayerVersion": func() (any, error) {
			return awslambda.NewFromConfig(cfg).PublishLayerVersion(ctx, &awslambda.PublishLayerVersionInput{LayerName: name, Content: &lambdatypes.LayerVersionContentInput{}})
		},
		"s3 DeleteBucketMetricsConfiguration": func() (any, error) {
			return s3.NewFromConfig(cfg).DeleteBucketMetricsConfiguration(ctx, &s3.DeleteBucketMetricsConfigurationInput{Bucket: name, Id: name})
		},
	} {
		_, err := code()
		assert.ErrorContains(t, err, "does not simulate "+call+": start the sandbox with --account")
	}
}

func TestATableReadsBackAsUpdated(t *testing.T) {
	ctx, tables, name := t.Context(), dynamodb.NewFromConfig(open(t, Config{}).AWSConfig()), new(unique("table"))
	define := func(attribute string) []tabletypes.AttributeDefinition {
		return []tabletypes.AttributeDefinition{{AttributeName: &attribute, AttributeType: "S"}}
	}
	key := func(attribute string) []tabletypes.KeySchemaElement {
		return []tabletypes.KeySchemaElement{{AttributeName: &attribute, KeyType: "HASH"}}
	}
	update := func(in dynamodb.UpdateTableInput) *tabletypes.TableDescription {
		in.TableName = name
		must(tables.UpdateTable(ctx, &in))
		return must(tables.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: name})).Table
	}
	must(tables.CreateTable(ctx, &dynamodb.CreateTableInput{TableName: name, AttributeDefinitions: define("id"), KeySchema: key("id"), BillingMode: "PAY_PER_REQUEST"}))
	table := update(dynamodb.UpdateTableInput{AttributeDefinitions: define("by"), GlobalSecondaryIndexUpdates: []tabletypes.GlobalSecondaryIndexUpdate{{
		Create: &tabletypes.CreateGlobalSecondaryIndexAction{IndexName: new("second"), KeySchema: key("by"), Projection: &tabletypes.Projection{ProjectionType: "ALL"}}}}})
	assert.Equal(t, append(define("id"), define("by")...), table.AttributeDefinitions)
	assert.Equal(t, tabletypes.IndexStatusActive, table.GlobalSecondaryIndexes[0].IndexStatus)
	table = update(dynamodb.UpdateTableInput{GlobalSecondaryIndexUpdates: []tabletypes.GlobalSecondaryIndexUpdate{{
		Delete: &tabletypes.DeleteGlobalSecondaryIndexAction{IndexName: new("second")}}}})
	assert.Equal(t, define("id"), table.AttributeDefinitions)
	assert.Empty(t, table.GlobalSecondaryIndexes)
	table = update(dynamodb.UpdateTableInput{StreamSpecification: &tabletypes.StreamSpecification{StreamEnabled: new(true), StreamViewType: "KEYS_ONLY"}})
	assert.Contains(t, *table.LatestStreamArn, *table.TableArn+"/stream/")
}

func TestAFunctionReadsBackAsUpdated(t *testing.T) {
	b := open(t, Config{})
	ctx, functions, name := t.Context(), awslambda.NewFromConfig(b.AWSConfig()), new(lambdamem.Name(*b.deploy(t, lambdatypes.RuntimePython313)))
	must(functions.UpdateFunctionConfiguration(ctx, &awslambda.UpdateFunctionConfigurationInput{FunctionName: name, TracingConfig: &lambdatypes.TracingConfig{Mode: "Active"}}))
	must(functions.PutFunctionConcurrency(ctx, &awslambda.PutFunctionConcurrencyInput{FunctionName: name, ReservedConcurrentExecutions: new(int32(2))}))
	function := must(functions.GetFunction(ctx, &awslambda.GetFunctionInput{FunctionName: name}))
	assert.Equal(t, lambdatypes.TracingModeActive, function.Configuration.TracingConfig.Mode)
	assert.EqualValues(t, 2, *function.Concurrency.ReservedConcurrentExecutions)
	assert.Equal(t, arn("lambda", b.AccountID(), "function:"+*name), *function.Configuration.FunctionArn)
}

func TestANewBucketKeepsItsTags(t *testing.T) {
	onBothAccounts(t, func(t *testing.T, b bench) {
		buckets, name, tags := s3.NewFromConfig(b.AWSConfig()), new(unique("tagged")), []s3types.Tag{{Key: new("a"), Value: new("1")}}
		must(buckets.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: name, CreateBucketConfiguration: &s3types.CreateBucketConfiguration{Tags: tags}}))
		assert.Equal(t, tags, must(buckets.GetBucketTagging(t.Context(), &s3.GetBucketTaggingInput{Bucket: name})).TagSet)
	})
}
