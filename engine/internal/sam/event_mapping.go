package sam

import (
	"maps"
	"slices"
)

// mappingProperties are those that every polled source passes on to its event source mapping. Lambda says which of them
// a source can use.
const mappingProperties = `BatchSize BisectBatchOnFunctionError Enabled FilterCriteria FunctionResponseTypes KmsKeyArn LoggingConfig
	MaximumBatchingWindowInSeconds MaximumRecordAgeInSeconds MaximumRetryAttempts MetricsConfig ParallelizationFactor
	ProvisionedPollerConfig ScalingConfig StartingPosition StartingPositionTimestamp TumblingWindowInSeconds `

const mappingShape = mappingProperties + "DestinationConfig "

// addMapping generates the event source mapping of a source that Lambda polls.
func (e event) addMapping(particular object) {
	e.at("FilterCriteria").check("Filters")
	properties := e.pick(mappingProperties)
	maps.Copy(properties, particular)
	properties["FunctionName"] = e.target.name
	if config := e.open("DestinationConfig", "OnFailure!"); config.exists() {
		to := config.open("OnFailure", "Type Destination")
		to.needs("Destination", "Type")
		properties["DestinationConfig"] = object{"OnFailure": to.pick("Destination")}
		e.target.role.allowSending(e.id, to.oneOf("Type", "SQS", "SNS", "S3", "Kafka"), to.get("Destination"))
	}
	e.r.add(e.id, "AWS::Lambda::EventSourceMapping", properties)
}

// leavesAccessUnread reports whether SourceAccessConfigurations depends on a function and can be passed on so. It is
// read only for the rights of a generated role.
func (e event) leavesAccessUnread() bool {
	role := e.r.properties.get("Role")
	_, yes, no, _ := branches(role)
	return e.computesAccess() && isSet(role) && !slices.ContainsFunc([]any{role, yes, no}, isNoValue)
}

func (e event) computesAccess() bool {
	return slices.ContainsFunc(itemsOf(e.get("SourceAccessConfigurations")), isCall)
}

// access reads SourceAccessConfigurations, and returns their URIs by type.
func (e event) access(types ...string) map[string][]any {
	e.checkKind("SourceAccessConfigurations", e.get("SourceAccessConfigurations"), "=list")
	uris := map[string][]any{}
	for _, item := range e.items("SourceAccessConfigurations", "Type! URI!") {
		kind := item.oneOf("Type", types...)
		uris[kind] = append(uris[kind], item.get("URI"))
	}
	return uris
}

// basicAuth returns the one secret with the source's user name and password.
func (e event) basicAuth(otherTypes ...string) any {
	secrets := e.access(append(otherTypes, "BASIC_AUTH")...)["BASIC_AUTH"]
	if len(secrets) != 1 {
		e.fail("SourceAccessConfigurations", "must have exactly one item of Type BASIC_AUTH; give one, with the secret's ARN as its URI")
		return nil
	}
	return secrets[0]
}

func allowSecret(arn any) object { return allow(listOf("secretsmanager:GetSecretValue"), arn) }

// allowSecretKey returns the statement, if any, that lets the function decrypt the source's secret.
func (e event) allowSecretKey(action any) []any {
	if !e.has("SecretsManagerKmsKeyId") {
		return nil
	}
	return []any{allow(action, sub(regionalARN(anyPartition, "kms")+"key/"+e.text("SecretsManagerKmsKeyId")))}
}

func allowNetworkInterfaces() object {
	return allow(listOf("ec2:CreateNetworkInterface", "ec2:DescribeNetworkInterfaces", "ec2:DeleteNetworkInterface",
		"ec2:DescribeVpcs", "ec2:DescribeSubnets", "ec2:DescribeSecurityGroups"), "*")
}
