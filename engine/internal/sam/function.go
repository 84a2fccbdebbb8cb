package sam

import (
	"maps"
	"slices"

	"updraft/events"
)

const functionShape = `Architectures:list AssumeRolePolicyDocument:map AutoPublishAlias:string AutoPublishAliasAllProperties:=bool
	AutoPublishCodeSha256:string CapacityProviderConfig CodeSigningConfigArn CodeUri:string|map DeadLetterQueue DeploymentPreference
	Description DurableConfig Environment:map EphemeralStorage EventInvokeConfig Events:=map FileSystemConfigs FunctionName
	FunctionScalingConfig FunctionUrlConfig Handler:string ImageConfig ImageUri:string InlineCode:string KmsKeyArn Layers:list LoggingConfig
	MemorySize PackageType PermissionsBoundary Policies:string|list|map PropagateTags:bool ProvisionedConcurrencyConfig
	PublishToLatestPublished RecursiveLoop ReservedConcurrentExecutions Role:string RolePath Runtime:string RuntimeManagementConfig SnapStart
	SourceKMSKeyArn Tags:=map TenancyConfig Timeout Tracing:string VersionDeletionPolicy VersionDescription VpcConfig:map`

const functionGlobals = `Architectures AssumeRolePolicyDocument AutoPublishAlias AutoPublishAliasAllProperties CapacityProviderConfig
	CodeSigningConfigArn CodeUri DeadLetterQueue DeploymentPreference Description DurableConfig Environment EphemeralStorage
	EventInvokeConfig FileSystemConfigs FunctionScalingConfig FunctionUrlConfig Handler KmsKeyArn Layers LoggingConfig MemorySize
	PermissionsBoundary PropagateTags ProvisionedConcurrencyConfig PublishToLatestPublished RecursiveLoop ReservedConcurrentExecutions
	RolePath Runtime RuntimeManagementConfig SnapStart SourceKMSKeyArn Tags TenancyConfig Timeout Tracing VersionDeletionPolicy VpcConfig`

func expandFunction(r *resource) {
	f := r.properties
	properties := f.pick(`Architectures CodeSigningConfigArn Description DurableConfig Environment EphemeralStorage FileSystemConfigs
		FunctionName FunctionScalingConfig Handler ImageConfig KmsKeyArn Layers LoggingConfig MemorySize PackageType
		PublishToLatestPublished RecursiveLoop ReservedConcurrentExecutions Role Runtime RuntimeManagementConfig SnapStart
		TenancyConfig Timeout VpcConfig`)
	tags := tagList(createdBy("lambda"), f.at("Tags").m)
	properties["Code"], properties["Tags"] = functionCode(f), tags
	checkFunction(f)
	own := &target{resource: r, name: ref(r.id), arn: getAtt(r.id, "Arn"), variable: r.id + ".Arn", role: r.newRole()}
	if isSet(f.get("DurableConfig")) {
		own.role.attachAWS("service-role/AWSLambdaBasicDurableExecutionRolePolicy")
	} else {
		own.role.attachAWS("service-role/AWSLambdaBasicExecutionRole")
	}
	if tracing := r.fill(f.get("Tracing")); isSet(tracing) && tracing != "Disabled" {
		properties["TracingConfig"] = object{"Mode": f.get("Tracing")}
		own.role.attachXRay()
	}
	if isSet(f.get("VpcConfig")) {
		own.role.attachAWS("service-role/AWSLambdaVPCAccessExecutionRole")
	}
	if queue := f.open("DeadLetterQueue", "Type:=string! TargetArn!"); queue.exists() {
		action := map[string]string{"SQS": "sqs:SendMessage", "SNS": "sns:Publish"}[queue.oneOf("Type", "SQS", "SNS")]
		properties["DeadLetterConfig"] = queue.pick("TargetArn")
		own.role.grant(versionedPolicy("DeadLetterQueuePolicy", allow(action, queue.get("TargetArn"))))
	}
	if provider := f.open("CapacityProviderConfig", "Arn! ExecutionEnvironmentMemoryGiBPerVCpu PerExecutionEnvironmentMaxConcurrency"); provider.exists() {
		properties["CapacityProviderConfig"] = object{"LambdaManagedInstancesCapacityProviderConfig": provider.pick(
			"Arn>CapacityProviderArn ExecutionEnvironmentMemoryGiBPerVCpu PerExecutionEnvironmentMaxConcurrency")}
	}
	r.addMain(r.id, "AWS::Lambda::Function", properties)

	own.publish(properties)
	own.addURL()
	own.addInvokeConfig()
	own.addEvents(functionEvents())
	own.chooseRole(properties, tags)
	r.ignoreUnusedBoundary()
	r.propagateTags()
}

