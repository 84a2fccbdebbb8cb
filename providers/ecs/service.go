package ecs

import (
	"cmp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/refusal"
)

type serviceProperties struct {
	ServiceName                   string
	Cluster                       string `default:"default"`
	TaskDefinition                string
	DesiredCount                  *int32         `cfn:",computed"`
	SchedulingStrategy            string         `default:"REPLICA" oneof:"REPLICA DAEMON"`
	LaunchType                    string         `cfn:",computed"`
	CapacityProviderStrategy      []strategyItem `cfn:",computed" by:"CapacityProvider"`
	PlatformVersion               string         `default:"LATEST"`
	AvailabilityZoneRebalancing   string         `cfn:",computed"`
	HealthCheckGracePeriodSeconds *int32         `default:"0"`
	EnableECSManagedTags          *bool          `default:"false"`
	EnableExecuteCommand          *bool          `default:"false"`
	PropagateTags                 string         `default:"NONE"`
	DeploymentConfiguration       *deploymentConfiguration
	DeploymentController          *struct {
		Type string `default:"ECS"`
	}
	NetworkConfiguration *struct {
		AwsvpcConfiguration *struct {
			Subnets        []string `cfn:",unordered"`
			SecurityGroups []string `cfn:",unordered,computed"`
			AssignPublicIP string   `cfn:"AssignPublicIp" default:"DISABLED"`
		}
	}
	LoadBalancers []struct {
		TargetGroupArn, ContainerName string
		ContainerPort                 *int32
	} `cfn:",unordered"`
	ServiceRegistries []struct {
		RegistryArn, ContainerName string
		Port, ContainerPort        *int32
	}
	PlacementConstraints []placementConstraint `cfn:",unordered"`
	PlacementStrategies  []struct {
		Type  string `cfn:",required"`
		Field string
	} `sdk:"PlacementStrategy"`
	Tags kit.Tags
}

// deploymentConfiguration has a replica service's defaults. A daemon's percentages are 100 and 0.
type deploymentConfiguration struct {
	MaximumPercent           *int32 `default:"200"`
	MinimumHealthyPercent    *int32 `default:"100"`
	DeploymentCircuitBreaker *safeguard
	Alarms                   *struct {
		safeguard
		AlarmNames []string `cfn:",required,unordered" default:"[]"`
	}
}

type safeguard struct {
	Enable, Rollback *bool `cfn:",required" default:"false"`
}

type serviceCall = kit.Call[*ecs.Client, serviceProperties]

const draining = "DRAINING"

func service() kit.Type[*ecs.Client, serviceProperties] {
	return kit.Type[*ecs.Client, serviceProperties]{
		Facts: kit.Facts{
			// The token covers a repeat, but ECS does not promise to refuse a name that an equal service has.
			Creation: kit.Adopts,
			Name: &kit.Name{Property: "ServiceName", Max: 255, FromID: func(id string) string {
				arn, _, _ := strings.Cut(id, "|")
				return kit.After("/")(arn)
			}},
			// CloudFormation gives a deployment three hours.
			Poll: kit.Poll{Every: 3 * time.Second, Timeout: 3 * time.Hour, Optional: true},
			Kept: []string{
				"DeploymentConfiguration.MaximumPercent", "DeploymentConfiguration.MinimumHealthyPercent",
				"DeploymentConfiguration.DeploymentCircuitBreaker", "DeploymentConfiguration.Alarms",
			},
			Errors: map[string]providers.Class{"ServiceNotActiveException": providers.NotFound, "UpdateInProgressException": providers.Transient},
		},
		Prepare: checkServiceChange,
		Find: func(c *serviceCall) (string, error) {
			live, err := describeService(c, c.Name)
			if err != nil || aws.ToString(live.Status) == draining {
				return "", err
			}
			return serviceID(c, live), nil
		},
		Describe: func(c *serviceCall) {
			c.Ref = c.Part(0)
			c.Attr("ServiceArn", c.Part(0))
			c.Attr("Name", kit.After("/")(c.Part(0)))
		},
		Create: createService,
		Read:   readService,
		Update: updateService,
		Delete: func(c *serviceCall) error {
			// Force stands for scaling to zero first.
			return kit.Err(c.Client.DeleteService(c.Ctx, &ecs.DeleteServiceInput{Cluster: clusterOf(c), Service: new(c.Part(0)), Force: new(true)}))
		},
		Status:  serviceStatus,
		Tagging: tagging[serviceProperties](arnInID),
	}
}

