package infra

import (
	"encoding/json"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3assets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsstepfunctions"
	"github.com/aws/jsii-runtime-go"

	"updraft/statemachine"
)

type function struct {
	name    string
	timeout time.Duration
	// memory is in MB.
	memory int
	// async is true if EventBridge calls the function, and false if the workflow does.
	async       bool
	description string
}

func functionTable() []function {
	return []function{
		{"trigger", statemachine.TriggerTimeout, statemachine.TriggerMemory, true, "Starts a run for an upload"},
		{"plan", statemachine.PlanTimeout, statemachine.PlanMemory, false, "Reads an upload, takes the lock and plans"},
		{"resource", statemachine.ResourceTimeout, statemachine.ResourceMemory, false, "Handles one resource"},
		{"advance", statemachine.AdvanceTimeout, statemachine.AdvanceMemory, false, "Decides a run's next phase, commits and reports"},
		{"sweep", statemachine.SweepTimeout, statemachine.SweepMemory, true, "Settles dead runs and starts scheduled drift runs"},
	}
}

func functionNames() []string {
	return each(functionTable(), func(f function) string { return f.name })
}

// environment is functions.Settings.
func environment() map[string]*string {
	return map[string]*string{
		"UPDRAFT_ACCOUNT":           sub("${AWS::AccountId}"),
		"UPDRAFT_BUCKET":            sub(uploadBucket),
		"UPDRAFT_STATE_BUCKET":      sub(stateBucket),
		"UPDRAFT_STATE_MACHINE":     sub(workflow),
		"UPDRAFT_PROVISIONING_ROLE": sub(provisioner),
		"UPDRAFT_READ_ONLY_ROLE":    sub(roleARN("read-only")),
		"UPDRAFT_TOPIC":             sub(topic),
		"UPDRAFT_CONCURRENCY":       sub("${Concurrency}"),
		"UPDRAFT_MAX_MEMORY":        sub("${MaxMemory}"),
	}
}

// addFunctions returns the ARNs of the versions that the workflow calls, by function.
func (s *stack) addFunctions() map[string]string {
	versions := map[string]string{}
	for _, f := range functionTable() {
		role := s.addRole(f.name, "Updraft's "+f.name+" function", allow("sts:AssumeRole").to("lambda.amazonaws.com"), functionGrants(f.name))
		logs := awslogs.NewCfnLogGroup(s.Stack, jsii.String(logicalID(f.name, "Logs")), &awslogs.CfnLogGroupProps{
			LogGroupName: sub(logGroup(f.name)), RetentionInDays: retentionDays(),
		})
		// No concurrency is reserved: a new account has 10, and must leave 100 unreserved.
		props := &awslambda.CfnFunctionProps{
			FunctionName:  sub(localName(f.name)),
			Description:   &f.description,
			Role:          role.AttrArn(),
			Runtime:       jsii.String("provided.al2023"),
			Architectures: jsii.Strings("arm64"),
			Handler:       jsii.String("bootstrap"),
			Timeout:       jsii.Number(f.timeout.Seconds()),
			MemorySize:    cappedMemory(f.memory),
			Environment:   &awslambda.CfnFunction_EnvironmentProperty{Variables: environment()},
			Code:          &awslambda.CfnFunction_CodeProperty{S3Key: jsii.String(s.code[f.name].hash)},
		}
		if f.async {
			// Lambda retries a failed event twice, and a throttled one for six hours, before it sends it here.
			props.DeadLetterConfig = &awslambda.CfnFunction_DeadLetterConfigProperty{TargetArn: sub(deadLetters)}
		}
		// Taken while Code is the content's hash, so that moving the zips changes nothing.
		fingerprint := s.fingerprint(props)
		props.Code = s.codeLocation(f.name)

		fn := awslambda.NewCfnFunction(s.Stack, jsii.String(logicalID(f.name, "Function")), props)
		fn.AddResourceDependency(logs, nil)
		if !f.async {
			versions[f.name] = *s.addVersion(f.name, fn, fingerprint).Ref()
		}
	}
	return versions
}

func (s *stack) fingerprint(props *awslambda.CfnFunctionProps) string {
	data, err := json.Marshal(s.Resolve(props))
	if err != nil {
		panic(err)
	}
	return digest(data)
}

func (s *stack) codeLocation(function string) *awslambda.CfnFunction_CodeProperty {
	code := s.code[function]
	if s.plain {
		return &awslambda.CfnFunction_CodeProperty{S3Bucket: sub("${CodeBucket}"), S3Key: sub("${CodePrefix}" + code.key)}
	}
	asset := awss3assets.NewAsset(s.Stack, jsii.String(logicalID(function, "Code")), &awss3assets.AssetProps{Path: &code.path})
	return &awslambda.CfnFunction_CodeProperty{S3Bucket: asset.S3BucketName(), S3Key: asset.S3ObjectKey()}
}

// addVersion lets a running execution finish on the code that it began with: an execution keeps its definition,
// the definition names versions, and an upgrade keeps the versions that it replaces.
//
// A new description replaces the version. It must change exactly when the function does, since Lambda publishes
// no version of an unchanged function, so it holds the fingerprint and the settings that reach the environment.
func (s *stack) addVersion(name string, fn awslambda.CfnFunction, fingerprint string) awslambda.CfnVersion {
	version := awslambda.NewCfnVersion(s.Stack, jsii.String(logicalID(name, "Version")), &awslambda.CfnVersionProps{
		FunctionName: fn.Ref(),
		Description:  sub(fingerprint + " concurrency=${Concurrency} memory=${MaxMemory} role=${ProvisioningRoleArn}"),
	})
	version.CfnOptions().SetUpdateReplacePolicy(awscdk.CfnDeletionPolicy_RETAIN)
	version.CfnOptions().SetDeletionPolicy(awscdk.CfnDeletionPolicy_DELETE)
	return version
}

func (s *stack) addWorkflow(versions map[string]string) awscdk.CfnResource {
	role := s.addRole("workflow", "Updraft's workflow",
		allow("sts:AssumeRole").to("states.amazonaws.com").where("aws:SourceAccount", "StringEquals", "${AWS::AccountId}"),
		workflowGrants())
	machine := awsstepfunctions.NewCfnStateMachine(s.Stack, jsii.String("Workflow"), &awsstepfunctions.CfnStateMachineProps{
		StateMachineName: sub(uploadBucket),
		StateMachineType: jsii.String("STANDARD"),
		RoleArn:          role.AttrArn(),
		DefinitionString: statemachine.Definition(statemachine.Functions{
			Partition: *awscdk.Aws_PARTITION(), Plan: versions["plan"], Resource: versions["resource"], Advance: versions["advance"],
		}),
	})
	waive(machine,
		waiver{rule: "SF1", reason: "A Standard workflow keeps its whole history for 90 days, and the functions log each step. " +
			"Log delivery would need rights over every log group's resource policy."},
		waiver{rule: "SF2", reason: "The execution's history already times every step."})
	return machine
}
