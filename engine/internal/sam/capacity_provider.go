package sam

const (
	capacityProviderShape = `CapacityProviderName:string InstanceRequirements KmsKeyArn:string OperatorRole:string PropagateTags:bool
		ScalingConfig Tags:=map VpcConfig:map!`
	capacityProviderGlobals = "InstanceRequirements KmsKeyArn OperatorRole PropagateTags ScalingConfig Tags VpcConfig"
)

func expandCapacityProvider(r *resource) {
	f := r.properties
	f.at("VpcConfig").check("SubnetIds:list! SecurityGroupIds:list")
	properties := f.pick("CapacityProviderName KmsKeyArn VpcConfig")
	properties["Tags"] = tagList(f.at("Tags").m, createdBy("lambda"))

	if instances := f.open("InstanceRequirements", "AllowedTypes:list Architectures:list ExcludedTypes:list"); len(instances.m) > 0 {
		instances.exclusive("AllowedTypes", "ExcludedTypes")
		properties["InstanceRequirements"] = instances.pick("AllowedTypes>AllowedInstanceTypes Architectures ExcludedTypes>ExcludedInstanceTypes")
	}
	if scaling := f.open("ScalingConfig", "AverageCPUUtilization:number MaxVCpuCount:number"); len(scaling.m) > 0 {
		config := scaling.pick("MaxVCpuCount")
		if config["ScalingMode"] = "Auto"; scaling.has("AverageCPUUtilization") {
			config["ScalingMode"], config["ScalingPolicies"] = "Manual", []any{object{
				"PredefinedMetricType": "LambdaCapacityProviderAverageCPUUtilization", "TargetValue": scaling.get("AverageCPUUtilization"),
			}}
		}
		properties["CapacityProviderScalingConfig"] = config
	}
	operator := f.get("OperatorRole")
	if operator == nil {
		operator = r.addServiceRole(r.id+"OperatorRole", "lambda", object{
			"ManagedPolicyArns": []any{managedPolicyARN(r.in.Partition, "AWSLambdaManagedEC2ResourceOperator")},
			"Tags":              tagList(r.propagatedTags(), createdBy("lambda")),
		})
	}
	properties["PermissionsConfig"] = object{"CapacityProviderOperatorRoleArn": operator}
	r.addMain(r.id, "AWS::Lambda::CapacityProvider", properties)
}