func (p *serviceProperties) isDaemon() bool { return p.SchedulingStrategy == "DAEMON" }

func clusterOf(c *serviceCall) *string { return new(cmp.Or(c.Part(1), c.Props.Cluster, "default")) }

func serviceID(c *serviceCall, live *types.Service) string {
	return kit.JoinID(aws.ToString(live.ServiceArn), *clusterOf(c))
}

func describeService(c *serviceCall, name string) (*types.Service, error) {
	out, err := c.Client.DescribeServices(c.Ctx, &ecs.DescribeServicesInput{
		Cluster: clusterOf(c), Services: []string{name}, Include: []types.ServiceField{types.ServiceFieldTags},
	})
	if err != nil {
		return nil, err
	}
	if len(out.Services) == 0 || aws.ToString(out.Services[0].Status) == inactive {
		return nil, absence(out.Failures)
	}
	return &out.Services[0], nil
}

func createService(c *serviceCall) error {
	input := kit.To[*ecs.CreateServiceInput](c.Props)
	input.ClientToken = &c.Token
	// The API needs a count. CloudFormation's default is one.
	if controller := input.DeploymentController; !c.Props.isDaemon() && (controller == nil || controller.Type != types.DeploymentControllerTypeExternal) {
		input.DesiredCount = cmp.Or(input.DesiredCount, new(int32(1)))
	}
	out, err := c.Client.CreateService(c.Ctx, input)
	if err == nil && out.Service != nil {
		c.Created(serviceID(c, out.Service))
		watchDeployment(c, out.Service)
	}
	return awaitNetwork(err)
}

// awaitNetwork has a call retried whose security group or subnet may be too new to be seen.
func awaitNetwork(err error) error {
	return refusal.Passing(err, "error retrieving security group information", "error retrieving subnet information")
}

func readService(c *serviceCall) (*serviceProperties, error) {
	live, err := describeService(c, c.Part(0))
	if err != nil {
		return nil, err
	}
	if aws.ToString(live.Status) == draining {
		return nil, kit.NotFound()
	}
	c.ID = serviceID(c, live) // CloudFormation's physical id is the ARN alone.
	p, declared := kit.To[*serviceProperties](live), c.Props
	p.Cluster = cmp.Or(declared.Cluster, *clusterOf(c))
	p.TaskDefinition = asDeclared(declared.TaskDefinition, p.TaskDefinition)
	if declared.TaskDefinition == familyIn(p.TaskDefinition) {
		p.TaskDefinition = declared.TaskDefinition
	}
	// ECS may show the version that LATEST stood for.
	if cmp.Or(declared.PlatformVersion, "LATEST") == "LATEST" {
		p.PlatformVersion = declared.PlatformVersion
	}
	if c.MayHaveSibling("AWS::ApplicationAutoScaling::ScalableTarget") {
		p.DesiredCount = declared.DesiredCount
	}
	// Another controller moves the service between task definitions and target groups.
	if controller := live.DeploymentController; controller != nil && controller.Type != types.DeploymentControllerTypeEcs {
		p.TaskDefinition, p.LoadBalancers = declared.TaskDefinition, declared.LoadBalancers
	}
	if limits := p.DeploymentConfiguration; limits != nil && p.isDaemon() {
		if !c.Declares("DeploymentConfiguration.MaximumPercent") && aws.ToInt32(limits.MaximumPercent) == 100 {
			limits.MaximumPercent = nil
		}
		if !c.Declares("DeploymentConfiguration.MinimumHealthyPercent") && aws.ToInt32(limits.MinimumHealthyPercent) == 0 {
			limits.MinimumHealthyPercent = nil
		}
	}
	return p, nil
}