// checkFunction refuses what Lambda cannot combine.
func checkFunction(f fields) {
	checkArchitectures(f, "Architectures")
	if list, is := f.get("Architectures").([]any); is && len(list) != 1 {
		f.fail("Architectures", "must list exactly one; keep one, and mind that a list in Globals is joined to the function's own")
	}
	for _, key := range []string{"FunctionUrlConfig", "ProvisionedConcurrencyConfig"} {
		f.exclusive("TenancyConfig", key)
	}
	if f.at("SnapStart").text("ApplyOn") != "None" {
		f.exclusive("TenancyConfig", "SnapStart")
	}
	f.exclusive("CapacityProviderConfig", "ProvisionedConcurrencyConfig")
	f.exclusive("CapacityProviderConfig", "VpcConfig")
	f.needs("CapacityProviderConfig", "FunctionScalingConfig")
}

func functionCode(f fields) object {
	code := object{}
	if f.oneOf("PackageType", "Zip", "Image") == "Image" {
		if !isSet(f.get("ImageUri")) {
			f.report("ImageUri", events.CodeMissingProperty, "is required when PackageType is Image; add it, or run sam build, which makes the image from Metadata")
		}
		for _, key := range []string{"Runtime", "Handler", "Layers"} {
			if isSet(f.get(key)) {
				f.fail(key, "does not apply when PackageType is Image; remove it or, if it comes from Globals, list it under IgnoreGlobals")
			}
		}
		for _, key := range []string{"CodeUri", "InlineCode"} {
			f.r.asWritten().ignore(key, "the function runs an image; remove it")
		}
		code["ImageUri"] = f.get("ImageUri")
	} else {
		for _, key := range []string{"Runtime", "Handler"} {
			if !isSet(f.get(key)) {
				f.report(key, events.CodeMissingProperty, "is required unless PackageType is Image; add it here or in Globals")
			}
		}
		for _, key := range []string{"ImageUri", "ImageConfig"} {
			if isSet(f.get(key)) {
				f.fail(key, "applies only to an image; add PackageType: Image, or remove it")
			}
		}
		switch {
		case isSet(f.get("InlineCode")):
			code["ZipFile"] = f.get("InlineCode")
			f.r.asWritten().ignore("CodeUri", "InlineCode comes first; remove one of the two")
		case f.has("CodeUri"):
			code = f.s3Location("CodeUri", "S3Bucket", "S3Key", "S3ObjectVersion")
		default:
			f.report("CodeUri", events.CodeMissingProperty, "or InlineCode is required; add one of the two")
		}
	}
	maps.Copy(code, f.pick("SourceKMSKeyArn"))
	return code
}

func checkArchitectures(f fields, key string) {
	if slices.ContainsFunc(asList(f.get(key)), func(v any) bool { return v != "x86_64" && v != "arm64" && !isCall(v) }) {
		f.fail(key, "may list only x86_64 and arm64; correct it")
	}
}

// chooseRole generates the function's role if it has none, or has none in one branch of a Fn::If.
func (own *target) chooseRole(properties object, tags []any) {
	given, generated := properties["Role"], getAtt(own.id+"Role", "Arn")
	own.properties.wellFormedIf("Role", given)
	condition, yes, no, _ := branches(given)
	switch {
	case !isSet(given) || isNoValue(given) || isNoValue(yes) && isNoValue(no):
		properties["Role"] = generated
		own.addOwnRole(own.role, "lambda", tags)
	case isNoValue(yes):
		properties["Role"] = ifElse(condition, generated, no)
		setCondition(own.addOwnRole(own.role, "lambda", tags), own.alsoIf(condition))
	case isNoValue(no):
		properties["Role"] = ifElse(condition, yes, generated)
		setCondition(own.addOwnRole(own.role, "lambda", tags), own.alsoIf(own.negate("NOT"+condition, condition)))
	default:
		own.ignoreRoleSettings()
	}
}
