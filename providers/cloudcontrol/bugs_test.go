package cloudcontrol_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/schema"
)

// The ten kinds of bug that recur in clients of Cloud Control.

const (
	queue    = "AWS::SQS::Queue"
	logGroup = "AWS::Logs::LogGroup"
	role     = "AWS::IAM::Role"
	function = "AWS::Lambda::Function"
)

func TestBug1WriteOnlyValuesSurviveAnUpdateAndAreNoDrift(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(function, `{"Role":"r","Code":{"ZipFile":"x"},"Timeout":1}`)
		assert.Empty(b, b.read(record).Differences)
		assert.Empty(b, b.update(record, `{"Role":"r","Code":{"ZipFile":"x"},"Timeout":"1"}`), "resending alone is no change")
		b.update(record, `{"Role":"r","Code":{"ZipFile":"x"},"Timeout":2}`)
		assert.Equal(b, object{"ZipFile": "x"}, b.server.Written(function, record.PhysicalID)["Code"])

		secret := b.create("AWS::SecretsManager::Secret", `{"GenerateSecretString":{}}`)
		assert.JSONEq(b, `[{"op":"add","path":"/Description","value":"d"}]`,
			b.update(secret, `{"GenerateSecretString":{},"Description":"d"}`), "resending this one would make a new secret")

		result, err := b.run(b.request(providers.Update, secret.Type, secret, `{"Description":"d"}`))
		require.NoError(b, err)
		require.Len(b, result.Warnings, 1, "a removal cannot be patched, and is not passed over in silence")
		assert.Contains(b, result.Warnings[0], "GenerateSecretString")
	})
}

func TestBug2PatchingAParentLeavesItsFixedChildrenOut(t *testing.T) {
	onBench(t, func(b *bench) {
		const rest = `"RoleArn":"r","ResourcesVpcConfig":{"SubnetIds":["s"]}`
		record := b.create("AWS::EKS::Cluster", `{`+rest+`,"AccessConfig":{"BootstrapClusterCreatorAdminPermissions":true,"AuthenticationMode":"CONFIG_MAP"}}`)
		assert.JSONEq(b, `[{"op":"add","path":"/AccessConfig/AuthenticationMode","value":"API"}]`,
			b.update(record, `{`+rest+`,"AccessConfig":{"BootstrapClusterCreatorAdminPermissions":true,"AuthenticationMode":"API"}}`))

		code := b.create(function, `{"Role":"r","Code":{},"Timeout":1}`)
		assert.JSONEq(b, `[{"op":"add","path":"/Timeout","value":2}]`, b.update(code, `{"Role":"r","Code":{},"Arn":"bogus","Timeout":2}`), "a read-only value")

		const cluster = "AWS::RDS::DBCluster"
		require.Contains(b, schema.Lookup(cluster).ReadOnly, "MasterUserSecret.SecretArn")
		database := b.create(cluster, `{"MasterUserSecret":{"KmsKeyId":"k"}}`)
		b.readNext(`{"MasterUserSecret":{"KmsKeyId":"k","SecretArn":"s"}}`)
		assert.JSONEq(b, `[{"op":"remove","path":"/MasterUserSecret/KmsKeyId"}]`, b.update(database, `{}`), "a read-only child")
	})
}

func TestBug3WriteOnlyAndCreateOnly(t *testing.T) {
	onBench(t, func(b *bench) {
		vpc := b.create("AWS::EC2::VPC", `{"Ipv4IpamPoolId":"p"}`)
		assert.JSONEq(b, `[{"op":"add","path":"/EnableDnsSupport","value":false}]`, b.update(vpc, `{"Ipv4IpamPoolId":"p","EnableDnsSupport":"false"}`))
		_, err := b.run(b.request(providers.Update, vpc.Type, vpc, `{"Ipv4IpamPoolId":"q"}`))
		b.requireClass(providers.NotUpdatable, err)

		const rest = `"Type":"ROOT","KeyAlgorithm":"k","SigningAlgorithm":"s","Subject":{"Country":"NZ"}`
		authority := b.create("AWS::ACMPCA::CertificateAuthority", `{`+rest+`}`)
		_, err = b.Prepare(b.Context(), b.request(providers.Update, authority.Type, authority, `{`+rest+`,"Tags":[{"Key":"a"}]}`))
		assert.ErrorContains(b, b.requireClass(providers.NotUpdatable, err).Err, "Subject", "it is required too, so no patch passes")
	})
}

