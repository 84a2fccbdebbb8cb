package ecs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// deploymentNote is the key in Call.State of the deployment that the operation started.
const deploymentNote = "deployment"

// checkServiceChange refuses another launch type, which UpdateService cannot set. It can go to capacity providers,
// and from them back to the launch type of the same kind.
func checkServiceChange(c *serviceCall) error {
	if c.Creating() {
		return nil
	}
	old := c.Old
	if c.Request.Op == providers.Create { // It is taken over from another record.
		var err error
		if old, err = readService(c); err != nil {
			return err
		}
	}
	before, after := old.LaunchType, c.Props.LaunchType
	if strategy := old.CapacityProviderStrategy; before == "" && len(strategy) > 0 {
		before = string(types.LaunchTypeEc2)
		if strings.HasPrefix(strategy[0].CapacityProvider, "FARGATE") {
			before = string(types.LaunchTypeFargate)
		}
	}
	moves := old.LaunchType != after && cmp.Or(before, "EC2") != cmp.Or(after, "EC2")
	if moves && len(c.Props.CapacityProviderStrategy) == 0 {
		return kit.NotUpdatable("LaunchType")
	}
	return nil
}

// updateService sends only what changed. The count that auto scaling set then stands, and so does what another
// deployment controller manages.
func updateService(c *serviceCall) error {
	all := kit.To[*ecs.UpdateServiceInput](c.Props)
	input := &ecs.UpdateServiceInput{Cluster: clusterOf(c), Service: new(c.Part(0))}
	for name, send := range map[string]func(){
		"TaskDefinition":                func() { input.TaskDefinition = all.TaskDefinition },
		"DesiredCount":                  func() { input.DesiredCount = all.DesiredCount },
		"PlatformVersion":               func() { input.PlatformVersion = all.PlatformVersion },
		"AvailabilityZoneRebalancing":   func() { input.AvailabilityZoneRebalancing = all.AvailabilityZoneRebalancing },
		"HealthCheckGracePeriodSeconds": func() { input.HealthCheckGracePeriodSeconds = all.HealthCheckGracePeriodSeconds },
		"EnableECSManagedTags":          func() { input.EnableECSManagedTags = all.EnableECSManagedTags },
		"EnableExecuteCommand":          func() { input.EnableExecuteCommand = all.EnableExecuteCommand },
		"PropagateTags":                 func() { input.PropagateTags = all.PropagateTags },
		"DeploymentController":          func() { input.DeploymentController = all.DeploymentController },
		"DeploymentConfiguration":       func() { input.DeploymentConfiguration = limitsOf(c, all.DeploymentConfiguration) },
		"LoadBalancers":                 func() { input.LoadBalancers = emptied(all.LoadBalancers) },
		"ServiceRegistries":             func() { input.ServiceRegistries = emptied(all.ServiceRegistries) },
		"PlacementConstraints":          func() { input.PlacementConstraints = emptied(all.PlacementConstraints) },
		"PlacementStrategies":           func() { input.PlacementStrategy = emptied(all.PlacementStrategy) },
		"NetworkConfiguration": func() {
			input.NetworkConfiguration = &types.NetworkConfiguration{}
			if c.Declares("NetworkConfiguration") {
				input.NetworkConfiguration = all.NetworkConfiguration
			}
		},
		"CapacityProviderStrategy": func() {
			input.CapacityProviderStrategy, input.ForceNewDeployment = emptied(all.CapacityProviderStrategy), true
		},
	} {
		if c.Changed(name) {
			send()
		}
	}
	// ECS starts no deployment for it.
	if slices.ContainsFunc(c.Priors, func(prior *serviceProperties) bool {
		return aws.ToBool(prior.EnableExecuteCommand) != aws.ToBool(c.Props.EnableExecuteCommand)
	}) {
		c.Warn("The change of EnableExecuteCommand reaches the tasks of %s when they are next replaced.", c.Name)
	}
	out, err := c.Client.UpdateService(c.Ctx, input)
	if err == nil && out.Service != nil {
		watchDeployment(c, out.Service)
	}
	return awaitNetwork(err)
}

// limitsOf resets a daemon to its own defaults.
func limitsOf(c *serviceCall, limits *types.DeploymentConfiguration) *types.DeploymentConfiguration {
	if limits != nil && c.Props.isDaemon() {
		if limits.MaximumPercent != nil && !c.Declares("DeploymentConfiguration.MaximumPercent") {
			limits.MaximumPercent = new(int32(100))
		}
		if limits.MinimumHealthyPercent != nil && !c.Declares("DeploymentConfiguration.MinimumHealthyPercent") {
			limits.MinimumHealthyPercent = new(int32(0))
		}
	}
	return limits
}

func primaryDeployment(live *types.Service) types.Deployment {
	for _, deployment := range live.Deployments {
		if aws.ToString(deployment.Status) == "PRIMARY" {
			return deployment
		}
	}
	return types.Deployment{}
}

// watchDeployment notes which deployment to follow. For a create, ECS having accepted it is enough, but for full-wait.
// An update is followed by cleanup, which removes what the old tasks run on and what a rollback would need.
func watchDeployment(c *serviceCall, live *types.Service) {
	c.State[deploymentNote] = aws.ToString(primaryDeployment(live).Id)
	if c.Creating() && c.Request.Wait != providers.FullWait {
		c.Settled()
	}
}

func serviceStatus(c *serviceCall) (kit.Status, error) {
	live, err := describeService(c, c.Part(0))
	switch {
	case err != nil:
		return 0, err
	case aws.ToString(live.Status) == draining:
		return kit.Deleting, nil
	case c.Request.Op == providers.Delete, len(live.Deployments) == 0: // Another controller has task sets instead.
		return kit.Ready, nil
	}
	primary := primaryDeployment(live)
	ours := cmp.Or(c.State[deploymentNote], aws.ToString(primary.Id))
	c.State[deploymentNote] = ours
	for _, deployment := range live.Deployments {
		if aws.ToString(deployment.Id) == ours && deployment.RolloutState == types.DeploymentRolloutStateFailed {
			return 0, kit.Failf("its deployment failed: %s%s", aws.ToString(deployment.RolloutStateReason), lastEvent(live))
		}
	}
	switch {
	case aws.ToString(primary.Id) != ours:
		return 0, kit.Failf("its deployment was rolled back, or replaced by another%s", lastEvent(live))
	case len(live.Deployments) > 1, primary.RolloutState == types.DeploymentRolloutStateInProgress:
		return kit.Busy, nil
	case live.RunningCount != live.DesiredCount:
		return kit.Usable, nil
	}
	return kit.Ready, nil
}

func lastEvent(live *types.Service) string {
	if len(live.Events) == 0 {
		return ""
	}
	return " (latest event: " + aws.ToString(live.Events[0].Message) + ")"
}
