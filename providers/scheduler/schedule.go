package scheduler

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	"github.com/aws/aws-sdk-go-v2/service/scheduler/types"

	"updraft/providers"
	"updraft/providers/coverage"
	"updraft/providers/internal/kit"
)

type scheduleProperties struct {
	Name                       string
	GroupName                  string `default:"default"`
	Description                string
	State                      string `default:"ENABLED" oneof:"ENABLED DISABLED"`
	ScheduleExpression         string `cfn:",required"`
	ScheduleExpressionTimezone string `default:"UTC"`
	StartDate                  kit.Timestamp
	EndDate                    kit.Timestamp
	KmsKeyArn                  string
	FlexibleTimeWindow         struct {
		Mode                   string `cfn:",required" oneof:"OFF FLEXIBLE"`
		MaximumWindowInMinutes *int32 `range:"1 1440"`
	} `cfn:",required"`
	Target target `cfn:",required"`
}

type target struct {
	Arn              string `cfn:",required"`
	RoleArn          string `cfn:",required"`
	Input            string
	DeadLetterConfig *types.DeadLetterConfig
	RetryPolicy      *struct {
		MaximumEventAgeInSeconds *int32 `default:"86400"`
		MaximumRetryAttempts     *int32 `cfn:",computed"`
	}
	EcsParameters               *ecsParameters
	EventBridgeParameters       *types.EventBridgeParameters
	KinesisParameters           *types.KinesisParameters
	SageMakerPipelineParameters *types.SageMakerPipelineParameters
	SqsParameters               *types.SqsParameters
}

type ecsParameters struct {
	TaskDefinitionArn    string `cfn:",required"`
	TaskCount            *int32 `default:"1"`
	LaunchType           string
	PlatformVersion      string
	Group                string
	PropagateTags        string
	ReferenceID          string `cfn:"ReferenceId"`
	EnableECSManagedTags *bool  `cfn:",computed"`
	EnableExecuteCommand *bool  `default:"false"`
	NetworkConfiguration *struct {
		AwsvpcConfiguration *struct {
			Subnets        []string `cfn:",required,unordered"`
			SecurityGroups []string `cfn:",unordered"`
			AssignPublicIP string   `cfn:"AssignPublicIp" default:"DISABLED"`
		}
	}
	CapacityProviderStrategy []struct {
		CapacityProvider string `cfn:",required"`
		Base             *int32 `default:"0"`
		Weight           *int32 `default:"0"`
	}
	PlacementConstraints []types.PlacementConstraint
	PlacementStrategy    []types.PlacementStrategy
	Tags                 []map[string]string
}

type scheduleCall = kit.Call[*scheduler.Client, scheduleProperties]

// schedule has its name for its id, as in Cloud Control, which therefore cannot reach a schedule outside the default
// group. A name is unique only in its group, so every call takes the group from the properties, and the claim has both.
func schedule() kit.Type[*scheduler.Client, scheduleProperties] {
	return kit.Type[*scheduler.Client, scheduleProperties]{
		Facts: kit.Facts{
			Creation: kit.Token,
			Name:     &kit.Name{Property: "Name", Max: 64},
			Exempt:   coverage.CloudControlBroken,
			Replace:  []string{"GroupName"},
			Errors:   map[string]providers.Class{"ConflictException": providers.Transient},
		},
		ID: func(c *scheduleCall) string { return c.Name },
		Describe: func(c *scheduleCall) {
			path := *group(c) + "/" + c.ID
			c.Attr("Arn", c.ARN("scheduler", "schedule/"+path))
			c.Claims = []string{path}
		},
		Create: func(c *scheduleCall) error {
			input := kit.To[*scheduler.CreateScheduleInput](c.Props)
			input.ClientToken = &c.Token
			_, err := c.Client.CreateSchedule(c.Ctx, input)
			if kit.Code(err) == "ConflictException" {
				return &providers.Error{Class: providers.AlreadyExists, Err: err}
			}
			return err
		},
		Read: func(c *scheduleCall) (*scheduleProperties, error) {
			out, err := getSchedule(c)
			return kit.To[*scheduleProperties](out), err
		},
		Update: updateSchedule,
		Delete: func(c *scheduleCall) error {
			return kit.Err(c.Client.DeleteSchedule(c.Ctx, &scheduler.DeleteScheduleInput{Name: &c.ID, GroupName: group(c), ClientToken: &c.Token}))
		},
	}
}

func group(c *scheduleCall) *string { return new(cmp.Or(c.Props.GroupName, "default")) }

func getSchedule(c *scheduleCall) (*scheduler.GetScheduleOutput, error) {
	return c.Client.GetSchedule(c.Ctx, &scheduler.GetScheduleInput{Name: &c.ID, GroupName: group(c)})
}

// updateSchedule reads first: an update replaces the whole schedule, and a template cannot say ActionAfterCompletion.
func updateSchedule(c *scheduleCall) error {
	live, err := getSchedule(c)
	if err != nil {
		return err
	}
	input := kit.To[*scheduler.UpdateScheduleInput](kit.WithoutResets(c))
	input.ClientToken, input.ActionAfterCompletion = &c.Token, live.ActionAfterCompletion
	return kit.Err(c.Client.UpdateSchedule(c.Ctx, input))
}