func TestBug4AModelThatFailsItsOwnSchemaIsMended(t *testing.T) {
	onBench(t, func(b *bench) {
		const rest = `"Name":"s","ShardCount":1`
		stream := b.create("AWS::Kinesis::Stream", `{`+rest+`}`)
		b.meddle(*stream, `{`+rest+`,"StreamEncryption":{"EncryptionType":"KMS","KeyId":"k"}}`)
		assert.JSONEq(b, `[{"op":"add","path":"/ShardCount","value":2}]`, b.update(stream, `{"Name":"s","ShardCount":2}`), "a valid value stays")

		machine := b.create("AWS::StepFunctions::StateMachine", `{"RoleArn":"r"}`)
		b.meddle(*machine, `{"RoleArn":"r","LoggingConfiguration":{"Level":"OFF","Destinations":[]}}`)
		assert.JSONEq(b, `[{"op":"remove","path":"/LoggingConfiguration/Destinations"},{"op":"add","path":"/RoleArn","value":"q"}]`,
			b.update(machine, `{"RoleArn":"q"}`))

		const preference = `"DeploymentPreference":{"StateMachineVersionArn":"v","Type":"ALL_AT_ONCE"}`
		alias := b.create("AWS::StepFunctions::StateMachineAlias", `{`+preference+`}`)
		b.meddle(*alias, `{"RoutingConfiguration":[{"StateMachineVersionArn":"v","Weight":100}]}`)
		assert.Contains(b, b.update(alias, `{`+preference+`,"Description":"d"}`), `{"op":"remove","path":"/RoutingConfiguration"}`,
			"the undeclared half of an exclusive pair")
	})
}

func TestBug5AReorderedListIsNoDrift(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(role, `{"AssumeRolePolicyDocument":{},"ManagedPolicyArns":["a","b"]}`)
		b.readNext(`{"ManagedPolicyArns":["b","a"]}`)
		assert.Empty(b, b.read(record).Differences)
		b.readNext(`{"ManagedPolicyArns":["b"]}`)
		assert.Len(b, b.read(record).Differences, 1)

		layered := b.create(function, `{"Role":"r","Code":{},"Layers":["a","b"]}`)
		b.readNext(`{"Role":"r","Layers":["b","a"]}`)
		assert.NotEmpty(b, b.read(layered).Differences, "the order of layers has a meaning")
	})
}

func TestBug6PatchMechanics(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(function, `{"Role":"r","Code":{},"Layers":["a","b","c"],"Environment":{"Variables":{"a/b~":"1","c":"2"}},"Timeout":1}`)
		b.meddle(*record, `{"Role":"r","Code":{},"Layers":["a","b","c"],"Environment":{"Variables":{"a/b~":"1","c":"2"}}}`)
		const desired = `{"Role":"r","Code":{},"Layers":["b"],"Environment":{"Variables":{"c":"2"}},"TracingConfig":{"Mode":"Active"}}`
		assert.JSONEq(b, `[
			{"op":"remove","path":"/Environment/Variables/a~1b~0"},
			{"op":"add","path":"/Layers","value":["b"]},
			{"op":"add","path":"/TracingConfig","value":{"Mode":"Active"}}]`,
			b.update(record, desired), "no index, no replace, and no removal of what is gone")
		assert.Empty(b, b.update(record, desired), "an empty patch is not sent")
		assert.NotEmpty(b, record.Attributes["Arn"])
	})
}

func TestBug7EquivalentValuesAreNoDrift(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create(role, `{"MaxSessionDuration":"3600","AssumeRolePolicyDocument":{"Statement":{"Effect":"Allow","Action":["a:B"]}}}`)
		b.readNext(`{"Path":"/","MaxSessionDuration":3600,"AssumeRolePolicyDocument":"{\"Statement\":[{\"Action\":\"a:B\",\"Effect\":\"Allow\"}]}"}`)
		assert.Empty(b, b.read(record).Differences)

		database := b.create("AWS::RDS::DBCluster", `{"DBClusterIdentifier":"Shop"}`)
		b.readNext(`{"DBClusterIdentifier":"shop"}`)
		assert.Empty(b, b.read(database).Differences, "a form that the service normalises")
		b.readNext(`{"DBClusterIdentifier":"shop"}`)
		assert.JSONEq(b, `[{"op":"add","path":"/DeletionProtection","value":true}]`,
			b.update(database, `{"DBClusterIdentifier":"Shop","DeletionProtection":true}`), "nor does it ask for a replacement")
	})
}

