package eventbridge

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

const (
	targetsPerRule = 5
	targetsPerCall = 10
)

type target struct {
	ID                          string `cfn:"Id,required"`
	Arn                         string `cfn:",required"`
	RoleArn                     string
	Input                       string
	InputPath                   string
	InputTransformer            *types.InputTransformer
	DeadLetterConfig            *types.DeadLetterConfig
	RetryPolicy                 *types.RetryPolicy
	AppSyncParameters           *types.AppSyncParameters
	BatchParameters             *types.BatchParameters
	EcsParameters               *ecsParameters
	HTTPParameters              *types.HttpParameters `cfn:"HttpParameters"`
	KinesisParameters           *types.KinesisParameters
	RedshiftDataParameters      *redshiftParameters
	RunCommandParameters        *types.RunCommandParameters
	SageMakerPipelineParameters *types.SageMakerPipelineParameters
	SqsParameters               *types.SqsParameters
}

type ecsParameters struct {
	TaskDefinitionArn        string `cfn:",required"`
	TaskCount                *int32 `default:"1"`
	LaunchType               string
	PlatformVersion          string
	Group                    string
	PropagateTags            string
	ReferenceID              string `cfn:"ReferenceId"`
	EnableECSManagedTags     *bool  `default:"false"`
	EnableExecuteCommand     *bool  `default:"false"`
	CapacityProviderStrategy []struct {
		CapacityProvider string `cfn:",required"`
		Base             *int32 `default:"0"`
		Weight           *int32 `default:"0"`
	}
	NetworkConfiguration *struct {
		AwsVpcConfiguration *struct {
			Subnets        []string `cfn:",required,unordered"`
			SecurityGroups []string `cfn:",unordered"`
			AssignPublicIP string   `cfn:"AssignPublicIp" default:"DISABLED"`
		}
	}
	PlacementConstraints []types.PlacementConstraint
	PlacementStrategies  []types.PlacementStrategy `sdk:"PlacementStrategy"`
	TagList              kit.Tags                  `sdk:"Tags"`
}

type redshiftParameters struct {
	Database         string `cfn:",required"`
	DBUser           string `cfn:"DbUser"`
	SecretManagerArn string
	SQL              string `cfn:"Sql"`
	Sqls             []string
	StatementName    string
	WithEvent        *bool `default:"false"`
}

func targetsByID(p *ruleProperties) map[string]target {
	return kit.Keyed(p.Targets, func(t target) string { return t.ID })
}

// putTargets adds before it removes, so that no event finds the rule without a target, unless that would take
// the rule past its quota.
func putTargets(c *ruleCall) error {
	put, remove := kit.Diff(c, targetsByID)
	if len(c.Props.Targets)+len(remove) > targetsPerRule {
		if err := removeTargets(c, remove); err != nil {
			return err
		}
		remove = nil
	}
	for ids := range slices.Chunk(kit.Keys(put), targetsPerCall) {
		input := &eventbridge.PutTargetsInput{Rule: &c.Name, EventBusName: c.Props.bus()}
		for _, id := range ids {
			input.Targets = append(input.Targets, kit.To[types.Target](put[id]))
		}
		out, err := c.Client.PutTargets(c.Ctx, input)
		if err == nil {
			err = refusal("PutTargets", kit.To[[]failedTarget](out.FailedEntries))
		}
		if err != nil {
			return err
		}
	}
	return removeTargets(c, remove)
}

func removeTargets(c *ruleCall, all []string) error {
	for ids := range slices.Chunk(all, targetsPerCall) {
		out, err := c.Client.RemoveTargets(c.Ctx, &eventbridge.RemoveTargetsInput{Rule: &c.Name, EventBusName: c.Props.bus(), Ids: ids})
		if err == nil {
			err = refusal("RemoveTargets", slices.DeleteFunc(kit.To[[]failedTarget](out.FailedEntries), func(f failedTarget) bool {
				return f.ErrorCode == "ResourceNotFoundException"
			}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// failedTarget is how EventBridge refuses a target, in a reply that is otherwise a success.
type failedTarget struct{ TargetID, ErrorCode, ErrorMessage string }

func refusal(operation string, failed []failedTarget) error {
	if len(failed) == 0 {
		return nil
	}
	class, causes := providers.Transient, make([]string, len(failed))
	for index, f := range failed {
		causes[index] = "target " + f.TargetID + ": " + f.ErrorCode + ": " + f.ErrorMessage
		if f.ErrorCode != "ConcurrentModificationException" && f.ErrorCode != "InternalException" {
			class = providers.Terminal
		}
	}
	return kit.Errorf(class, "%s: %s", operation, strings.Join(causes, "; "))
}

func readTargets(c *ruleCall, p *ruleProperties) error {
	for input := (&eventbridge.ListTargetsByRuleInput{Rule: &c.Name, EventBusName: c.Props.bus()}); ; {
		out, err := c.Client.ListTargetsByRule(c.Ctx, input)
		if err != nil {
			return err
		}
		p.Targets = append(p.Targets, kit.To[[]target](out.Targets)...)
		if input.NextToken = out.NextToken; aws.ToString(out.NextToken) == "" {
			return nil
		}
	}
}
