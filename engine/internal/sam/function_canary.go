package sam

import (
	"maps"
	"regexp"
	"strings"
)

const (
	codeDeployApplication = "ServerlessDeploymentApplication"
	codeDeployRole        = "CodeDeployServiceRole"
)

var presetShift = regexp.MustCompile(`^(AllAtOnce|Canary10Percent(5|10|15|30)Minutes|Linear10PercentEvery(1Minute|(2|3|10)Minutes))$`)

// canary is a function whose traffic CodeDeploy shifts.
type canary struct {
	function  *resource
	condition string
	needsRole bool
}

// readDeploymentPreference generates the function's deployment group, and returns its alias's UpdatePolicy or nil.
func (own *target) readDeploymentPreference() object {
	f := own.properties.filled("DeploymentPreference")
	preference := f.open("DeploymentPreference", "Alarms:list Enabled Hooks PassthroughCondition Role TriggerConfigurations Type")
	if len(preference.m) == 0 {
		return nil
	}
	preference.m = copyOf(preference.m)
	for _, key := range []string{"Enabled", "PassthroughCondition", "Type"} {
		preference.m[key] = own.lookUp(preference.get(key))
	}
	if preference.isOff("Enabled") {
		return nil
	}
	preference.takenForTrue("Enabled")
	f.needs("AutoPublishAlias", "DeploymentPreference")
	if !preference.has("Type") {
		preference.fail("Type", "is required; add one, such as Canary10Percent5Minutes")
	}
	c := canary{function: own.resource, needsRole: !preference.has("Role")}
	if preference.is("PassthroughCondition") {
		c.condition = own.condition()
	} else if preference.has("PassthroughCondition") && !preference.isOff("PassthroughCondition") {
		preference.fail("PassthroughCondition", "must be true or false; write it out, or use Ref to a parameter or Fn::FindInMap")
	}
	own.canaries = append(own.canaries, c)

	group := preference.pick("TriggerConfigurations")
	maps.Copy(group, object{
		"ApplicationName":           ref(codeDeployApplication),
		"AlarmConfiguration":        alarmsOf(preference),
		"AutoRollbackConfiguration": object{"Enabled": true, "Events": listOf("DEPLOYMENT_FAILURE", "DEPLOYMENT_STOP_ON_ALARM", "DEPLOYMENT_STOP_ON_REQUEST")},
		"DeploymentConfigName":      eachBranch(preference.get("Type"), deploymentConfig),
		"DeploymentStyle":           object{"DeploymentType": "BLUE_GREEN", "DeploymentOption": "WITH_TRAFFIC_CONTROL"},
		"ServiceRoleArn":            firstSet(preference.get("Role"), getAtt(codeDeployRole, "Arn")),
		"Tags":                      tagList(own.propagatedTags()),
	})
	setCondition(own.addShared(own.id+"DeploymentGroup", "AWS::CodeDeploy::DeploymentGroup", group), c.condition)

	update := preference.open("Hooks", "PreTraffic PostTraffic").pick("PreTraffic>BeforeAllowTrafficHook PostTraffic>AfterAllowTrafficHook")
	update["ApplicationName"], update["DeploymentGroupName"] = ref(codeDeployApplication), ref(own.id+"DeploymentGroup")
	return object{"CodeDeployLambdaAliasUpdate": update}
}

// deploymentConfig gives a preset its full name. Any other name is that of a custom configuration.
func deploymentConfig(v any) any {
	name := asString(v)
	if function, argument := callOf(v); function == "Fn::Sub" {
		name = asString(argument)
	}
	if presetShift.MatchString(strings.TrimSpace(name)) {
		return subWith("CodeDeployDefault.Lambda${ConfigName}", object{"ConfigName": name})
	}
	return v
}

func alarmsOf(preference fields) any {
	if !isSet(preference.get("Alarms")) || isNoValue(preference.get("Alarms")) {
		return nil
	}
	return eachBranch(preference.get("Alarms"), func(v any) any {
		if _, is := v.([]any); !is {
			preference.fail("Alarms", "must be a list of alarms' names, or a Fn::If between such lists; write it so")
		}
		alarms := []any{}
		for _, name := range asList(v) {
			alarms = append(alarms, object{"Name": name})
		}
		return object{"Enabled": true, "Alarms": alarms}
	})
}

// addCodeDeploy generates the application and the role that all deployment groups share.
func (t *transform) addCodeDeploy() {
	if len(t.canaries) == 0 {
		return
	}
	var conditions []string
	tags, needsRole := object{}, false
	for _, c := range t.canaries {
		conditions, needsRole = append(conditions, c.condition), needsRole || c.needsRole
		maps.Copy(tags, c.function.propagatedTags())
	}
	first, condition := t.canaries[0].function, t.anyOf("ServerlessCodeDeployCondition", conditions)
	setCondition(first.addShared(codeDeployApplication, "AWS::CodeDeploy::Application", object{"ComputePlatform": "Lambda", "Tags": tagList(tags)}), condition)
	if needsRole {
		setCondition(first.addShared(codeDeployRole, "AWS::IAM::Role", object{
			"AssumeRolePolicyDocument": trust("codedeploy"), "Tags": tagList(tags),
			"ManagedPolicyArns": []any{managedPolicyARN(t.in.Partition, "service-role/AWSCodeDeployRoleForLambda")},
		}), condition)
	}
}
