package infra

import (
	"strconv"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
)

// A bucket's name has at most 63 characters, of which the account, the region and -state take up to 35.
const (
	namePattern = "[a-z][a-z0-9-]{0,22}[a-z0-9]"
	nameRule    = "use 2 to 24 lower-case letters, digits and hyphens, with a letter first and no hyphen last"
)

// The template's conditions.
const (
	createsProvisioner = "CreatesProvisioningRole"
	noBoundary         = "HasNoBoundary"
	noKey              = "HasNoKey"
	driftOff           = "DriftIsOff"
)

const daily = "rate(1 day)"

func (s *stack) addSettings(name string) {
	parameter := func(id string, p awscdk.CfnParameterProps) { awscdk.NewCfnParameter(s.Stack, &id, &p) }
	optionalARN := func(id, rest, description, rule string) {
		// The limit lets the provisioning role's ARN fit in a function version's description.
		parameter(id, awscdk.CfnParameterProps{
			Default: "", Description: &description, MaxLength: jsii.Number(200),
			AllowedPattern: jsii.String("(arn:[a-z-]+:" + rest + ")?"), ConstraintDescription: &rule,
		})
	}

	parameter("Name", awscdk.CfnParameterProps{
		Default: name, AllowedPattern: jsii.String(namePattern), ConstraintDescription: jsii.String(nameRule),
		Description: jsii.String("The installation's name. The bucket is <name>-<account>-<region>. Never change it in an upgrade."),
	})
	parameter("DriftSchedule", awscdk.CfnParameterProps{
		Default: daily, AllowedPattern: jsii.String(`off|(rate|cron)\(.+\)`),
		ConstraintDescription: jsii.String("use rate(...), cron(...) or off"),
		Description:           jsii.String("When every stack is checked for drift: an EventBridge schedule, or off."),
	})
	parameter("RetentionDays", awscdk.CfnParameterProps{
		Type: jsii.String("Number"), Default: "90",
		// The periods that CloudWatch Logs accepts, from a week up.
		AllowedValues: jsii.Strings("7", "14", "30", "60", "90", "120", "150", "180", "365", "400", "545", "731",
			"1096", "1827", "2192", "2557", "2922", "3288", "3653"),
		Description: jsii.String("How long logs, and old versions of uploads, reports and state, are kept."),
	})
	parameter("Concurrency", awscdk.CfnParameterProps{
		Type: jsii.String("Number"), Default: 0, MinValue: jsii.Number(0), MaxValue: jsii.Number(1000),
		Description: jsii.String("The most steps of one run at once. 0 leaves it to Updraft. No Lambda concurrency is reserved."),
	})
	parameter("MaxMemory", awscdk.CfnParameterProps{
		Type: jsii.String("Number"), Default: "2048", AllowedValues: jsii.Strings("512", "1024", "2048"),
		Description: jsii.String("The most memory that a function gets, in MB. Some new accounts allow only 512."),
	})
	optionalARN("KmsKeyArn", `kms:[a-z0-9-]+:\d{12}:key/[\w-]+`,
		"A KMS key for both buckets. Empty uses S3's own keys.", "give a key's ARN, not its id or an alias")
	optionalARN("ProvisioningRoleArn", `iam::\d{12}:role/[\w+=,.@/-]+`,
		"Your own provisioning role. Empty creates one with AdministratorAccess.", "give a role's ARN")
	optionalARN("PermissionsBoundaryArn", `iam::(\d{12}|aws):policy/[\w+=,.@/-]+`,
		"A permissions boundary for the provisioning role that this stack creates.", "give a managed policy's ARN")
	if s.plain {
		parameter("CodeBucket", awscdk.CfnParameterProps{
			MinLength: jsii.Number(3), Description: jsii.String("A bucket of yours, in this region, that holds the functions' zips."),
		})
		parameter("CodePrefix", awscdk.CfnParameterProps{
			Default: "", AllowedPattern: jsii.String("(.+/)?"), ConstraintDescription: jsii.String("end it with /"),
			Description: jsii.String("The zips' folder in that bucket."),
		})
	}

	is := func(parameter, value string) awscdk.ICfnRuleConditionExpression {
		return awscdk.Fn_ConditionEquals(awscdk.Fn_Ref(&parameter), value)
	}
	condition := func(id, parameter, value string) awscdk.CfnCondition {
		return awscdk.NewCfnCondition(s.Stack, &id, &awscdk.CfnConditionProps{Expression: is(parameter, value)})
	}
	s.createsProvisioner = condition(createsProvisioner, "ProvisioningRoleArn", "")
	condition(noBoundary, "PermissionsBoundaryArn", "")
	condition(noKey, "KmsKeyArn", "")
	for _, limit := range memoryCaps {
		condition(memoryIs(limit), "MaxMemory", strconv.Itoa(limit))
	}
	condition(driftOff, "DriftSchedule", "off")

	awscdk.NewCfnRule(s.Stack, jsii.String("BoundaryNeedsOurRole"), &awscdk.CfnRuleProps{
		Assertions: &[]*awscdk.CfnRuleAssertion{{
			Assert:            awscdk.Fn_ConditionOr(is("ProvisioningRoleArn", ""), is("PermissionsBoundaryArn", "")),
			AssertDescription: jsii.String("This stack cannot put a boundary on your own role. Set it on the role, and leave PermissionsBoundaryArn empty."),
		}},
	})
}

func retentionDays() *float64 { return awscdk.Token_AsNumber(sub("${RetentionDays}")) }

// memoryCaps are the values of MaxMemory that are less than some function asks for.
var memoryCaps = []int{512, 1024}

func memoryIs(limit int) string { return "MaxMemoryIs" + strconv.Itoa(limit) }

// cappedMemory is the lesser of some MB and MaxMemory.
func cappedMemory(wanted int) *float64 {
	size := jsii.Number(wanted)
	for _, limit := range memoryCaps {
		if limit < wanted {
			size = awscdk.Token_AsNumber(awscdk.Fn_ConditionIf(jsii.String(memoryIs(limit)), limit, size))
		}
	}
	return size
}
