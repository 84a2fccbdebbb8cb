package sam

import (
	"slices"
	"strings"

	"updraft/events"
)

const (
	kafkaShape            = mappingShape + "ConsumerGroupId SchemaRegistryConfig Topics:list! "
	mskShape              = kafkaShape + "SourceAccessConfigurations:list Stream:string!"
	selfManagedKafkaShape = kafkaShape + "KafkaBootstrapServers:list! SecretsManagerKmsKeyId:=string SourceAccessConfigurations:list!"
)

func expandMSKEvent(e event) {
	e.readStream("AWSLambdaMSKExecutionRole", e.kafkaMapping("AmazonManagedKafkaEventSourceConfig"))
	if e.computesAccess() && !e.leavesAccessUnread() {
		e.warn("SourceAccessConfigurations", events.CodeAmbiguousValue, "depends on a function, so SAM does not let the role read a secret that it names; write it out, or add that right to Policies")
	}
	var statements []any
	for _, item := range asList(e.get("SourceAccessConfigurations")) {
		if access := asObject(item); access["Type"] == "CLIENT_CERTIFICATE_TLS_AUTH" {
			statements = append(statements, allowSecret(access["URI"]))
		}
	}
	if statements = append(statements, e.allowSchemaRegistry()...); len(statements) > 0 {
		e.target.role.grant(inlinePolicy("MSKExecutionRolePolicy", statements...))
	}
}

func expandSelfManagedKafkaEvent(e event) {
	mapping := e.kafkaMapping("SelfManagedKafkaEventSourceConfig")
	mapping["SelfManagedEventSource"] = object{"Endpoints": e.pick("KafkaBootstrapServers")}
	e.addMapping(mapping)
	if topics, is := e.get("Topics").([]any); is && len(topics) != 1 {
		e.fail("Topics", "must list exactly one topic; write an event for each")
	}
	for _, key := range []string{"KafkaBootstrapServers", "SourceAccessConfigurations"} {
		if !isSet(e.get(key)) {
			e.fail(key, "is empty; fill it in")
		}
	}
	if e.leavesAccessUnread() {
		return
	}
	uris := e.access("BASIC_AUTH", "SASL_SCRAM_256_AUTH", "SASL_SCRAM_512_AUTH", "CLIENT_CERTIFICATE_TLS_AUTH",
		"SERVER_ROOT_CA_CERTIFICATE", "VPC_SUBNET", "VPC_SECURITY_GROUP")
	secrets := slices.Concat(uris["BASIC_AUTH"], uris["SASL_SCRAM_256_AUTH"], uris["SASL_SCRAM_512_AUTH"], uris["CLIENT_CERTIFICATE_TLS_AUTH"])
	if len(secrets) > 1 {
		e.fail("SourceAccessConfigurations", "has more than one way to authenticate; keep one")
	}
	var statements []any
	for _, secret := range append(secrets, uris["SERVER_ROOT_CA_CERTIFICATE"]...) {
		statements = append(statements, allowSecret(secret))
	}
	if subnets, groups := len(uris["VPC_SUBNET"]) > 0, len(uris["VPC_SECURITY_GROUP"]) > 0; subnets != groups {
		e.fail("SourceAccessConfigurations", "must have both VPC_SUBNET and VPC_SECURITY_GROUP, or neither; add the other")
	} else if subnets {
		statements = append(statements, allowNetworkInterfaces())
	}
	statements = slices.Concat(statements, e.allowSecretKey(listOf("kms:Decrypt")), e.allowSchemaRegistry())
	e.target.role.grant(versionedPolicy("SelfManagedKafkaExecutionRolePolicy", statements...))
}

func (e event) kafkaMapping(configKey string) object {
	mapping := e.pick("SourceAccessConfigurations Topics")
	if config := e.pick("ConsumerGroupId SchemaRegistryConfig"); len(config) > 0 {
		mapping[configKey] = config
	}
	return mapping
}

// allowSchemaRegistry returns the statements that let the function read the source's schemas.
func (e event) allowSchemaRegistry() (statements []any) {
	config := e.open("SchemaRegistryConfig", "AccessConfigs:list EventRecordFormat! SchemaRegistryURI! SchemaValidationConfigs:list!")
	for _, access := range config.items("AccessConfigs", "Type! URI!") {
		statements = append(statements, allowSecret(access.get("URI")))
	}
	uri := config.text("SchemaRegistryURI")
	if name, argument := callOf(config.get("SchemaRegistryURI")); name == "Fn::Sub" {
		uri = asString(argument)
	}
	if _, registry, inGlue := strings.Cut(uri, ":registry/"); inGlue && strings.Contains(uri, ":glue:") {
		statements = append(statements, allow(listOf("glue:GetRegistry"), config.get("SchemaRegistryURI")),
			allow(listOf("glue:GetSchemaVersion"), []any{sub(regionalARN(anyPartition, "glue") + "schema/" + registry + "/*")}))
	}
	return statements
}