func TestBug8AHandlerThatCannotUpdateMeansReplace(t *testing.T) {
	onBench(t, func(b *bench) {
		record := b.create("AWS::EC2::VPC", `{"InstanceTenancy":"default"}`)
		b.failNext("UpdateResource", "NotUpdatable", "tenancy", record.PhysicalID)
		_, err := b.run(b.request(providers.Update, record.Type, record, `{"InstanceTenancy":"dedicated"}`))
		assert.True(b, b.requireClass(providers.NotUpdatable, err).Spent)
	})
}

func TestBug9ThrottlingInsideTheHandlerIsTriedAgain(t *testing.T) {
	onBench(t, func(b *bench) {
		for code, message := range map[string]string{"Throttling": "", "GeneralServiceException": "Rate exceeded"} {
			b.failNext("CreateResource", code, message, "")
			_, err := b.run(b.request(providers.Create, queue, nil, `{}`))
			assert.True(b, b.requireClass(providers.Throttled, err).Spent)
		}

		b.failAfterEffect("Throttling")
		result, err := b.run(b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`))
		assert.True(b, b.requireClass(providers.Throttled, err).Spent)
		assert.Empty(b, result.PhysicalID)
		assert.Nil(b, b.server.Written(logGroup, "g"), "what the attempt left is gone, so that the next can succeed")

		b.failAfterEffect("Throttling")
		b.failNext("DeleteResource", "AccessDenied", "no", "g")
		result, err = b.run(b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`))
		b.requireClass(providers.Terminal, err)
		assert.Equal(b, "g", result.PhysicalID)
	})
}

func TestBug10TheEdgesOfCreate(t *testing.T) {
	t.Run("a failure that leaves a resource names it", func(t *testing.T) {
		onBench(t, func(b *bench) {
			b.failAfterEffect("InvalidRequest")
			result, err := b.run(b.request(providers.Create, queue, nil, `{}`))
			b.requireClass(providers.Terminal, err)
			assert.NotNil(b, b.server.Written(queue, result.PhysicalID))

			b.failNext("CreateResource", "InvalidRequest", "no", "g")
			result, err = b.run(b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`))
			require.Error(b, err)
			assert.Empty(b, result.PhysicalID, "an identifier alone is no resource")
		})
	})
	t.Run("not found right after success", func(t *testing.T) {
		onBench(t, func(b *bench) {
			b.refuseNext("GetResource", "ResourceNotFoundException", "")
			b.refuseNext("GetResource", "ThrottlingException", "")
			assert.NotEmpty(b, b.create(queue, `{}`).Attributes["Arn"])

			b.refuseNext("GetResource", "AccessDeniedException", "sqs:GetQueueAttributes")
			result, err := b.run(b.request(providers.Create, queue, nil, `{}`))
			require.NoError(b, err)
			assert.NotContains(b, result.Attributes, "Arn")
			assert.Contains(b, result.Warnings[0], "sqs:GetQueueAttributes")
		})
	})
	t.Run("someone else's resource is never ours", func(t *testing.T) {
		for _, code := range []string{"AlreadyExists", "ResourceConflict"} {
			onBench(t, func(b *bench) {
				req := b.prepared(b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`))
				b.create(logGroup, `{"LogGroupName":"g"}`)
				first, err := b.call(req)
				require.NoError(b, err)
				assert.Empty(b, first.PhysicalID)
				b.failAfterEffect(code)
				result, err := b.run(req)
				require.Error(b, err)
				assert.Empty(b, result.PhysicalID)
				assert.NotContains(b, b.calls, "DeleteResource")
			})
		}
	})
	t.Run("a name that could not be looked up is not claimed", func(t *testing.T) {
		onBench(t, func(b *bench) {
			b.create(logGroup, `{"LogGroupName":"g"}`)
			b.refuseNext("GetResource", "GeneralServiceException", "")
			b.readNext(`{"LogGroupName":"g"}`) // It has no tag to tell whose it is.
			b.failAfterEffect("Throttling")
			result, err := b.run(b.request(providers.Create, logGroup, nil, `{"LogGroupName":"g"}`))
			assert.ErrorContains(b, err, "may have been left")
			assert.Empty(b, result.PhysicalID)
			assert.NotContains(b, b.calls, "DeleteResource")
		})
	})
}
